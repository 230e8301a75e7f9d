package gamelift

import (
	"cmp"
	"encoding/json"
)

// The types of resource that Cloud Control has here.
const (
	definitionType = "AWS::GameLift::ContainerGroupDefinition"
	fleetType      = "AWS::GameLift::ContainerFleet"
	roleType       = "AWS::IAM::Role"
)

// Errors of Cloud Control's own.
const (
	resourceNotFound    = "ResourceNotFoundException"
	notUpdatable        = "NotUpdatableException"
	concurrentOperation = "ConcurrentOperationException"
)

// resourceType is a type of resource. A document is the JSON of a resource's properties.
// A change that has to wait leaves its event IN_PROGRESS, and sees to it that finishRequest is called.
type resourceType interface {
	schema() resourceSchema
	// create sets the event's Identifier.
	create(s *change, document []byte, event *progressEvent) error
	// update gets the document that the steps have made of the one that was read.
	update(s *change, document []byte, steps []patchStep, event *progressEvent) error
	remove(s scope, identifier string) error
	read(s scope, c config, identifier string) (document json.RawMessage, err error)
	list(s scope) (identifiers []string, err error)
}

// typeRef is the member of a Cloud Control request that names the type of resource.
type typeRef struct {
	TypeName string `required:"yes" range:"10..196"`
}

func (t typeRef) resolve() (resourceType, error) {
	switch t.TypeName {
	case definitionType:
		return definitionResource{}, nil
	case fleetType:
		return fleetResource{}, nil
	case roleType:
		return roleResource{}, nil
	}
	return nil, refuse("TypeNotFoundException", "bunnysim does not emulate the type %s. Its Cloud Control has %s, %s and %s.", t.TypeName, definitionType, fleetType, roleType)
}

// resourceRef is the members of a Cloud Control request that name a resource.
type resourceRef struct {
	typeRef
	Identifier string `required:"yes" range:"1..1024"`
}

// find reads the Identifier, which may also be written as {"Name": "arena"}.
func (r resourceRef) find() (t resourceType, identifier string, err error) {
	if t, err = r.resolve(); err != nil {
		return nil, "", err
	}
	var properties map[string]string
	if json.Unmarshal([]byte(r.Identifier), &properties) == nil && len(properties) == 1 {
		return t, cmp.Or(properties[t.schema().identifier], r.Identifier), nil
	}
	return t, r.Identifier, nil
}

type createResourceInput struct {
	typeRef
	idempotencyToken
	DesiredState string `required:"yes" range:"1..262144"`
}

func (h *handlers) createResource(from caller, in createResourceInput) (eventAnswer, error) {
	t, err := in.resolve()
	if err != nil {
		return eventAnswer{}, err
	}
	if !json.Valid([]byte(in.DesiredState)) {
		return eventAnswer{}, refuse(invalidRequest, "DesiredState must be JSON.")
	}
	return h.submit(from, newRequest("CREATE", in.typeRef, "", in.idempotencyToken, in.DesiredState), func(s *change, event *progressEvent) error {
		return t.create(s, []byte(in.DesiredState), event)
	})
}

type updateResourceInput struct {
	resourceRef
	idempotencyToken
	PatchDocument string `required:"yes" range:"1..262144"`
}

func (h *handlers) updateResource(from caller, in updateResourceInput) (eventAnswer, error) {
	t, identifier, err := in.find()
	if err != nil {
		return eventAnswer{}, err
	}
	steps, patch, err := t.schema().readPatch(in.PatchDocument)
	if err != nil {
		return eventAnswer{}, err
	}
	return h.submit(from, newRequest("UPDATE", in.typeRef, identifier, in.idempotencyToken, in.PatchDocument), func(s *change, event *progressEvent) error {
		current, err := t.read(s.scope, s.config, identifier)
		if err != nil {
			return notFoundAs(err, resourceNotFound)
		}
		wanted, err := t.schema().patched(current, patch)
		if err != nil {
			return err
		}
		return t.update(s, wanted, steps, event)
	})
}

type deleteResourceInput struct {
	resourceRef
	idempotencyToken
}

func (h *handlers) deleteResource(from caller, in deleteResourceInput) (eventAnswer, error) {
	t, identifier, err := in.find()
	if err != nil {
		return eventAnswer{}, err
	}
	return h.submit(from, newRequest("DELETE", in.typeRef, identifier, in.idempotencyToken, ""), func(s *change, _ *progressEvent) error {
		return t.remove(s.scope, identifier)
	})
}

type resourceDescription struct{ Identifier, Properties string }

type resourceAnswer struct {
	TypeName            string
	ResourceDescription resourceDescription
}

func (h *handlers) getResource(s scope, in resourceRef) (resourceAnswer, error) {
	t, identifier, err := in.find()
	if err != nil {
		return resourceAnswer{}, err
	}
	document, err := t.read(s, h.config, identifier)
	return resourceAnswer{in.TypeName, resourceDescription{identifier, string(document)}}, notFoundAs(err, resourceNotFound)
}

type listResourcesInput struct {
	typeRef
	MaxResults *int    `range:"1..100"`
	NextToken  *string `range:"1..4096"`
}

type resourcesAnswer struct {
	TypeName             string
	ResourceDescriptions []resourceDescription
	NextToken            string `json:",omitzero"`
}

func (h *handlers) listResources(s scope, in listResourcesInput) (resourcesAnswer, error) {
	t, err := in.resolve()
	if err != nil {
		return resourcesAnswer{}, err
	}
	identifiers, err := t.list(s)
	if err != nil {
		return resourcesAnswer{}, err
	}
	answer := resourcesAnswer{TypeName: in.TypeName, ResourceDescriptions: []resourceDescription{}}
	identifiers, answer.NextToken, err = page(identifiers, func(id string) string { return id }, in.MaxResults, in.NextToken)
	for _, identifier := range identifiers {
		document, err := t.read(s, h.config, identifier)
		if err != nil {
			return answer, err
		}
		answer.ResourceDescriptions = append(answer.ResourceDescriptions, resourceDescription{identifier, string(document)})
	}
	return answer, err
}

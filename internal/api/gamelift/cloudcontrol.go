package gamelift

import (
	"bytes"
	"cmp"
	"encoding/json"
)

const (
	definitionType   = "AWS::GameLift::ContainerGroupDefinition"
	resourceNotFound = "ResourceNotFoundException"
)

// typeRef is the member of a Cloud Control request that names the type of resource.
type typeRef struct {
	TypeName string `required:"yes" range:"10..196"`
}

func (t typeRef) check() error {
	if t.TypeName != definitionType {
		return refuse("TypeNotFoundException", "bunnysim does not emulate the type %s. Its Cloud Control has only %s.", t.TypeName, definitionType)
	}
	return nil
}

// resourceRef is the members of a Cloud Control request that name a definition.
type resourceRef struct {
	typeRef
	Identifier string `required:"yes" range:"1..1024"`
}

// name reads the Identifier, which may also be written as {"Name": "arena"}.
func (r resourceRef) name() string {
	var properties map[string]string
	if json.Unmarshal([]byte(r.Identifier), &properties) == nil && len(properties) == 1 {
		return cmp.Or(properties["Name"], r.Identifier)
	}
	return r.Identifier
}

// resource returns a definition as Cloud Control sees it. It passes over FAILED
// versions, so that after a failed change a provider finds the change still to make.
func (s scope) resource(name string) (definition, version, error) {
	d, err := s.definition(name)
	if err != nil {
		return d, version{}, err
	}
	v, err := s.latestNotFailed(name)
	if err == nil && v == nil {
		err = refuse(notFound, "The container group definition %q has no version but FAILED ones.", name)
	}
	return d, or(v, version{}), err
}

type createResourceInput struct {
	typeRef
	idempotencyToken
	DesiredState string `required:"yes" range:"1..262144"`
}

func createResource(from caller, in createResourceInput) (eventAnswer, error) {
	if err := in.check(); err != nil {
		return eventAnswer{}, err
	}
	if !json.Valid([]byte(in.DesiredState)) {
		return eventAnswer{}, refuse(invalidRequest, "DesiredState must be JSON.")
	}
	return submit(from, newRequest("CREATE", "", in.idempotencyToken, in.DesiredState), func(s scope, r *request) error {
		wanted, err := readProperties([]byte(in.DesiredState))
		if err != nil {
			return err
		}
		if _, err := s.create(wanted.identity, wanted.content, wanted.Tags, pendingRequest{Request: r.Event.RequestToken}); err != nil {
			// The event gets no Identifier: Terraform would take a namesake for its own, and replace it.
			return err
		}
		r.Event.Identifier, r.Event.OperationStatus = wanted.Name, inProgress
		return nil
	})
}

type updateResourceInput struct {
	resourceRef
	idempotencyToken
	PatchDocument string `required:"yes" range:"1..262144"`
}

func updateResource(from caller, in updateResourceInput) (eventAnswer, error) {
	patch, err := readPatch(in.PatchDocument)
	if err = cmp.Or(in.check(), err); err != nil {
		return eventAnswer{}, err
	}
	return submit(from, newRequest("UPDATE", in.name(), in.idempotencyToken, in.PatchDocument), func(s scope, r *request) error {
		d, current, err := s.resource(in.name())
		if err != nil {
			return notFoundAs(err, resourceNotFound)
		}
		if current.Status == copying {
			return refuse("ConcurrentOperationException", "Version %d of %q is still COPYING. Wait until that has ended.", current.VersionNumber, d.Name)
		}
		wanted, err := propertiesOf(d, current).patched(patch)
		if err != nil {
			return err
		}
		if wanted.SourceVersionNumber > 0 {
			if _, err := s.version(reference{d.Name, &wanted.SourceVersionNumber}); err != nil {
				return notFoundAs(err, invalidRequest)
			}
		}
		tags := withTags([]tag{}, wanted.Tags)
		if sameContent(current.content, wanted.content) {
			return retag(s.tx, s.id(d.Name), tags)
		}
		if err := checkContent(d.ContainerGroupType, wanted.content); err != nil {
			return err
		}
		r.Event.OperationStatus = inProgress
		_, err = s.addVersion(d, wanted.content, pendingRequest{r.Event.RequestToken, tags})
		return err
	})
}

// sameContent clears the digests of both, which are not the user's to choose.
func sameContent(a, b content) bool {
	a.clearDigests()
	b.clearDigests()
	return bytes.Equal(encoded(a), encoded(b))
}

type deleteResourceInput struct {
	resourceRef
	idempotencyToken
}

func deleteResource(from caller, in deleteResourceInput) (eventAnswer, error) {
	if err := in.check(); err != nil {
		return eventAnswer{}, err
	}
	return submit(from, newRequest("DELETE", in.name(), in.idempotencyToken, ""), func(s scope, _ *request) error {
		existing, err := s.versionsOf(in.name())
		if err != nil {
			return err
		}
		return s.deleteVersions(in.name(), existing)
	})
}

type resourceDescription struct{ Identifier, Properties string }

func describeResource(d definition, v version) resourceDescription {
	return resourceDescription{d.Name, string(encoded(propertiesOf(d, v)))}
}

type resourceAnswer struct {
	TypeName            string
	ResourceDescription resourceDescription
}

func getResource(s scope, in resourceRef) (resourceAnswer, error) {
	if err := in.check(); err != nil {
		return resourceAnswer{}, err
	}
	d, v, err := s.resource(in.name())
	return resourceAnswer{definitionType, describeResource(d, v)}, notFoundAs(err, resourceNotFound)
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

func listResources(s scope, in listResourcesInput) (resourcesAnswer, error) {
	stored, err := definitions.Prefixed(s.tx, s.id(""))
	if err = cmp.Or(in.check(), err); err != nil {
		return resourcesAnswer{}, err
	}
	var listed []resourceDescription
	for _, d := range stored {
		if v, err := s.latestNotFailed(d.Name); err != nil {
			return resourcesAnswer{}, err
		} else if v != nil {
			listed = append(listed, describeResource(d, *v))
		}
	}
	listed, next, err := page(listed, func(r resourceDescription) string { return r.Identifier }, in.MaxResults, in.NextToken)
	return resourcesAnswer{definitionType, listed, next}, err
}

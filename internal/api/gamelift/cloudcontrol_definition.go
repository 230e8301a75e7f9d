package gamelift

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// definitionResource is AWS::GameLift::ContainerGroupDefinition.
type definitionResource struct{}

// properties is a definition as its CloudFormation schema has it.
type properties struct {
	identity
	content
	Tags []tag `json:",omitempty" range:"0..200"`
	// SourceVersionNumber is only ever written.
	SourceVersionNumber int `json:",omitzero" range:"0.."`

	// The rest is only ever read. What a request says of it is ignored.
	ARN           string `json:"ContainerGroupDefinitionArn"`
	CreationTime  string
	VersionNumber int
	Status        string
	StatusReason  string `json:",omitzero"`
}

func propertiesOf(d definition, v version) properties {
	return properties{
		identity: v.identity, content: v.content, Tags: d.Tags,
		ARN: v.ARN, CreationTime: v.CreationTime.text(),
		VersionNumber: v.VersionNumber, Status: v.Status, StatusReason: v.StatusReason,
	}
}

func readProperties(document []byte) (properties, error) {
	return readDocument(document, func(p *checker, wanted properties) {
		if wanted.TotalVcpu == nil {
			p.Add("TotalVcpuLimit", "is required")
		}
		if wanted.Support != nil && len(wanted.Support) == 0 {
			p.Add("SupportContainerDefinitions", "must have an item, or be left out")
		}
	})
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

func (definitionResource) schema() resourceSchema {
	return resourceSchema{
		identifier: "Name",
		computed:   []string{"ContainerGroupDefinitionArn", "CreationTime", "VersionNumber", "Status", "StatusReason"},
		nested:     "ResolvedImageDigest",
		writeOnly:  []string{"SourceVersionNumber"},
		lists:      []string{"Tags"},
	}
}

func (definitionResource) create(s *change, document []byte, event *progressEvent) error {
	wanted, err := readProperties(document)
	if err != nil {
		return err
	}
	if _, err := s.create(wanted.identity, wanted.content, wanted.Tags, pendingRequest{Request: event.RequestToken}); err != nil {
		// The event gets no Identifier: Terraform would take a namesake for its own, and replace it.
		return err
	}
	event.Identifier, event.OperationStatus = wanted.Name, inProgress
	return nil
}

func (definitionResource) read(s scope, _ config, name string) (json.RawMessage, error) {
	d, v, err := s.resource(name)
	return encoded(propertiesOf(d, v)), err
}

func (definitionResource) list(s scope) (names []string, err error) {
	stored, err := definitions.Prefixed(s.tx, s.id(""))
	for _, d := range stored {
		if v, err := s.latestNotFailed(d.Name); err != nil {
			return nil, err
		} else if v != nil {
			names = append(names, d.Name)
		}
	}
	return names, err
}

func (definitionResource) update(s *change, document []byte, _ []patchStep, event *progressEvent) error {
	d, current, err := s.resource(event.Identifier)
	if err != nil {
		return err
	}
	if current.Status == copying {
		return refuse(concurrentOperation, "Version %d of %q is still COPYING. Wait until that has ended.", current.VersionNumber, d.Name)
	}
	var id identity
	if json.Unmarshal(document, &id) == nil && (id.Name != d.Name || cmp.Or(id.ContainerGroupType, gameServerGroup) != d.ContainerGroupType) {
		return refuse(notUpdatable, "Name and ContainerGroupType are set when a definition is created, and cannot be changed.")
	}
	wanted, err := readProperties(document)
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
	event.OperationStatus = inProgress
	_, err = s.addVersion(d, wanted.content, pendingRequest{event.RequestToken, tags})
	return err
}

// sameContent clears the digests of both, which are not the user's to choose.
func sameContent(a, b content) bool {
	a.clearDigests()
	b.clearDigests()
	return bytes.Equal(encoded(a), encoded(b))
}

func (definitionResource) remove(s scope, name string) error {
	existing, err := s.versionsOf(name)
	if err != nil {
		return err
	}
	return s.deleteVersions(name, existing)
}

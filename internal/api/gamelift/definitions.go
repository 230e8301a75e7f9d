package gamelift

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

type versionAnswer struct{ ContainerGroupDefinition version }

type versionsAnswer struct {
	ContainerGroupDefinitions []version
	NextToken                 string `json:",omitzero"`
}

// definitionRef is the member of a request that says which definition it is about.
type definitionRef struct {
	Name string `required:"yes" range:"1..512" form:"definition"`
}

// definitionPaging is paging with a largest page.
type definitionPaging struct {
	Limit     *int    `range:"1..100"`
	NextToken *string `range:"1..1024"`
}

// checkHasPorts is the one rule that GameLift's own operations have and Cloud Control's schema lacks.
func (g *gameServer) checkHasPorts() error {
	var p checker
	if g != nil && g.PortConfiguration == nil {
		p.Add("GameServerContainerDefinition.PortConfiguration", "is required")
	}
	return p.err()
}

type createDefinitionInput struct {
	identity
	content
	Tags []tag `range:"0..200"`
}

func createDefinition(s scope, in createDefinitionInput) (versionAnswer, error) {
	if err := in.GameServer.checkHasPorts(); err != nil {
		return versionAnswer{}, err
	}
	v, err := s.create(in.identity, in.content, in.Tags, pendingRequest{})
	return versionAnswer{v}, err
}

type describeDefinitionInput struct {
	definitionRef
	VersionNumber *int `range:"1.."`
}

func describeDefinition(s scope, in describeDefinitionInput) (versionAnswer, error) {
	wanted, err := referenceTo(s.region, in.Name).at("VersionNumber", in.VersionNumber)
	if err != nil {
		return versionAnswer{}, err
	}
	v, err := s.version(wanted)
	return versionAnswer{v}, err
}

type updateDefinitionInput struct {
	definitionRef
	content
	SourceVersionNumber *int     `range:"1.."`
	RemoveAttributes    []string `oneof:"TOTAL_VCPU_LIMIT"`
}

func updateDefinition(s scope, in updateDefinitionInput) (versionAnswer, error) {
	if len(in.RemoveAttributes) > 0 && in.TotalVcpu != nil {
		return versionAnswer{}, refuse(invalidRequest, "TotalVcpuLimit cannot be both set and named in RemoveAttributes.")
	}
	wanted, err := referenceTo(s.region, in.Name).at("SourceVersionNumber", in.SourceVersionNumber)
	if err = cmp.Or(err, in.GameServer.checkHasPorts()); err != nil {
		return versionAnswer{}, err
	}
	source, err := s.version(wanted)
	if err != nil {
		return versionAnswer{}, err
	}
	next := in.applyTo(source.content)
	if err := checkContent(source.ContainerGroupType, next); err != nil {
		return versionAnswer{}, err
	}
	d, err := s.definition(source.Name)
	if err != nil {
		return versionAnswer{}, err
	}
	v, err := s.addVersion(d, next, pendingRequest{})
	return versionAnswer{v}, err
}

// applyTo lays the members that were sent over those of the source. An empty list of support containers counts as sent.
func (in updateDefinitionInput) applyTo(source content) content {
	next := content{
		OperatingSystem:    cmp.Or(in.OperatingSystem, source.OperatingSystem),
		TotalMemory:        cmp.Or(in.TotalMemory, source.TotalMemory),
		TotalVcpu:          cmp.Or(in.TotalVcpu, source.TotalVcpu),
		GameServer:         cmp.Or(in.GameServer, source.GameServer),
		Support:            in.Support,
		VersionDescription: cmp.Or(in.VersionDescription, source.VersionDescription),
	}
	if in.Support == nil {
		next.Support = source.Support
	}
	if len(in.RemoveAttributes) > 0 {
		next.TotalVcpu = nil
	}
	return next
}

type deleteDefinitionInput struct {
	definitionRef
	VersionNumber        *int `range:"1.."`
	VersionCountToRetain *int `range:"0.."`
}

func deleteDefinition(s scope, in deleteDefinitionInput) (nothing, error) {
	wanted, err := referenceTo(s.region, in.Name).at("VersionNumber", in.VersionNumber)
	if err != nil {
		return nothing{}, err
	}
	if wanted.version == nil {
		existing, err := s.versionsOf(wanted.name)
		if err != nil {
			return nothing{}, err
		}
		return nothing{}, s.deleteVersions(wanted.name, existing[:max(0, len(existing)-or(in.VersionCountToRetain, 0))])
	}
	if in.VersionCountToRetain != nil {
		return nothing{}, refuse(invalidRequest, "VersionCountToRetain cannot go with a version, in VersionNumber or in the ARN.")
	}
	v, err := s.version(wanted)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, s.deleteVersions(wanted.name, []version{v})
}

type listDefinitionsInput struct {
	definitionPaging
	ContainerGroupType string `oneof:"GAME_SERVER PER_INSTANCE"`
}

func listDefinitions(s scope, in listDefinitionsInput) (versionsAnswer, error) {
	listed, err := definitions.Prefixed(s.tx, s.id(""))
	if err != nil {
		return versionsAnswer{}, err
	}
	listed = slices.DeleteFunc(listed, func(d definition) bool {
		return in.ContainerGroupType != "" && d.ContainerGroupType != in.ContainerGroupType
	})
	listed, next, err := page(listed, func(d definition) string { return d.Name }, in.Limit, in.NextToken)
	latest := make([]version, len(listed))
	for i := 0; i < len(listed) && err == nil; i++ {
		latest[i], err = s.version(reference{name: listed[i].Name})
	}
	return versionsAnswer{latest, next}, err
}

type listVersionsInput struct {
	definitionRef
	definitionPaging
}

func listVersions(s scope, in listVersionsInput) (versionsAnswer, error) {
	listed, err := s.versionsOf(referenceTo(s.region, in.Name).name)
	if err != nil {
		return versionsAnswer{}, err
	}
	newestFirst := func(v version) string { return fmt.Sprintf("%010d", math.MaxInt32-v.VersionNumber) }
	listed, next, err := page(listed, newestFirst, in.Limit, in.NextToken)
	return versionsAnswer{listed, next}, err
}

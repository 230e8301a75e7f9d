package gamelift

import (
	"cmp"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// anywhereFleets are kept by "<region>/<ID>". They run nothing: their servers are started by the user.
const anywhereFleets state.Table[anywhereFleet] = "gamelift.anywhere"

const anywhereKind = "fleet"

type anywhereFleet struct {
	ID      string `required:"yes" range:"1..128" form:"fleetID"`
	Region  string
	Created timestamp
	anywhereSettings
	Locations []string            `required:"yes" range:"1..100"`
	Computes  []registeredCompute `json:",omitempty" range:"0..100"`
	Tags      []tag               `json:",omitempty" range:"0..200"`
}

// anywhereSettings are the members that an Anywhere fleet is created with, and described by.
type anywhereSettings struct {
	Name                  string         `required:"yes" range:"1..1024"`
	Description           *string        `json:",omitzero" range:"1..1024"`
	Protection            string         `json:"NewGameSessionProtectionPolicy" oneof:"NoProtection FullProtection"`
	Limits                *sessionLimits `json:"ResourceCreationLimitPolicy,omitzero"`
	MetricGroups          []string       `json:",omitzero" range:"0..1" each:"1..255"`
	AnywhereConfiguration *struct {
		Cost string `required:"yes" form:"cost"`
	} `json:",omitzero"`
}

func (f anywhereFleet) names() fleetNames { return fleetNames{f.ID, arn(f.Region, anywhereKind, f.ID)} }

func (f anywhereFleet) host() host {
	h := host{
		fleetNames: f.names(), name: f.Name, anywhere: true, active: true, protection: f.Protection,
		limits: or(f.Limits, sessionLimits{}), locations: f.Locations, computes: map[string]hostCompute{},
	}
	for _, c := range f.Computes {
		h.computes[c.ComputeName] = hostCompute{location: *c.Location, registered: c}
	}
	return h
}

func (s scope) anywhereFleet(idOrARN string) (anywhereFleet, error) {
	f, found, err := lookUp(s.tx, anywhereFleets, s.id(nameIn(s.region, anywhereKind, idOrARN)))
	switch {
	case isContainerFleet(idOrARN):
		err = refuse(invalidRequest, "%s is a container fleet, and this operation is for Anywhere fleets.", idOrARN)
	case err == nil && !found:
		err = refuse(notFound, "There is no fleet %.512q in %s.", idOrARN, s.region)
	}
	return f, err
}

func (s scope) saveAnywhere(f anywhereFleet) error { return anywhereFleets.Put(s.tx, s.id(f.ID), f) }

type attributesView struct {
	fleetNames
	anywhereSettings
	ComputeType  string
	Status       string
	CreationTime timestamp
}

func (f anywhereFleet) view() attributesView {
	return attributesView{f.names(), f.anywhereSettings, "ANYWHERE", "ACTIVE", f.Created}
}

type createAnywhereInput struct {
	anywhereSettings
	ComputeType string `oneof:"EC2 ANYWHERE"`
	Locations   []struct {
		Location string `required:"yes" range:"1..64" form:"name"`
	} `range:"1..100"`
	Tags []tag `range:"0..200"`
}

type createAnywhereAnswer struct {
	FleetAttributes attributesView
	LocationStates  []locationState
}

type locationState struct{ Location, Status string }

func createAnywhere(s scope, in createAnywhereInput) (answer createAnywhereAnswer, err error) {
	switch {
	case in.ComputeType != "ANYWHERE":
		return answer, refuse(invalidRequest, "bunnysim does not emulate EC2 fleets. Give the ComputeType ANYWHERE, or call CreateContainerFleet.")
	case in.Locations == nil:
		return answer, refuse(invalidRequest, "Locations is required for an Anywhere fleet. CreateLocation makes one.")
	}
	f := anywhereFleet{ID: "fleet-" + uuid.NewString(), Region: s.region, Created: now(), anywhereSettings: in.anywhereSettings, Tags: withTags(nil, in.Tags)}
	f.Protection = cmp.Or(f.Protection, "NoProtection")
	for _, l := range in.Locations {
		if _, err := s.customLocation(l.Location); err != nil {
			return answer, err
		}
		if !slices.Contains(f.Locations, l.Location) {
			f.Locations, answer.LocationStates = append(f.Locations, l.Location), append(answer.LocationStates, locationState{l.Location, "ACTIVE"})
		}
	}
	answer.FleetAttributes = f.view()
	return answer, s.saveAnywhere(f)
}

type describeAttributesInput struct {
	FleetIDs []string `json:"FleetIds" range:"1.." each:"1..512" form:"fleet"`
	paging
}

type attributesAnswer struct {
	FleetAttributes []attributesView
	NextToken       string `json:",omitzero"`
}

// describeAttributes passes over fleets that are not there, unless none is.
func describeAttributes(s scope, in describeAttributesInput) (attributesAnswer, error) {
	all, err := anywhereFleets.Prefixed(s.tx, s.id(""))
	if err != nil {
		return attributesAnswer{}, err
	}
	wanted := map[string]bool{}
	for _, id := range in.FleetIDs {
		wanted[nameIn(s.region, anywhereKind, id)] = true
	}
	var views []attributesView
	for _, f := range all {
		if in.FleetIDs == nil || wanted[f.ID] {
			views = append(views, f.view())
		}
	}
	if in.FleetIDs != nil {
		if len(views) == 0 {
			_, err = s.anywhereFleet(in.FleetIDs[0])
		}
		return attributesAnswer{FleetAttributes: views}, err // Fleets that are named come in one page.
	}
	views, next, err := page(views, func(v attributesView) string { return byAge(v.CreationTime, v.FleetID) }, in.Limit, in.NextToken)
	return attributesAnswer{views, next}, err
}

type fleetIDsAnswer struct {
	FleetIDs  []string `json:"FleetIds,omitempty"`
	NextToken string   `json:",omitzero"`
}

func listAnywhere(s scope, in paging) (fleetIDsAnswer, error) {
	described, err := describeAttributes(s, describeAttributesInput{paging: in})
	answer := fleetIDsAnswer{NextToken: described.NextToken}
	for _, f := range described.FleetAttributes {
		answer.FleetIDs = append(answer.FleetIDs, f.FleetID)
	}
	return answer, err
}

func deleteAnywhere(s scope, in fleetRef) (nothing, error) {
	f, err := s.anywhereFleet(in.FleetID)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, anywhereFleets.Delete(s.tx, s.id(f.ID))
}

func (s scope) restoreAnywhere(id string, f anywhereFleet) error {
	if id != s.id(f.ID) || f.Region != s.region || isContainerFleet(f.ID) {
		return snapshot.ErrWrongID
	}
	if err := checkMembers(f).err(); err != nil {
		return err
	}
	if f.Protection == "" {
		return errors.New("it must have a NewGameSessionProtectionPolicy")
	}
	for _, name := range f.Locations {
		if _, found, err := lookUp(s.tx, customLocations, s.id(name)); !found {
			return cmp.Or(err, errors.New("each of its Locations must be a custom location"))
		}
	}
	for i, c := range f.Computes {
		if err := (anywhereFleet{ID: f.ID, Locations: f.Locations, Computes: f.Computes[:i]}).checkCompute(c); err != nil {
			return err
		}
	}
	return nil
}

package gamelift

import (
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// The statuses of a fleet, and of its locations.
const (
	fleetPending    = "PENDING"
	fleetCreated    = "CREATED"
	fleetActivating = "ACTIVATING"
	fleetActive     = "ACTIVE"
	fleetUpdating   = "UPDATING"
)

// fleetRef is the member of a request that says which fleet it is about.
type fleetRef struct {
	FleetID string `json:"FleetId" required:"yes" range:"1..512" form:"fleet"`
}

type fleetAnswer struct{ ContainerFleet fleetView }

type fleetView struct {
	fleetNames
	fleetSettings
	GameServerName     string `json:"GameServerContainerGroupDefinitionName,omitzero"`
	GameServerARN      string `json:"GameServerContainerGroupDefinitionArn,omitzero"`
	PerInstanceName    string `json:"PerInstanceContainerGroupDefinitionName,omitzero"`
	PerInstanceARN     string `json:"PerInstanceContainerGroupDefinitionArn,omitzero"`
	GroupsFit          int    `json:"MaximumGameServerContainerGroupsPerInstance,omitzero"`
	CreationTime       timestamp
	Status             string
	DeploymentDetails  *deploymentDetails `json:",omitzero"`
	LocationAttributes []locationView
}

type deploymentDetails struct {
	LatestDeploymentID string `json:"LatestDeploymentId"`
}

type locationView struct{ Location, Status string }

// view describes the fleet. statusIn gives the status of a location, or of all for "".
func (f fleet) view(statusIn func(location string) string) fleetView {
	view := fleetView{fleetNames: f.names(), fleetSettings: f.Settings, GroupsFit: f.GroupsFit, CreationTime: f.Created, Status: statusIn("")}
	if v := f.GameServer; v != nil {
		view.GameServerName, view.GameServerARN = v.Name, v.ARN
	}
	if v := f.PerInstance; v != nil {
		view.PerInstanceName, view.PerInstanceARN = v.Name, v.ARN
	}
	if d := f.latestDeployment(); d != nil {
		view.DeploymentDetails = &deploymentDetails{d.ID}
	}
	for _, l := range f.Locations {
		view.LocationAttributes = append(view.LocationAttributes, locationView{l.Name, statusIn(l.Name)})
	}
	return view
}

// liveFleet is a fleet together with the engine's status of it.
type liveFleet struct {
	fleet
	account string
	status  workload.Status
}

func (c config) live(s scope, f fleet) liveFleet {
	return liveFleet{f, s.tx.Account(), c.Engine.Status(f.key(s.tx.Account()))}
}

func (h *handlers) withStatus(from caller, f fleet) liveFleet {
	return liveFleet{f, from.account, h.config.Engine.Status(f.key(from.account))}
}

func (h *handlers) liveFleet(from caller, in fleetRef) (liveFleet, error) {
	f, err := reading(scope.fleet)(from, in.FleetID)
	if err != nil {
		return liveFleet{}, err
	}
	return h.withStatus(from, f), nil
}

// hasBeenReady reports whether a group has been ready at some time.
func (f liveFleet) hasBeenReady(g group) bool {
	return slices.ContainsFunc(f.status.Revisions, func(r workload.RevisionStatus) bool { return r.Name == g.name && r.Proven })
}

// pod returns the group's newest pod, or the zero one.
func (f liveFleet) pod(g group) workload.PodStatus {
	for _, pod := range slices.Backward(f.status.Pods) {
		if pod.Revision == g.name {
			return pod
		}
	}
	return workload.PodStatus{}
}

// statusIn gives the status of a location, or of the fleet for "". Trouble outside a deployment shows only in the computes.
func (f liveFleet) statusIn(location string) string {
	d := f.latestDeployment()
	switch {
	case d == nil, !f.Activated && !d.running():
		return fleetCreated
	case !f.Activated:
		return fleetActivating
	case d.running() && (location == "" || !f.deployedIn(location)):
		return fleetUpdating
	}
	// A fleet that was loaded from a snapshot has been deployed, but not here.
	loading := func(g group) bool {
		return g.instance.Initial && g.generation == f.Generation && (location == "" || g.location == location) && !f.hasBeenReady(g)
	}
	if d.Status != deploymentImpaired && slices.ContainsFunc(f.groups(), loading) {
		return fleetActivating
	}
	return fleetActive
}

// deployedIn reports whether a location has only groups of the release, and all have been ready.
func (f liveFleet) deployedIn(location string) bool {
	return !slices.ContainsFunc(f.groups(), func(g group) bool {
		return g.location == location && (g.generation != f.Generation || !f.hasBeenReady(g))
	})
}

func (h *handlers) describeFleet(from caller, in fleetRef) (fleetAnswer, error) {
	f, err := h.liveFleet(from, in)
	if err != nil {
		return fleetAnswer{}, err
	}
	return fleetAnswer{f.view(f.statusIn)}, nil
}

// definitionFilter is the member of a request that narrows a list to the users of a definition.
type definitionFilter struct {
	ContainerGroupDefinitionName *string `range:"1..512" form:"definition"`
}

// matches takes a plain name for any of its versions.
func (filter definitionFilter) matches(region string, versions ...*version) bool {
	if filter.ContainerGroupDefinitionName == nil {
		return true
	}
	wanted := referenceTo(region, *filter.ContainerGroupDefinitionName)
	return slices.ContainsFunc(versions, func(v *version) bool {
		return v.Name == wanted.name && v.VersionNumber == or(wanted.version, v.VersionNumber)
	})
}

type listFleetsInput struct {
	definitionFilter
	paging
}

type fleetsAnswer struct {
	ContainerFleets []fleetView `json:",omitempty"`
	NextToken       string      `json:",omitzero"`
}

func (h *handlers) listFleets(s scope, in listFleetsInput) (fleetsAnswer, error) {
	listed, next, err := s.pageOfFleets(in.paging, func(f fleet) bool { return in.matches(s.region, f.versions()...) })
	answer := fleetsAnswer{NextToken: next}
	for _, f := range listed {
		answer.ContainerFleets = append(answer.ContainerFleets, f.view(h.config.live(s, f).statusIn))
	}
	return answer, err
}

// pageOfFleets lists the oldest first.
func (s scope) pageOfFleets(in paging, wanted func(fleet) bool) (listed []fleet, next string, err error) {
	stored, err := s.fleets()
	if err != nil {
		return nil, "", err
	}
	stored = slices.DeleteFunc(stored, func(f fleet) bool { return !wanted(f) })
	return page(stored, func(f fleet) string { return fmt.Sprintf("%016.3f %s", f.Created, f.ID) }, in.Limit, in.NextToken)
}

func deleteFleet(s scope, in fleetRef) (nothing, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, s.removeFleet(f)
}

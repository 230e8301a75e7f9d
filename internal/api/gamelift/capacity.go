package gamelift

import (
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// locationRef is the member of a request that names one of a fleet's locations.
type locationRef struct {
	Location *string `range:"1..64" form:"name"`
}

type updateCapacityInput struct {
	fleetRef
	locationRef
	DesiredInstances             *int `range:"0.."`
	MinSize                      *int `range:"0.."`
	MaxSize                      *int `range:"0.."`
	ManagedCapacityConfiguration *struct {
		ZeroCapacityStrategy string `oneof:"MANUAL SCALE_TO_AND_FROM_ZERO"`
	}
}

type updateCapacityAnswer struct {
	fleetNames
	Location string
}

func updateCapacity(s scope, in updateCapacityInput) (answer updateCapacityAnswer, err error) {
	if managed := in.ManagedCapacityConfiguration; managed != nil && managed.ZeroCapacityStrategy == "SCALE_TO_AND_FROM_ZERO" {
		return answer, refuse(invalidRequest, "bunnysim does not emulate SCALE_TO_AND_FROM_ZERO, which follows game sessions.")
	}
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return answer, err
	}
	l, err := f.location(in.Location)
	if err != nil {
		return answer, err
	}
	l.Min, l.Max = or(in.MinSize, l.Min), or(in.MaxSize, l.Max)
	desired := or(in.DesiredInstances, min(max(len(l.Instances), l.Min), l.Max))
	switch {
	case l.Min > l.Max:
		return answer, refuse(invalidRequest, "MinSize must be at most MaxSize, %d, not %d.", l.Max, l.Min)
	case desired < l.Min || desired > l.Max:
		return answer, refuse(invalidRequest, "DesiredInstances must be from MinSize, %d, to MaxSize, %d, not %d.", l.Min, l.Max, desired)
	}
	// The first check keeps the sum in the second from overflowing.
	if err := f.checkSize(desired); err != nil {
		return answer, err
	}
	if err := f.checkSize(f.instanceCount() - len(l.Instances) + desired); err != nil {
		return answer, err
	}
	for len(l.Instances) < desired {
		l.Instances = append(l.Instances, newInstance())
	}
	l.Instances = l.Instances[:desired]
	return updateCapacityAnswer{f.names(), l.Name}, s.saveFleet(f)
}

func (f fleet) instanceCount() (count int) {
	for _, l := range f.Locations {
		count += len(l.Instances)
	}
	return count
}

type capacityView struct {
	fleetNames
	InstanceType   string
	Location       string
	InstanceCounts instanceCounts
	GroupCounts    counts `json:"GameServerContainerGroupCounts"`
}

type instanceCounts struct {
	Desired int `json:"DESIRED"`
	Minimum int `json:"MINIMUM"`
	Maximum int `json:"MAXIMUM"`
	counts
}

type counts struct {
	Pending     int `json:"PENDING"`
	Active      int `json:"ACTIVE"`
	Idle        int `json:"IDLE"`
	Terminating int `json:"TERMINATING"`
}

// add takes all that is active for idle, since nothing hosts a game session.
func (c *counts) add(active bool) {
	if active {
		c.Active++
		c.Idle++
	} else {
		c.Pending++
	}
}

func (f liveFleet) capacity(l location) capacityView {
	view := capacityView{
		fleetNames: f.names(), InstanceType: *f.Settings.InstanceType, Location: l.Name,
		InstanceCounts: instanceCounts{Desired: len(l.Instances), Minimum: l.Min, Maximum: l.Max},
	}
	groups := f.groups()
	for _, in := range l.Instances {
		view.InstanceCounts.add(!slices.ContainsFunc(groups, func(g group) bool { return g.instance == in && !f.hasBeenReady(g) }))
	}
	for _, g := range groups {
		if g.location == l.Name && g.isCompute() {
			view.GroupCounts.add(f.pod(g).Phase == workload.PodReady)
		}
	}
	// An instance that was scaled away is on no record, and known only by the names of its last pods.
	leaving := map[string]bool{}
	for _, pod := range f.status.Pods {
		if pod.Region == l.Name && !slices.ContainsFunc(groups, func(g group) bool { return g.name == pod.Revision }) {
			id, _, isCompute := strings.Cut(pod.Revision, "/")
			leaving[id] = true
			if isCompute {
				view.GroupCounts.Terminating++
			}
		}
	}
	view.InstanceCounts.Terminating = len(leaving)
	return view
}

type describeCapacityInput struct {
	FleetIDs []string `json:"FleetIds" range:"1.." each:"1..512" form:"fleet"`
	paging
}

type capacitiesAnswer struct {
	FleetCapacity []capacityView
	NextToken     string `json:",omitzero"`
}

// describeCapacity tells of each fleet's own region. It passes over fleets that are not there, unless none is.
func (h *handlers) describeCapacity(from caller, in describeCapacityInput) (capacitiesAnswer, error) {
	if in.FleetIDs != nil {
		in.paging = paging{Limit: new(len(in.FleetIDs))} // Fleets that are named come in one page.
	}
	listed, next, err := h.pageOfFleets(from, in.paging, func(f fleet) bool {
		return in.FleetIDs == nil || slices.ContainsFunc(in.FleetIDs, func(id string) bool { return nameIn(from.region, fleetKind, id) == f.ID })
	})
	if err == nil && len(listed) == 0 && in.FleetIDs != nil {
		err = refuse(notFound, "There is no container fleet %q in %s.", in.FleetIDs[0], from.region)
	}
	answer := capacitiesAnswer{[]capacityView{}, next}
	for _, f := range listed {
		answer.FleetCapacity = append(answer.FleetCapacity, f.capacity(f.Locations[0]))
	}
	return answer, err
}

type locationCapacityInput struct {
	fleetRef
	Location string `required:"yes" range:"1..64" form:"name"`
}

type capacityAnswer struct{ FleetCapacity capacityView }

func (h *handlers) describeLocationCapacity(from caller, in locationCapacityInput) (capacityAnswer, error) {
	f, err := h.liveFleet(from, in.fleetRef)
	if err != nil {
		return capacityAnswer{}, err
	}
	l, err := f.location(&in.Location)
	if err != nil {
		return capacityAnswer{}, err
	}
	return capacityAnswer{f.capacity(*l)}, nil
}

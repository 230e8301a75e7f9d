package gamelift

import (
	"cmp"
	"fmt"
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
	DesiredInstances *int `range:"0.."`
	capacityLimits
}

// capacityLimits are the members that GameLift and Cloud Control have in common for a location's capacity.
type capacityLimits struct {
	MinSize *int             `json:",omitzero" range:"0.."`
	MaxSize *int             `json:",omitzero" range:"0.."`
	Managed *managedCapacity `json:"ManagedCapacityConfiguration,omitzero"`
}

type managedCapacity struct {
	ZeroCapacityStrategy          string `json:",omitzero" oneof:"MANUAL SCALE_TO_AND_FROM_ZERO"`
	ScaleInAfterInactivityMinutes *int   `json:",omitzero" range:"5..1440"`
}

type updateCapacityAnswer struct {
	fleetNames
	Location string
}

func updateCapacity(s *change, in updateCapacityInput) (answer updateCapacityAnswer, err error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return answer, err
	}
	l, err := f.location(in.Location)
	if err != nil {
		return answer, err
	}
	notices, err := f.resize(l, in.DesiredInstances, in.capacityLimits)
	if err = cmp.Or(err, f.checkCapacity()); err != nil {
		return answer, err
	}
	return updateCapacityAnswer{f.names(), l.Name}, s.applyFleet(&f, notices)
}

// resize sets a location's capacity. What is not given stays, as far as the rest allows.
func (f *fleet) resize(l *location, desired *int, limits capacityLimits) (notices []notice, err error) {
	before := *l
	l.Min, l.Max, l.Managed = or(limits.MinSize, l.Min), or(limits.MaxSize, l.Max), cmp.Or(limits.Managed, l.Managed)
	l.Desired = cmp.Or(desired, new(min(max(l.desired(), l.Min), l.Max)))
	switch {
	case l.Min > l.Max:
		return nil, refuse(invalidRequest, "MinSize must be at most MaxSize, %d, not %d.", l.Max, l.Min)
	case *l.Desired < l.Min || *l.Desired > l.Max:
		return nil, refuse(invalidRequest, "DesiredInstances must be from MinSize, %d, to MaxSize, %d, not %d.", l.Min, l.Max, *l.Desired)
	case *l.Desired > maxInstances: // The sum over all locations must not overflow.
		return nil, f.checkSize(*l.Desired)
	}
	if l.Min != before.Min || l.Max != before.Max || l.desired() != before.desired() {
		notices = append(notices, notice{
			code: "FLEET_SCALING_EVENT", message: fmt.Sprintf("%s is to have %d instances, at least %d and at most %d.", l.Name, l.desired(), l.Min, l.Max),
		})
	}
	if l.scalesToZero() && !before.scalesToZero() {
		notices = append(notices, remark("SCALE_TO_AND_FROM_ZERO is stored, and does nothing: "+l.Name+" keeps its desired instances"))
	}
	return notices, nil
}

func (l location) scalesToZero() bool {
	return l.Managed != nil && l.Managed.ZeroCapacityStrategy == "SCALE_TO_AND_FROM_ZERO"
}

type capacityView struct {
	fleetNames
	InstanceType   string
	Location       string
	InstanceCounts instanceCounts
	GroupCounts    counts           `json:"GameServerContainerGroupCounts"`
	Managed        *managedCapacity `json:"ManagedCapacityConfiguration,omitzero"`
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

func (c *counts) add(active, hosting bool) {
	switch {
	case !active:
		c.Pending++
	case hosting:
		c.Active++
	default:
		c.Active++
		c.Idle++
	}
}

func (h *handlers) capacity(s scope, stored fleet, l location) (capacityView, error) {
	f := h.config.live(s, stored)
	uses, err := s.computeUses(stored)
	view := capacityView{
		fleetNames: f.names(), InstanceType: *f.Settings.InstanceType, Location: l.Name, Managed: l.Managed,
		InstanceCounts: instanceCounts{Desired: f.instancesFor(l), Minimum: l.Min, Maximum: l.Max},
	}
	groups := f.groups()
	for _, in := range l.Instances {
		var active, hosting bool
		for _, g := range groups {
			if g.instance.ID == in.ID && g.isCompute() {
				active, hosting = active || f.hasBeenReady(g), hosting || uses[g.name].hosting
				view.GroupCounts.add(f.pod(g).Phase == workload.PodReady, uses[g.name].hosting)
			}
		}
		view.InstanceCounts.add(active, hosting)
	}
	// An instance that was scaled away is on no record, and known only by the names of its last pods.
	leaving := map[string]bool{}
	for _, pod := range f.status.Pods {
		if pod.Region == l.Name && !slices.ContainsFunc(groups, func(g group) bool { return g.name == pod.Revision }) {
			id, name, _ := strings.Cut(pod.Revision, "/")
			if !slices.ContainsFunc(l.Instances, func(in instance) bool { return in.ID == id }) {
				leaving[id] = true
			}
			if strings.HasPrefix(name, computePrefix) {
				view.GroupCounts.Terminating++
			}
		}
	}
	view.InstanceCounts.Terminating = len(leaving)
	return view, err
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
func (h *handlers) describeCapacity(s scope, in describeCapacityInput) (capacitiesAnswer, error) {
	if in.FleetIDs != nil {
		in.paging = paging{Limit: new(len(in.FleetIDs))} // Fleets that are named come in one page.
	}
	listed, next, err := s.pageOfFleets(in.paging, func(f fleet) bool {
		return in.FleetIDs == nil || slices.ContainsFunc(in.FleetIDs, func(id string) bool { return nameIn(s.region, fleetKind, id) == f.ID })
	})
	if err == nil && len(listed) == 0 && in.FleetIDs != nil {
		err = refuse(notFound, "There is no container fleet %q in %s.", in.FleetIDs[0], s.region)
	}
	answer := capacitiesAnswer{[]capacityView{}, next}
	for _, f := range listed {
		view, err := h.capacity(s, f, f.Locations[0])
		if err != nil {
			return answer, err
		}
		answer.FleetCapacity = append(answer.FleetCapacity, view)
	}
	return answer, err
}

type locationCapacityInput struct {
	fleetRef
	Location string `required:"yes" range:"1..64" form:"name"`
}

type capacityAnswer struct{ FleetCapacity capacityView }

func (h *handlers) describeLocationCapacity(s scope, in locationCapacityInput) (capacityAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return capacityAnswer{}, err
	}
	l, err := f.location(&in.Location)
	if err != nil {
		return capacityAnswer{}, err
	}
	view, err := h.capacity(s, f, *l)
	return capacityAnswer{view}, err
}

package gamelift

import (
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// groupState is what has become of a group. That of a group which was only just added is zero.
type groupState struct {
	computeUse
	// known groups have a status. proven ones have been ready for long enough to be relied on.
	known, proven, ready bool
	// failure says why the group is given up, and crashed that it was for its exits.
	failure string
	crashed bool
}

func (s groupState) healthy() bool { return s.proven && s.ready }

// cost ranks groups by what is lost when they stop.
func (s groupState) cost() int {
	switch {
	case s.hosting:
		return 2
	case s.healthy():
		return 1
	}
	return 0
}

// planner moves a fleet toward its capacity and its release. It has no clock,
// engine or store: the groups' states go in, and a changed fleet comes out.
type planner struct {
	*fleet
	states  map[string]groupState
	notices []notice
}

// advance makes all the changes that are due, and tells of them.
func (f *fleet) advance(states map[string]groupState) []notice {
	p := planner{fleet: f, states: states}
	p.judge()
	for i := range f.Locations {
		l := &f.Locations[i]
		p.scale(l)
		p.dropUnproven(l)
		for p.replaceGameServer(l) {
		}
		p.replacePerInstance(l)
	}
	f.forgetUnusedVersions()
	p.conclude()
	return p.notices
}

// atRest reports whether no state of its groups would make the fleet advance.
func (f fleet) atRest() bool {
	if d := f.latestDeployment(); d == nil || d.running() || !f.Activated {
		return d == nil
	}
	return f.hasItsGroups() && !slices.ContainsFunc(f.Locations, func(l location) bool { return len(l.Instances) != l.desired() })
}

// hasItsGroups reports whether each instance has all of the release's groups and no others, but for kept ones.
func (f fleet) hasItsGroups() bool {
	for _, l := range f.Locations {
		if slices.ContainsFunc(l.Instances, func(in instance) bool {
			return f.hasRoom(in) || f.lacksPerInstance(in) || slices.ContainsFunc(in.Slots, f.isOld)
		}) {
			return false
		}
	}
	return true
}

// isOld reports whether a group is to be replaced.
func (f fleet) isOld(s slot) bool { return s.Generation != f.Generation && !s.Kept }

func (f fleet) hasRoom(in instance) bool {
	return in.count(func(s slot) bool { return !s.PerInstance }) < f.gameServersPerInstance()
}

func (f fleet) lacksPerInstance(in instance) bool {
	return f.PerInstance != nil && in.count(func(s slot) bool { return s.PerInstance }) == 0
}

func (in instance) count(matches func(slot) bool) (n int) {
	for _, s := range in.Slots {
		if matches(s) {
			n++
		}
	}
	return n
}

func (l location) count(matches func(slot) bool) (n int) {
	for _, in := range l.Instances {
		n += in.count(matches)
	}
	return n
}

// isStarting reports whether a group is of the release, and has yet to prove itself.
func (p *planner) isStarting(s slot) bool {
	return s.Generation == p.Generation && !p.states[s.Name].proven
}

func (p *planner) settings() deploymentSettings {
	return or(p.latestDeployment(), deployment{}).Settings.withDefaults()
}

// spares reports whether the deployment must leave a group alone for now.
func (p *planner) spares(s slot) bool {
	return p.states[s.Name].protected && p.settings().Protection == "WITH_PROTECTION"
}

// scale adds and removes instances. Idle ones go first, the newest first, and none with a protected game session.
func (p *planner) scale(l *location) {
	wanted := p.instancesFor(*l)
	for len(l.Instances) < wanted {
		added := p.newInstance()
		added.Initial = !p.Activated
		l.Instances = append(l.Instances, added)
	}
	hosting := func(s slot) bool { return p.states[s.Name].hosting }
	protected := func(s slot) bool { return p.states[s.Name].protected }
	for _, holds := range []func(slot) bool{hosting, protected} {
		for i := len(l.Instances) - 1; i >= 0 && len(l.Instances) > wanted; i-- {
			if l.Instances[i].count(holds) == 0 {
				l.Instances = slices.Delete(l.Instances, i, i+1)
			}
		}
	}
}

// dropUnproven removes the old groups that never served.
func (p *planner) dropUnproven(l *location) {
	for i := range l.Instances {
		l.Instances[i].Slots = slices.DeleteFunc(l.Instances[i].Slots, func(s slot) bool {
			state := p.states[s.Name]
			return p.isOld(s) && state.known && !state.proven && !state.hosting
		})
	}
}

// replaceGameServer takes one step in a location, and reports whether there was one.
// A single group of the release runs first, and the others follow once it has proven itself.
func (p *planner) replaceGameServer(l *location) bool {
	count := func(matches func(slot) bool) int {
		return l.count(func(s slot) bool { return !s.PerInstance && matches(s) })
	}
	current, starting := count(func(s slot) bool { return s.Generation == p.Generation }), count(p.isStarting)
	if starting > 0 && starting == current {
		return false
	}
	if i := slices.IndexFunc(l.Instances, p.hasRoom); i >= 0 {
		p.startGroup(&l.Instances[i], p.GameServer)
		return true
	}

	total := len(l.Instances)*p.gameServersPerInstance() - count(func(s slot) bool { return s.Kept })
	share := *p.settings().MinimumHealthy
	least := (total*share + 99) / 100
	old := p.replaceable(l)
	if len(old) == 0 || starting >= max(1, total-least) {
		return false
	}
	if next := old[0]; !p.states[next.Name].healthy() || count(func(s slot) bool { return p.states[s.Name].healthy() }) > least {
		next.on.Slots = slices.DeleteFunc(next.on.Slots, func(s slot) bool { return s.Name == next.Name })
		if current == 0 { // With fewer groups on an instance, the removal has made no room.
			p.startGroup(next.on, p.GameServer)
		}
		return true
	}
	// No healthy group can be spared, so a successor starts beside one.
	for _, next := range old {
		if starting == 0 && next.on.count(func(s slot) bool { return !s.PerInstance && !s.Kept }) <= p.gameServersPerInstance() {
			p.startGroup(next.on, p.GameServer)
			return true
		}
	}
	return false
}

type placedSlot struct {
	slot
	on *instance
}

// replaceable lists the old game server groups that may be stopped, the least loss first.
func (p *planner) replaceable(l *location) (old []placedSlot) {
	for i, in := range l.Instances {
		for _, s := range in.Slots {
			if !s.PerInstance && p.isOld(s) && !p.spares(s) {
				old = append(old, placedSlot{s, &l.Instances[i]})
			}
		}
	}
	slices.SortStableFunc(old, func(a, b placedSlot) int { return p.states[a.Name].cost() - p.states[b.Name].cost() })
	return old
}

// replacePerInstance replaces the per-instance groups after the game servers, one at a time. One that is missing starts at once.
func (p *planner) replacePerInstance(l *location) {
	for i := range l.Instances {
		in := &l.Instances[i]
		if l.count(func(s slot) bool { return p.isStarting(s) || p.isOld(s) && !s.PerInstance }) == 0 {
			in.Slots = slices.DeleteFunc(in.Slots, p.isOld)
		}
		if p.lacksPerInstance(*in) {
			p.startGroup(in, p.PerInstance)
		}
	}
}

// judge fails a running deployment if one of its groups was given up.
func (p *planner) judge() {
	d, slots := p.latestDeployment(), p.slots()
	i := slices.IndexFunc(slots, func(s *slot) bool { return p.isStarting(*s) && p.states[s.Name].failure != "" })
	if i < 0 || !d.running() {
		return
	}
	culprit := p.states[slots[i].Name]
	why := fmt.Sprintf("The group %s, of %s, %s.", slots[i].Name, p.version(slots[i].Version).describe(), culprit.failure)
	p.notices = append(p.notices, notice{code: failureCode(*slots[i], culprit), message: why})

	var outcome string
	switch {
	case p.Fallback == nil:
		d.Status, outcome = deploymentImpaired, "its groups stay as they are"
	case d.Settings.Impairment == "ROLLBACK":
		d.Status, outcome = deploymentRollingBack, "all groups return to "+p.Fallback.describeVersions()
	default:
		d.Status, outcome = deploymentImpaired, "the groups that failed stay, and the others return to "+p.Fallback.describeVersions()
		for _, s := range slots {
			s.Kept = p.isStarting(*s)
		}
	}
	if p.Fallback != nil {
		p.adopt(p.withDeployed(*p.Fallback))
		p.Fallback = nil
	}
	d.Failure = fmt.Sprintf("The deployment %s is %s: %s. %s", d.ID, d.Status, outcome, why)
	failure := notice{code: "GENERIC_EVENT", reason: workload.ReasonRolloutFailed, warning: true, message: d.Failure}
	if !p.Activated {
		failure.code = "FLEET_ACTIVATION_FAILED"
	}
	p.notices = append(p.notices, failure)
}

func failureCode(s slot, state groupState) string {
	switch {
	case s.PerInstance:
		return "PER_INSTANCE_CONTAINER_GROUP_CRASHED"
	case state.crashed:
		return "GAME_SERVER_CONTAINER_GROUP_CRASHED"
	}
	return "FLEET_VALIDATION_TIMED_OUT"
}

// conclude ends a deployment whose groups have all proven themselves. A first
// deployment that has failed has nothing to return to, and may still end well.
func (p *planner) conclude() {
	d := p.latestDeployment()
	if d == nil || p.Activated && !d.running() || !p.hasItsGroups() || slices.ContainsFunc(p.slots(), func(s *slot) bool { return p.isStarting(*s) }) {
		return
	}
	if d.Status == deploymentRollingBack {
		d.Status = deploymentRolledBack
	} else {
		d.Status, d.Failure = deploymentComplete, ""
	}
	p.Activated, p.Fallback = true, nil
	p.notices = append(p.notices, notice{
		code: "FLEET_STATE_ACTIVE", reason: workload.ReasonRolledOut, message: fmt.Sprintf("The deployment %s is %s: the fleet runs %s.", d.ID, d.Status, p.describeVersions()),
	})
}

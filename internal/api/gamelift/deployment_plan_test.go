package gamelift

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// rehearsal drives one location of a fleet through random updates, starts, failures and matches.
type rehearsal struct {
	*testing.T
	*rand.Rand
	f      fleet
	states map[string]groupState
	// gone holds the names of game server groups that were removed.
	gone map[string]bool
}

func (r *rehearsal) version(groupType string) *version {
	v := &version{identity: identity{"arena", groupType}, ARN: fmt.Sprint(r.Uint64())}
	ports := &portConfiguration{[]protocolRange{{portRange{7777, 7777 + r.IntN(3)}, "UDP"}}}
	v.Support = []supportContainer{{container: container{PortConfiguration: ports}}}
	return v
}

func (r *rehearsal) update() {
	next := release{GameServer: r.version(gameServerGroup), Settings: fleetSettings{GroupsPerInstance: new(1 + r.IntN(6)), ConnectionPorts: &portRange{4192, 5000}}}
	if r.IntN(2) == 0 {
		next.PerInstance = r.version(perInstanceGroup)
	}
	r.f.deploy(next, deploymentSettings{MinimumHealthy: new(30 + r.IntN(46)), Impairment: []string{"MAINTAIN", "ROLLBACK"}[r.IntN(2)]})
}

func (r *rehearsal) count(matches func(slot) bool) int { return r.f.Locations[0].count(matches) }

func (r *rehearsal) healthy() int {
	return r.count(func(s slot) bool { return !s.PerInstance && r.states[s.Name].healthy() })
}

// advance holds a step of the planner to its promises.
func (r *rehearsal) advance() {
	before, healthy, instances := r.f.groups(), r.healthy(), len(r.f.Locations[0].Instances)
	r.f.advance(r.states)
	after := r.f.groups()
	for _, g := range before {
		if !slices.ContainsFunc(after, func(other group) bool { return other.name == g.name }) {
			if r.states[g.name].protected {
				r.Fatalf("%s was stopped in a protected game session", g.name)
			}
			r.gone[g.name] = g.isCompute()
			delete(r.states, g.name)
		}
	}
	total := instances*r.f.gameServersPerInstance() - r.count(func(s slot) bool { return s.Kept && !s.PerInstance })
	share := *r.f.latestDeployment().Settings.MinimumHealthy
	if left := r.healthy(); instances == len(r.f.Locations[0].Instances) && left < healthy && left*100 < total*share {
		r.Fatalf("%d of %d groups are left healthy, which is under %d%%", left, total, share)
	}
	taken := map[string]bool{}
	for _, g := range after {
		for _, p := range g.ports() {
			at := fmt.Sprint(g.instance.ID, p.wanted)
			if taken[at] || r.gone[g.name] {
				r.Fatalf("%s has the name or a port of another group", g.name)
			}
			taken[at] = true
		}
	}
	if stored := string(encoded(r.f)); len(r.f.advance(r.states)) > 0 || stored != string(encoded(r.f)) {
		r.Fatal("a second step was due at once")
	}
}

// disturb changes one thing.
func (r *rehearsal) disturb() {
	slots := r.f.slots()
	switch chance := r.IntN(100); {
	case chance < 4:
		r.update()
	case chance < 7 || len(slots) == 0:
		r.f.Locations[0].Desired = new(r.IntN(4))
	default:
		s := slots[r.IntN(len(slots))]
		state := r.states[s.Name]
		switch state.known = true; {
		case !state.proven && chance < 12:
			state.failure = "failed"
		case !state.ready:
			state.proven, state.ready = true, true
		case state.hosting || s.PerInstance:
			state.computeUse, state.ready = computeUse{}, chance%2 == 0
		default:
			state.computeUse = computeUse{hosting: true, protected: chance%2 == 0}
		}
		r.states[s.Name] = state
	}
}

func TestDeploymentsKeepTheirPromisesAndEnd(t *testing.T) {
	t.Parallel()
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rehearsal{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), states: map[string]groupState{}, gone: map[string]bool{}}
			r.f.addLocation("us-west-2")
			r.update()
			for range 100 {
				r.advance()
				r.disturb()
			}
			r.advance()
			// From here on, all matches end and all groups start, but those that were kept.
			for steps := 0; !r.f.atRest(); steps++ {
				if steps > 100 {
					t.Fatalf("the fleet does not come to rest: %s", encoded(r.f))
				}
				for _, s := range r.f.slots() {
					r.states[s.Name] = groupState{known: true, proven: !s.Kept, ready: !s.Kept}
				}
				r.advance()
			}
			wanted := r.f.Locations[0].desired() * r.f.gameServersPerInstance()
			if got := r.count(func(s slot) bool { return !s.PerInstance && !s.Kept }); got > wanted {
				t.Errorf("the fleet rests with %d game server groups, want %d", got, wanted)
			}
		})
	}
}

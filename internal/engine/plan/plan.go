// Package plan decides what a workload's pods and volumes should be, and says
// how far they are from it. It has no lock, goroutine, clock, runtime or store:
// the spec, the World and the time go in, and a changed World and events come out.
//
// A World holds two kinds of fields, and each type says which are which.
// Decisions (which pods, of which version, with which volumes) are written only
// by this package. Observations (addresses, runs, exits, probe results) are
// written by the pod's runner. The caller must serialise all access to a World.
//
// Times are the platform's (see package clock) unless they are called wall time.
package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Inputs is all that a plan takes from outside, besides the spec and the world.
type Inputs struct {
	Now, Wall time.Time
	// DeadlineSlack is the time that a new pod still has once it is found past its rollout's deadline.
	DeadlineSlack time.Duration
	// Scaled turns real time into the platform's. It is set if real processes run
	// under a fast clock, which must not take away the time that they need to start.
	Scaled func(time.Duration) time.Duration
	// Developing has pods take a changed template in place, and lifts the deadline of rollouts.
	Developing bool
	// NewPodID names a pod, and says whether the runtime already has an empty one of that ID.
	NewPodID func() (id string, prebuilt bool)
}

// Converge plans, and applies the steps to the world, until there are none. It
// returns what happened, and when time alone will bring more steps (zero for never).
//
// A deleted workload has a spec with no revisions and no volumes.
func (w *World) Converge(spec workload.Spec, in Inputs) (events []workload.Event, wake time.Time) {
	for {
		w.pruneVersions()
		steps, wake := next(spec, w, in)
		if len(steps) == 0 {
			return events, wake
		}
		for _, s := range steps {
			if event := s.apply(spec, w, in); event.Reason != "" {
				events = append(events, event)
			}
		}
	}
}

// next returns the steps that are due. It changes nothing. Applying them may make others due.
func next(spec workload.Spec, w *World, in Inputs) (steps []step, wake time.Time) {
	p := planner{spec: spec, world: w, groups: w.groups(), in: in}
	for _, rev := range spec.Revisions {
		p.revision(rev)
	}
	p.stopUnwanted()
	p.volumes()
	return p.steps, p.wake
}

type planner struct {
	spec   workload.Spec
	world  *World
	groups groups
	in     Inputs

	steps []step
	wake  time.Time
}

// revision decides how many pods are wanted, then of which version, and only
// then plans the pods.
func (p *planner) revision(rev workload.Revision) {
	before := len(p.steps)
	for _, stage := range []func(workload.Revision, *track){p.scale, p.inPlace, p.rollout, p.pods} {
		if stage(rev, p.world.Tracks[rev.Name]); len(p.steps) > before {
			return
		}
	}
}

func (p *planner) pods(rev workload.Revision, t *track) {
	for _, region := range slices.Sorted(maps.Keys(t.Regions)) {
		p.group(t, p.groups.get(rev.Name, region, t.target()))
	}
}

// stopUnwanted stops the pods that no revision has a use for.
func (p *planner) stopUnwanted() {
	for _, pod := range slices.Backward(p.world.Pods) { // the oldest last, as in stop
		switch t := p.world.Tracks[pod.Revision]; {
		case pod.Stop != nil:
		case t == nil:
			p.do(stopPod{pod, Stop{Why: "it is no longer wanted"}})
		case p.spec.Stopped:
			p.do(stopPod{pod, Stop{Why: "it was undeployed"}})
		case p.world.inactive(p.spec, pod.Revision):
			p.do(stopPod{pod, Stop{Why: "a newer revision has taken over"}})
		case t.Regions[pod.Region] == nil:
			p.do(stopPod{pod, Stop{Why: "its region no longer runs"}})
		}
	}
}

func (p *planner) volumes() {
	for _, v := range p.spec.Volumes {
		if v.Scope == workload.AccountWide && !p.world.Keeps(v.ID) {
			p.do(keepVolume{v.ID})
		}
	}
	needed := p.world.neededVolumes(p.spec)
	for _, v := range p.world.Volumes {
		if !v.Deleting && !slices.Contains(needed, v.Volume) {
			p.do(deleteVolume{v})
		}
	}
}

func (p *planner) do(s step) { p.steps = append(p.steps, s) }

// stop stops some of a group's pods. It takes the oldest last, so that its volumes are the first to be reused.
func (p *planner) stop(g group, how Stop, pods []*Pod) {
	chosen := map[*Pod]bool{}
	for _, pod := range pods {
		chosen[pod] = true
	}
	for _, pod := range slices.Backward(g.all) {
		if chosen[pod] {
			p.do(stopPod{pod, how})
		}
	}
}

// passed reports whether t has come, and asks to be woken then if it has not.
func (p *planner) passed(t time.Time) bool {
	if !p.in.Now.Before(t) {
		return true
	}
	p.wake = Sooner(p.wake, t)
	return false
}

// Sooner returns the earlier of two times, of which the first may be zero for never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func partition[T any](items []T, test func(T) bool) (pass, fail []T) {
	for _, item := range items {
		if test(item) {
			pass = append(pass, item)
		} else {
			fail = append(fail, item)
		}
	}
	return pass, fail
}

package plan

import "slices"

// group plans the next move of one region toward its desired pods.
func (p *planner) group(t *track, g group) {
	neverReady, _ := partition(g.old, func(old *Pod) bool { return old.Version != t.Good && !old.ready() && !old.awaitsAdoption() })

	switch {
	case len(neverReady) > 0:
		p.stop(g, Stop{Why: "its configuration was given up before it became ready", Abandoned: true}, neverReady)
	case len(g.current) > g.desired:
		p.scaleDown(g, g.current)
	case len(g.old) > g.desired:
		p.scaleDown(g, g.old)
	case len(g.old) == 0:
		p.add(g, g.desired-g.size()-g.leaving)
	case t.Regions[g.region].Forced:
		p.stop(g, replaced(), g.old)
	case !g.currentAreStable():
		// The batch before this one must be ready first.
	case mountsOwnVolume(p.spec, p.world.Versions[g.version].Template):
		p.stopThenStart(g)
	default:
		p.startThenStop(g)
	}
}

// startThenStop adds a batch of new pods, and removes as many old ones once they are ready.
func (p *planner) startThenStop(g group) {
	switch {
	case g.size() > g.desired:
		p.stop(g, replaced(), weakest(g.old, g.size()-g.desired))
	case g.leaving == 0:
		p.add(g, min(g.desired-len(g.current), g.desired+p.batch(g)-g.size()))
	}
}

// stopThenStart removes a batch of old pods, and gives their volumes to new ones once they are gone.
func (p *planner) stopThenStart(g group) {
	switch {
	case g.leaving > 0:
	case g.size() < g.desired:
		p.add(g, g.desired-g.size())
	default:
		p.stop(g, replaced(), weakest(g.old, g.size()-g.desired+p.batch(g)))
	}
}

// batch is how many pods a rollout replaces at a time, and so how many more than desired there may be.
func (p *planner) batch(g group) int { return max(1, g.desired*p.spec.Rollout.BatchPercent/100) }

// add makes n pods. If abandoned ones take up their room, it kills those first.
func (p *planner) add(g group, n int) {
	if n > 0 && g.size()+g.leaving+len(g.abandoned)+n > g.desired+p.batch(g) {
		for _, pod := range g.abandoned {
			if !pod.Stop.Kill {
				p.do(killPod{pod})
			}
		}
		return
	}
	for range n {
		p.do(addPod{revision: g.revision, region: g.region, version: g.version})
	}
}

func (p *planner) scaleDown(g group, pods []*Pod) {
	slices.Reverse(pods) // the newest go first
	p.stop(g, Stop{Why: "fewer pods are wanted"}, weakest(pods, len(pods)-g.desired))
}

func replaced() Stop { return Stop{Why: "a rollout replaces it"} }

// weakest returns up to n pods, those that are not ready first, and otherwise in the order given.
func weakest(pods []*Pod, n int) []*Pod {
	slices.SortStableFunc(pods, func(a, b *Pod) int { return a.fitness() - b.fitness() })
	return pods[:min(n, len(pods))]
}

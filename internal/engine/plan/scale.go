package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// firstStep is the number of pods that scaling by targets may always go up to at once. Beyond it, it doubles.
const firstStep = 4

// scale decides which regions run, and with how many pods.
func (p *planner) scale(rev workload.Revision, t *track) {
	var running []string
	inactive := p.world.inactive(p.spec, rev.Name)
	if !inactive {
		running = p.regions(rev.Placement, t)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Regions)) {
		if slices.Contains(running, name) {
			continue
		}
		closing := closeRegion{track: t, region: name}
		if !inactive && slices.Contains(rev.Placement.OnDemand, name) {
			closing.why = "its visitors have ceased, or other regions take up the limit"
		}
		p.do(closing)
	}
	for _, name := range running {
		next := resize{track: t, region: name, to: p.initial(rev, name)}
		r := t.Regions[name]
		if r != nil {
			next.to, next.why = p.desired(rev, t, name)
		} else if !slices.Contains(rev.Placement.Required, name) {
			next.why = "visitors come from here"
		}
		if r == nil || r.Desired != next.to {
			p.do(next)
		}
	}
}

// regions lists the required regions, and as many visited ones as are allowed.
func (p *planner) regions(placement workload.Placement, t *track) []string {
	visited, _ := partition(placement.OnDemand, func(name string) bool {
		last, ok := p.world.visits[name]
		return ok && !p.passed(last.Add(placement.Idle))
	})
	open, waiting := partition(visited, func(name string) bool { return t.Regions[name] != nil })
	all := slices.Concat(placement.Required, open, waiting)
	if limit := max(placement.MaxRegions, len(placement.Required)); placement.MaxRegions > 0 && len(all) > limit {
		return all[:limit]
	}
	return all
}

// bound brings a number of pods within what the scale allows.
func bound(scale workload.Scale, n int) int {
	if scale.CPU == nil && scale.Targets == nil {
		return scale.Min
	}
	return max(scale.Min, min(n, scale.Max))
}

// initial is the number of pods that a region starts with: one to prove
// itself, or as many as the revision that it is to take over from.
func (p *planner) initial(rev workload.Revision, name string) int {
	n := 1
	if before := p.world.Tracks[p.world.latest(p.spec)].Regions[name]; p.spec.Exclusive && before != nil {
		n = max(n, before.Desired)
	}
	return bound(rev.Scale, n)
}

// desired returns the number of pods for a running region, and why if it differs.
func (p *planner) desired(rev workload.Revision, t *track, name string) (int, string) {
	r := t.Regions[name]
	n, why := r.Desired, "the bounds have changed"
	switch {
	case bound(rev.Scale, n) != n, t.rolling() && n > 0:
	case rev.Scale.CPU != nil:
		n, why = p.byBand(*rev.Scale.CPU, r, p.groups.get(rev.Name, name, t.target()).done())
	case rev.Scale.Targets != nil:
		n, why = p.byTargets(*rev.Scale.Targets, r)
	}
	return bound(rev.Scale, n), why
}

// byBand keeps the mean CPU use within a band. It adds no pods until those it asked for are there.
func (p *planner) byBand(band workload.CPUBand, r *region, done bool) (int, string) {
	mean, measured := r.load.mean()
	if !measured {
		return r.Desired, ""
	}
	// The number of pods that would bring the mean to the middle of the band.
	even := int(math.Ceil(float64(r.Desired) * mean / ((band.Low + band.High) / 2)))
	why := fmt.Sprintf("a pod uses %.0f%% of a core", 100*mean)
	switch {
	case mean > band.High && done && p.passed(r.load.since.Add(band.Window)):
		return max(even, r.Desired+1), why
	case !r.load.quietSince.IsZero() && p.passed(r.load.quietSince.Add(band.Quiet)):
		return min(even, r.Desired-1), why
	}
	return r.Desired, ""
}

// byTargets goes up in steps to what is needed now, and down to the most that
// was needed during the cooldown.
func (p *planner) byTargets(targets workload.ScaleTargets, r *region) (int, string) {
	needs := r.demand.needs
	current := needs[len(needs)-1]
	switch {
	case current.pods > 0 && r.Desired == 0:
		return 1, current.why
	case current.pods > r.Desired && p.passed(r.load.since.Add(targets.Window)):
		return min(current.pods, max(firstStep, 2*r.Desired)), current.why
	}
	most := current
	for _, earlier := range needs {
		if earlier.pods > most.pods && !p.passed(earlier.at.Add(targets.Cooldown)) {
			most = earlier
		}
	}
	return min(most.pods, r.Desired), most.why
}

package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// arrivals counts a revision's visitors since the last sample.
type arrivals struct{ requests, connections int }

// demand is the recent load on a region that scales by targets, and the pods that it needed.
type demand struct {
	totals []total
	// needs is never empty. It ends with the latest, and keeps an earlier one only if that is greater.
	needs []need
}

// total is the load on all of a region's pods, with arrivals a real second.
type total struct {
	at                                  time.Time
	requests, connections, cpus, memory float64
}

// need is the number of pods that one sample called for.
type need struct {
	at   time.Time
	pods int
	why  string
}

func newDemand(pods int, now time.Time) demand {
	return demand{needs: []need{{at: now, pods: pods}}}
}

func (d *demand) note(n need) {
	d.needs = append(slices.DeleteFunc(d.needs, func(earlier need) bool { return earlier.pods <= n.pods }), n)
}

// add takes in a sample. While pods are starting one is needed, since a visitor may be waiting for it.
func (d *demand) add(latest total, targets workload.ScaleTargets, triggered need, starting bool) {
	d.totals = append(slices.DeleteFunc(d.totals, func(old total) bool { return latest.at.Sub(old.at) >= targets.Window }), latest)
	var mean total
	for _, t := range d.totals {
		n := float64(len(d.totals))
		mean.requests += t.requests / n
		mean.connections += t.connections / n
		mean.cpus += t.cpus / n
		mean.memory += t.memory / n
	}

	next := need{at: latest.at, why: "there is no load"}
	consider := func(load, target float64, format string) {
		if target > 0 && load > target*float64(next.pods) {
			next.pods, next.why = podsFor(load, target), fmt.Sprintf(format, load)
		}
	}
	consider(mean.requests, targets.Requests, "%.1f requests arrive a second")
	consider(mean.connections, targets.Connections, "%.1f connections arrive a second")
	consider(mean.cpus, targets.CPUs, "its pods use %.2f cores")
	consider(mean.memory/(1<<20), float64(targets.MemoryBytes)/(1<<20), "its pods use %.0f MiB")

	visited := mean.requests+mean.connections > 0
	byUseAlone := targets.Requests+targets.Connections == 0 && targets.Triggers == nil && (targets.CPUs > 0 || targets.MemoryBytes > 0)
	switch {
	case visited || starting || byUseAlone:
		next.pods = max(next.pods, 1)
	case next.pods == 1:
		next.pods, next.why = 0, "there is no load"
	}
	if triggered.pods > next.pods {
		next.pods, next.why = triggered.pods, triggered.why
	}
	d.note(next)
}

// Arrive counts a visitor of a revision, or of all for the empty name. It
// reports whether that wakes a region.
func (w *World) Arrive(spec workload.Spec, revision string, http bool, now time.Time) (wakes bool) {
	if revision == workload.LatestRevision {
		revision = w.latest(spec)
	}
	for name, t := range w.Tracks {
		if revision != "" && revision != name {
			continue
		}
		if http {
			t.arrivals.requests++
		} else {
			t.arrivals.connections++
		}
		for _, r := range t.Regions {
			if r.Desired == 0 {
				r.demand.note(need{at: now, pods: 1, why: "a visitor has come"})
				wakes = true
			}
		}
	}
	return wakes
}

// Visit notes that a visitor came from a region, and reports whether that is
// worth a plan. One visit a second says as much as all.
func (w *World) Visit(region string, now time.Time) bool {
	if now.Sub(w.visits[region]) < time.Second {
		return false
	}
	w.visits[region] = now
	return true
}

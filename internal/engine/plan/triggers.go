package plan

import (
	"fmt"
	"math"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func triggersOf(rev workload.Revision) *workload.Triggers {
	if rev.Scale.Targets == nil {
		return nil
	}
	return rev.Scale.Targets.Triggers
}

// Queues names the queues that a spec's revisions scale by.
func Queues(spec workload.Spec) (names []string) {
	for _, rev := range spec.Revisions {
		if triggers := triggersOf(rev); triggers != nil {
			for _, q := range triggers.Queues {
				names = append(names, q.Name)
			}
		}
	}
	return names
}

// PollTriggers looks at the triggers of each revision that is due for it. What they ask for counts in each sample until the next look.
func (w *World) PollTriggers(spec workload.Spec, now time.Time, lengths map[string]int64) {
	for _, rev := range spec.Revisions {
		switch t, triggers := w.Tracks[rev.Name], triggersOf(rev); {
		case triggers == nil:
			t.triggered = need{}
		case !now.Before(t.triggered.at.Add(triggers.Every)):
			t.triggered = triggeredNeed(*triggers, now, lengths)
		}
	}
}

// triggeredNeed is that of the trigger which asks for the most pods.
func triggeredNeed(triggers workload.Triggers, now time.Time, lengths map[string]int64) need {
	most := need{at: now}
	for _, q := range triggers.Queues {
		length := float64(lengths[q.Name])
		if pods := podsFor(length, q.PerPod); length > q.Above && pods > most.pods {
			most.pods, most.why = pods, fmt.Sprintf("the queue %q has a length of %d", q.Name, lengths[q.Name])
		}
	}
	for _, s := range triggers.Schedules {
		// A schedule that cannot be read asks for nothing.
		if holds, _ := s.Holds(now); holds && s.Pods > most.pods {
			most.pods, most.why = s.Pods, fmt.Sprintf("it is between %q and %q in %s", s.Start, s.End, s.Zone)
		}
	}
	return most
}

// podsFor is the number of pods that bear a load, if each bears perPod.
func podsFor(load, perPod float64) int { return int(min(math.Ceil(load/perPod), math.MaxInt32)) }

package telemetry

import (
	"cmp"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxMessageBytes = 4 << 10
	// streakPause is the pause after which a repeat is printed as if it were the first.
	streakPause = time.Minute
)

func eventBounds() bounds { return bounds{items: 200, bytes: 256 << 10, totalBytes: 32 << 20} }

// Event is an event with its repeats folded in. Time and Message are the latest one's.
type Event struct {
	workload.Event
	// Seq orders events by their latest repeat, so that a follower gets each one.
	Seq uint64 `json:"seq"`
	// ID orders events by their first time. It stays through repeats, so that a follower can replace what it shows.
	ID    uint64    `json:"id"`
	Count int       `json:"count"`
	First time.Time `json:"first"`
	// Finding is what an event of the reason Finding or FindingResolved is about.
	Finding *workload.Finding `json:"finding,omitzero"`

	// streak counts the repeats since the last pause.
	streak int
}

func (e Event) sequence() uint64 { return e.Seq }
func (e Event) size() int        { return 256 + len(e.Message) + len(e.Topic) }

func (e Event) repeatedBy(next workload.Event) bool {
	return e.Reason == next.Reason && e.Pod == next.Pod && e.Container == next.Container &&
		e.Region == next.Region && e.Warning == next.Warning &&
		cmp.Or(e.Topic, e.Message) == cmp.Or(next.Topic, next.Message)
}

// shouldPrint passes the first four of a streak, then the 8th, the 16th and so on.
func (e Event) shouldPrint() bool { return e.streak <= 4 || e.streak&(e.streak-1) == 0 }

// Event keeps and prints an event. It fills in a missing time and name.
func (h *Hub) Event(e workload.Event) { h.publish(h.find(e.Workload), Event{Event: e}) }

// publish takes a nil subject for a workload that the hub does not know, whose event is only printed.
func (h *Hub) publish(s *tracked, e Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	if s != nil && e.Name == "" {
		e.Name = *s.name.Load()
	}
	e.Message = shorten(e.Message, maxMessageBytes)

	folded := Event{Event: e.Event, Finding: e.Finding, Count: 1, First: e.Time, streak: 1}
	h.events.publish(e.Workload, func(seq uint64, stored []Event) (Event, int) {
		folded.Seq, folded.ID = seq, seq
		i := slices.IndexFunc(stored, func(old Event) bool { return old.repeatedBy(e.Event) })
		if i >= 0 {
			old := stored[i]
			folded.ID, folded.Count, folded.First = old.ID, old.Count+1, old.First
			if e.Time.Sub(old.Time) < streakPause {
				folded.streak = old.streak + 1
			}
		}
		return folded, i
	})
	if s != nil {
		s.forwardEvent(e.Event)
	}
	if folded.shouldPrint() {
		h.printer.queue.push(folded)
	}
}

// Events returns the stored events that q selects, by their latest repeat, oldest first.
func (h *Hub) Events(q Query) []Event { return h.events.recent(q) }

// FollowEvents gives what Events would, and then each new event and repeat.
func (h *Hub) FollowEvents(q Query) *Follower[Event] { return h.events.follow(q) }

package gamelift

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
)

// fleetEvents holds a fleet's latest events, the oldest first, by the fleet's ID.
const fleetEvents state.Table[[]fleetEvent] = "run.gamelift.events"

const (
	keptEvents = 200
	// maxEventCount is the most repeats that the service counts.
	maxEventCount = 101
)

type fleetEvent struct {
	EventID    string `json:"EventId"`
	ResourceID string `json:"ResourceId"`
	EventCode  string
	Message    string
	EventTime  timestamp
	Count      int
}

func (s scope) eventsOf(fleetID string) ([]fleetEvent, error) {
	events, err := fleetEvents.Get(s.tx, fleetID)
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	}
	return events, err
}

// logEvent adds to a fleet's event log. A repeat of the latest event is counted in that one.
func (s scope) logEvent(fleetID, code, message string) error {
	events, err := s.eventsOf(fleetID)
	if err != nil {
		return err
	}
	if n := len(events); n > 0 && events[n-1].EventCode == code && events[n-1].Message == message {
		events[n-1].Count, events[n-1].EventTime = min(events[n-1].Count+1, maxEventCount), now()
	} else {
		events = append(events[max(0, n+1-keptEvents):], fleetEvent{uuid.Must(uuid.NewV7()).String(), fleetID, code, message, now(), 1})
	}
	return fleetEvents.Put(s.tx, fleetID, events)
}

type fleetEventsInput struct {
	fleetRef
	paging
	StartTime, EndTime *timestamp
}

type fleetEventsAnswer struct {
	Events    []fleetEvent
	NextToken string `json:",omitzero"`
}

// describeFleetEvents lists the newest first.
func describeFleetEvents(s scope, in fleetEventsInput) (fleetEventsAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return fleetEventsAnswer{}, err
	}
	events, err := s.eventsOf(f.ID)
	if err != nil {
		return fleetEventsAnswer{}, err
	}
	events = slices.DeleteFunc(events, func(e fleetEvent) bool {
		return e.EventTime < or(in.StartTime, 0) || e.EventTime > or(in.EndTime, math.MaxFloat64)
	})
	events, next, err := page(events, func(e fleetEvent) string { return newestFirst(e.EventID) }, in.Limit, in.NextToken)
	return fleetEventsAnswer{events, next}, err
}

// newestFirst is a page's key that reverses the order of IDs of one length, such as UUIDs of version 7.
func newestFirst(id string) string {
	key := []byte(id)
	for i := range key {
		key[i] = ^key[i]
	}
	return fmt.Sprintf("%x", key)
}

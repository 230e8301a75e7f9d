package azure

import (
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	maxQueueName   = 260
	maxQueueLength = 1 << 53
)

// QueueList is the answer of GET /_sim/queues.
type QueueList struct {
	Items []Queue `json:"items"`
	// Time is the platform's, which cron rules go by.
	Time time.Time `json:"time"`
}

// Queue is a length that scale rules read.
type Queue struct {
	Name   string `json:"name"`
	Length int64  `json:"length"`
	// Apps names those with an active revision that scales by it.
	Apps []string `json:"apps"`
}

// QueueLength is the body of PUT /_sim/queues/{queue}.
type QueueLength struct {
	Length *int64 `json:"length"`
}

func (s *service) mountScaling(m mounting) (api.Hooks, error) {
	m.server.Control.Add(api.ControlRoute{
		Route: "GET /queues", ID: "listQueues", Summary: "List the queues that scale rules read, and those that have a length",
		Handler: s.listQueues, Answer: reflect.TypeFor[QueueList](),
	}, api.ControlRoute{
		Route: "PUT /queues/{queue}", ID: "setQueueLength", Summary: "Set the length that scale rules read for a queue",
		Handler: s.setQueueLength, Body: reflect.TypeFor[QueueLength](),
		Params: []api.Param{{Name: "queue", Type: "string", Description: "The name of a rule's queue or, if it names none, of the rule."}},
	})
	return api.Hooks{Reset: emptyAtReset(s.Store, state.QueueLengths)}, nil
}

func (s *service) listQueues(c echo.Context) error {
	list := QueueList{Items: []Queue{}, Time: s.platform.Clock.Now().UTC()}
	err := s.Store.View(api.Account(c), func(tx *state.Tx) error {
		readers, err := queueReaders(tx)
		for _, name := range slices.Sorted(maps.Keys(readers)) {
			length, unread := state.QueueLengths.Get(tx, name)
			if !errors.Is(unread, state.ErrNotFound) {
				err = errors.Join(err, unread)
			}
			list.Items = append(list.Items, Queue{name, length, append([]string{}, slices.Compact(readers[name])...)})
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// queueReaders has the apps that scale by each queue, and an entry for each that has a length.
func queueReaders(tx *state.Tx) (map[string][]string, error) {
	readers := map[string][]string{}
	for _, name := range state.QueueLengths.IDs(tx, "") {
		readers[name] = nil
	}
	all, err := apps.All(tx)
	for _, a := range all {
		for _, r := range a.active() {
			for _, rule := range r.Template.Scale.Rules {
				if queue, ok := rule.queue(); ok {
					readers[queue.Name] = append(readers[queue.Name], a.Body.Name)
				}
			}
		}
	}
	return readers, err
}

func (s *service) setQueueLength(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var sent QueueLength
	report, err := api.UnmarshalStrictly(body, &sent)
	if err != nil {
		return err
	}
	name, length := c.Param("queue"), valueOr(sent.Length, -1)
	report.Text("queue", name, maxQueueName)
	report.Check(length >= 0 && length <= maxQueueLength, "length", "is required, and must be from 0 to %d", int64(maxQueueLength))
	if err := report.Err(); err != nil {
		return err
	}
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		if length == 0 {
			return state.QueueLengths.Delete(tx, name)
		}
		return state.QueueLengths.Put(tx, name, length)
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

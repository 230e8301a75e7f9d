package workload

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and the release image have no time zones of their own

	"github.com/robfig/cron/v3"
)

// Triggers ask for pods whatever load the pods bear, and so can start the first one.
type Triggers struct {
	Queues    []QueueTarget `json:"queues,omitempty"`
	Schedules []Schedule    `json:"schedules,omitempty"`
	// Every is the time between two looks at them.
	Every time.Duration `json:"every,omitzero"`
}

// QueueTarget asks for a pod for each PerPod of a queue's length, while that is more than Above.
// The length is the one that is stored for the account under the queue's name, or else zero.
type QueueTarget struct {
	Name   string  `json:"name"`
	PerPod float64 `json:"perPod"`
	Above  float64 `json:"above,omitzero"`
}

// Schedule asks for Pods from each Start until the End that follows it.
type Schedule struct {
	// Start and End are cron expressions of five fields, in the IANA time zone Zone.
	Start string `json:"start"`
	End   string `json:"end"`
	Zone  string `json:"zone"`
	Pods  int    `json:"pods"`
}

// Holds reports whether a time lies between a start and its end.
func (s Schedule) Holds(at time.Time) (bool, error) {
	zone, err := Zone(s.Zone)
	if err != nil {
		return false, err
	}
	start, badStart := NextCron(s.Start, at.In(zone))
	end, badEnd := NextCron(s.End, at.In(zone))
	err = errors.Join(badStart, badEnd)
	return err == nil && !start.Before(end), err
}

// Zone returns the time zone of an IANA name.
func Zone(name string) (*time.Location, error) {
	// Package time has meanings of its own for these two.
	if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return zone, nil
	}
	return nil, fmt.Errorf("%.70q is no IANA time zone", name)
}

// NextCron returns the first time after another that a cron expression names, in that one's zone.
func NextCron(expression string, after time.Time) (time.Time, error) {
	// The parser would take "TZ=" for a zone of the expression's own, and panics if nothing follows that.
	if strings.Contains(expression, "=") {
		return time.Time{}, errors.New("it may not name a time zone")
	}
	schedule, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(expression)
	if err != nil {
		return time.Time{}, err
	}
	next := schedule.Next(after)
	if next.IsZero() {
		return next, errors.New("it names no day in the next five years")
	}
	return next, nil
}

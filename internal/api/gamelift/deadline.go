package gamelift

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
)

// deadline is a moment of platform time that can be stored. The zero one never comes.
type deadline struct {
	// Platform holds only in the run of bunnysim that Start names. Later ones go by Wall. Both are in milliseconds.
	Start          string
	Platform, Wall int64
}

// timekeeper sets and reads deadlines.
type timekeeper struct {
	clock *clock.Clock
	// start differs at each start of bunnysim.
	start string
	// realProcesses keeps a fast clock from shortening a deadline. A jump of the clock still does.
	realProcesses bool
}

func (k timekeeper) in(d time.Duration) deadline {
	if k.realProcesses {
		d = max(d, k.clock.Scaled(d))
	}
	return deadline{k.start, k.clock.Now().Add(d).UnixMilli(), time.Now().Add(k.clock.Real(d)).UnixMilli()}
}

// alarm says what is due, and remembers the soonest of the rest.
type alarm struct {
	timekeeper
	// next is platform time, or zero.
	next time.Time
}

func (a *alarm) passed(d deadline) bool {
	switch d.Start {
	case "":
		return false
	case a.start:
		return a.reached(time.UnixMilli(d.Platform))
	}
	return a.passedReal(time.UnixMilli(d.Wall))
}

// passedReal is for a moment of real time, which no jump of the clock brings nearer.
func (a *alarm) passedReal(moment time.Time) bool {
	left := time.Until(moment)
	if left > 0 {
		a.wakeAt(a.clock.After(left))
	}
	return left <= 0
}

func (a *alarm) reached(moment time.Time) bool {
	if !a.clock.Now().Before(moment) {
		return true
	}
	a.wakeAt(moment)
	return false
}

func (a *alarm) wakeAt(moment time.Time) {
	if a.next.IsZero() || moment.Before(a.next) {
		a.next = moment
	}
}

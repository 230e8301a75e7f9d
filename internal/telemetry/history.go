package telemetry

import (
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Resolution is the length of a chart's points. Days are those of UTC.
type Resolution time.Duration

// The resolutions in which history is kept.
const (
	Minute = Resolution(time.Minute)
	Hour   = Resolution(time.Hour)
	Day    = Resolution(24 * time.Hour)
)

// Retention is how far back points of this resolution are kept.
func (r Resolution) Retention() time.Duration {
	switch r {
	case Minute:
		return 6 * time.Hour
	case Hour:
		return 31 * 24 * time.Hour
	default:
		return 366 * 24 * time.Hour
	}
}

func (r Resolution) seconds() int64 { return int64(time.Duration(r) / time.Second) }

// start returns the start of the point that holds t, in Unix seconds.
func (r Resolution) start(t time.Time) int64 { return t.Truncate(time.Duration(r)).Unix() }

const (
	monthsKept = 13
	// memoryStep is the unit in which a pod's memory is metered.
	memoryStep = 64 << 20
	gibibyte   = 1 << 30
)

// History is all that is stored about a workload's use. Its JSON is part of the
// state format; the zero value is a workload that never ran.
type History struct {
	Minutes series  `json:"minutes,omitzero"`
	Hours   series  `json:"hours,omitzero"`
	Days    series  `json:"days,omitzero"`
	Months  []Month `json:"months,omitempty"`
	// Releases has the oldest first.
	Releases []workload.Release `json:"releases,omitempty"`
}

// Month is the metered use in one calendar month of UTC.
type Month struct {
	// Name is like "2026-03".
	Name     string  `json:"name"`
	CPUHours float64 `json:"cpu,omitzero"`
	// MemoryHours is in GiB hours, with each pod's use rounded up to 64 MiB.
	MemoryHours float64 `json:"memory,omitzero"`
}

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

func (h *History) series(r Resolution) *series {
	switch r {
	case Minute:
		return &h.Minutes
	case Hour:
		return &h.Hours
	default:
		return &h.Days
	}
}

// tallies returns the open point of each resolution at t.
func (h *History) tallies(t time.Time) [3]*tally {
	return [3]*tally{h.Minutes.at(t, Minute), h.Hours.at(t, Hour), h.Days.at(t, Day)}
}

func (h *History) addSample(sample workload.Sample, total Point) {
	for _, t := range h.tallies(sample.Time) {
		t.add(total, sample.Span)
	}
	name := monthOf(sample.Time)
	i := slices.IndexFunc(h.Months, func(m Month) bool { return m.Name == name })
	if i < 0 {
		h.Months = append(last(h.Months, monthsKept-1), Month{Name: name})
		i = len(h.Months) - 1
	}
	for _, pod := range sample.Pods {
		steps := (pod.MemoryBytes + memoryStep - 1) / memoryStep
		h.Months[i].CPUHours += pod.CPUs * sample.Span.Hours()
		h.Months[i].MemoryHours += float64(steps*memoryStep) / gibibyte * sample.Span.Hours()
	}
}

// clone returns a copy that later additions leave alone.
func (h *History) clone() History {
	c := *h
	c.Minutes.Runs, c.Hours.Runs, c.Days.Runs = slices.Clone(c.Minutes.Runs), slices.Clone(c.Hours.Runs), slices.Clone(c.Days.Runs)
	c.Months, c.Releases = slices.Clone(c.Months), slices.Clone(c.Releases)
	return c
}

// series is the points of one resolution. Like points in a row are one run,
// so an idle workload's history stays a few records long.
type series struct {
	Runs []run `json:"runs,omitempty"`
	Open tally `json:"open,omitzero"`
}

// run is like points from Start until End, in Unix seconds.
type run struct {
	Start int64 `json:"t"`
	End   int64 `json:"e"`
	Point
}

// at returns the tally for t. A time before the open point, as after the clock
// was set back, is counted into the open point.
func (s *series) at(t time.Time, r Resolution) *tally {
	start := r.start(t)
	if start <= s.Open.Start {
		return &s.Open
	}
	closed := run{Start: s.Open.Start, End: s.Open.Start + r.seconds(), Point: s.Open.point()}
	switch n := len(s.Runs); {
	case closed.equal(Point{}):
	case n > 0 && s.Runs[n-1].End == closed.Start && s.Runs[n-1].equal(closed.Point):
		s.Runs[n-1].End = closed.End
	default:
		s.Runs = append(s.Runs, closed)
	}
	horizon := r.start(t.Add(-r.Retention()))
	for len(s.Runs) > 0 && s.Runs[0].End <= horizon {
		s.Runs = s.Runs[1:]
	}
	s.Open = tally{Start: start}
	return &s.Open
}

// fill sets the points that the series knows, from horizon on. They are in order of time.
func (s *series) fill(points []Point, horizon int64) {
	runs := s.Runs
	for i, p := range points {
		start := p.Time.Unix()
		for len(runs) > 0 && runs[0].End <= start {
			runs = runs[1:]
		}
		switch {
		case start < horizon:
		case start == s.Open.Start:
			points[i] = s.Open.point()
		case len(runs) > 0 && runs[0].Start <= start:
			points[i] = runs[0].Point
		}
		points[i].Time = p.Time
	}
}

// known returns the points that the series has, of those that start from first to last.
func (s *series) known(r Resolution, first, last int64) (points []Point) {
	for _, run := range append(slices.Clip(s.Runs), run{Start: s.Open.Start, End: s.Open.Start + r.seconds(), Point: s.Open.point()}) {
		for start := max(run.Start, first); start < run.End && start <= last; start += r.seconds() {
			run.Time = time.Unix(start, 0).UTC()
			points = append(points, run.Point)
		}
	}
	return points
}

// last returns the last n items at most.
func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

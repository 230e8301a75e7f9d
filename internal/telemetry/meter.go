package telemetry

import (
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	momentsKept = 60
	flowsKept   = 2000
	// FlowRetention is how far back Flows goes.
	FlowRetention = time.Hour
)

// Moment is one sample, with the visits since the one before.
type Moment struct {
	Time        time.Time     `json:"time"`
	Span        time.Duration `json:"span"`
	CPUs        float64       `json:"cpus"`
	MemoryBytes int64         `json:"memoryBytes"`
	Pods        int           `json:"pods"`
	Requests    int64         `json:"requests"`
	Latency     time.Duration `json:"latency"`
}

// Flow is the visits to one pod in one minute.
type Flow struct {
	Minute time.Time
	Region string
	Pod    string
	Visits
}

// meter holds one workload's measurements.
type meter struct {
	mu sync.Mutex
	// history is nil until it has been loaded. Until then samples and releases wait in early and earlyReleases.
	history       *History
	early         []workload.Sample
	earlyReleases []workload.Release
	unsaved       bool

	// pending is the visits, by pod, that are not in history and flows yet. It
	// keeps Traffic cheap, which the edge calls for every request.
	pending     map[string]*Flow
	flows       []Flow
	sinceSample Visits
	moments     []Moment
	parts       parts
}

// Sample records a workload's use.
func (h *Hub) Sample(sample workload.Sample) {
	s := h.find(sample.Workload)
	if s == nil {
		return
	}
	m, total := &s.meter, sum(sample)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.flushVisits()
	if m.history == nil {
		sample.Pods, sample.Volumes = slices.Clone(sample.Pods), slices.Clone(sample.Volumes)
		m.early = append(last(m.early, momentsKept-1), sample)
	} else {
		m.history.addSample(sample, total)
		m.unsaved = true
	}
	m.parts.addSample(sample)
	if len(m.moments) == momentsKept {
		m.moments = slices.Delete(m.moments, 0, 1)
	}
	m.moments = append(m.moments, Moment{
		Time: sample.Time, Span: sample.Span, CPUs: total.CPUs, MemoryBytes: total.MemoryBytes, Pods: total.Pods,
		Requests: m.sinceSample.Requests, Latency: m.sinceSample.Latency(),
	})
	m.sinceSample = Visits{}
}

// Traffic counts a request or a stretch of a flow.
func (h *Hub) Traffic(t workload.Traffic) {
	s := h.find(t.Workload)
	if s == nil {
		return
	}
	visit := Visits{BytesIn: t.BytesIn, BytesOut: t.BytesOut}
	if t.HTTP {
		visit.Requests, visit.Waited = 1, t.Latency
	} else {
		visit.StreamBytes = t.BytesIn + t.BytesOut
	}
	m := &s.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	flow := m.pending[t.Pod]
	if flow == nil {
		if m.pending == nil {
			m.pending = map[string]*Flow{}
		}
		flow = &Flow{Minute: time.Now().UTC().Truncate(time.Minute), Region: t.Region, Pod: t.Pod}
		m.pending[t.Pod] = flow
	}
	flow.Add(visit)
	m.sinceSample.Add(visit)
}

// flushVisits moves the pending visits to where they are read from.
func (m *meter) flushVisits() {
	if m.history == nil {
		return
	}
	for _, flow := range m.pending {
		for _, t := range m.history.tallies(flow.Minute) {
			t.Add(flow.Visits)
		}
		m.addFlow(*flow)
		m.parts.addFlow(*flow)
		m.unsaved = true
	}
	m.pending = nil
	horizon := time.Now().Add(-FlowRetention)
	for len(m.flows) > 0 && m.flows[0].Minute.Before(horizon) {
		m.flows = m.flows[1:]
	}
}

func (m *meter) addFlow(flow Flow) {
	i := len(m.flows)
	for ; i > 0 && !m.flows[i-1].Minute.Before(flow.Minute); i-- {
		if old := &m.flows[i-1]; old.Pod == flow.Pod && old.Minute.Equal(flow.Minute) {
			old.Add(flow.Visits)
			return
		}
	}
	m.flows = last(slices.Insert(m.flows, i, flow), flowsKept)
}

// read calls fn with a workload's measurements, all settled, if the workload is known.
func (h *Hub) read(key workload.Key, fn func(*meter)) {
	s := h.find(key)
	if s == nil {
		return
	}
	if !s.meter.loaded() {
		h.load(s)
	}
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.meter.flushVisits()
	fn(&s.meter)
}

// Chart returns a point for each step from the one that holds from to the one
// that holds to, with zeros where nothing ran or is kept. The caller bounds the range.
func (h *Hub) Chart(key workload.Key, r Resolution, from, to time.Time) []Point {
	var points []Point
	for start := r.start(from); start <= to.Unix(); start += r.seconds() {
		points = append(points, Point{Time: time.Unix(start, 0).UTC()})
	}
	horizon := r.start(time.Now().Add(-r.Retention()))
	h.read(key, func(m *meter) { m.history.series(r).fill(points, horizon) })
	return points
}

// Month returns the metered use in the calendar month that holds t.
func (h *Hub) Month(key workload.Key, t time.Time) Month {
	month := Month{Name: monthOf(t)}
	h.read(key, func(m *meter) {
		if i := slices.IndexFunc(m.history.Months, func(kept Month) bool { return kept.Name == month.Name }); i >= 0 {
			month = m.history.Months[i]
		}
	})
	return month
}

// Moments returns the latest samples, oldest first, for live charts.
func (h *Hub) Moments(key workload.Key) []Moment {
	var moments []Moment
	h.read(key, func(m *meter) { moments = slices.Clone(m.moments) })
	return moments
}

// Flows returns the recent visits by minute and pod, oldest first.
func (h *Hub) Flows(key workload.Key) []Flow {
	var flows []Flow
	h.read(key, func(m *meter) { flows = slices.Clone(m.flows) })
	return flows
}

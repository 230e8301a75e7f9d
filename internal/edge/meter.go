package edge

import (
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// reportAfter is how long bytes go unreported at most.
const reportAfter = time.Second

// meter counts what passes in one request or flow, and reports it in parts.
type meter struct {
	report func(workload.Traffic)

	mu      sync.Mutex
	pending workload.Traffic
	timer   *time.Timer // set while a report is due
	stopped bool
}

// attach names the pod that the traffic is put down to.
func (m *meter) attach(p *pod) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.Workload, m.pending.Region, m.pending.Pod = p.key, p.Region, p.Pod
}

// answered makes the next report the one that counts the request.
func (m *meter) answered(latency time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.HTTP, m.pending.Latency = true, latency
}

func (m *meter) add(in, out int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped || in+out == 0 {
		return
	}
	m.pending.BytesIn += int64(in)
	m.pending.BytesOut += int64(out)
	if m.timer == nil {
		m.timer = time.AfterFunc(reportAfter, func() { m.flush(false) })
	}
}

// stop reports what is left. No report follows it.
func (m *meter) stop() { m.flush(true) }

func (m *meter) flush(last bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
		m.timer = nil
	}
	if s := &m.pending; s.HTTP || s.BytesIn+s.BytesOut > 0 {
		m.report(*s)
		s.HTTP, s.Latency, s.BytesIn, s.BytesOut = false, 0, 0, 0
	}
	m.stopped = m.stopped || last
}

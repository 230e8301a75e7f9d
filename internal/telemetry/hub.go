// Package telemetry keeps what workloads say and use: events, findings, log
// lines and measurements. It prints the events, and forwards the lines as syslog.
//
// Everything in it is bounded, and no writer ever waits for a reader, a disk,
// a terminal or a network.
package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const saveEvery = time.Minute

// Config is what a Hub needs.
type Config struct {
	// Log is where events are printed. Without it they are only kept.
	Log *slog.Logger
	// Store keeps history across restarts. Without it history lives in memory.
	Store Store
	// Secret looks up the token of a log sink.
	Secret func(account, id string) (workload.Secret, error)
	// Simulated marks each printed event as being about pods that do not really run.
	Simulated bool
}

// Hub takes in the telemetry of all workloads, and answers questions about it.
type Hub struct {
	config  Config
	events  *feed[Event]
	lines   *feed[Line]
	printer *printer

	findingsWatcher atomic.Pointer[func(workload.Key)]

	mu        sync.RWMutex
	workloads map[workload.Key]*tracked
	// Work that SetWorkloads leaves for Run, and the signal that there is some.
	added     []*tracked
	deleted   map[workload.Key]bool
	unstarted []*forwarder
	wake      chan struct{}

	// storing puts loads, saves and deletes in order. It is taken before mu.
	storing sync.Mutex
}

// tracked is what the hub keeps about one workload.
type tracked struct {
	key       workload.Key
	name      atomic.Pointer[string]
	forwarder atomic.Pointer[forwarder]
	meter     meter
	findings  findings
}

// New returns a hub. It prints, forwards and saves nothing until Run is called.
func New(config Config) *Hub {
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	return &Hub{
		config:    config,
		events:    newFeed[Event](eventBounds()),
		lines:     newFeed[Line](lineBounds()),
		printer:   newPrinter(config.Log, config.Simulated),
		workloads: map[workload.Key]*tracked{},
		deleted:   map[workload.Key]bool{},
		wake:      make(chan struct{}, 1),
	}
}

// Run does the hub's slow work until ctx ends. It then saves the history,
// sends and prints what is queued, and ends all followers.
func (h *Hub) Run(ctx context.Context) {
	var printing, forwarding sync.WaitGroup
	done := make(chan struct{})
	printing.Go(func() { h.printer.run(done) })

	saves := time.NewTicker(saveEvery)
	defer saves.Stop()
	for ctx.Err() == nil {
		select {
		case <-h.wake:
			h.startPending(ctx, &forwarding)
		case <-saves.C:
			h.save()
		case <-ctx.Done():
		}
	}
	h.startPending(ctx, &forwarding)
	h.save()
	forwarding.Wait()
	close(done)
	printing.Wait()
	h.events.close()
	h.lines.close()
}

// startPending does the slow work that SetWorkloads queued: it starts forwarders, and deletes and loads histories.
func (h *Hub) startPending(ctx context.Context, forwarding *sync.WaitGroup) {
	h.mu.Lock()
	added, unstarted := h.added, h.unstarted
	h.added, h.unstarted = nil, nil
	h.mu.Unlock()

	for _, f := range unstarted {
		forwarding.Go(func() { f.run(ctx) })
	}
	h.storing.Lock()
	h.deleteHistories()
	h.storing.Unlock()
	h.load(added...)
}

// SetWorkloads tells the hub of new and changed workloads, and with a nil spec
// of deleted ones. Nothing is kept about a workload that the hub does not know.
func (h *Hub) SetWorkloads(specs map[workload.Key]*workload.Spec) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, spec := range specs {
		if spec == nil {
			h.remove(key)
			continue
		}
		s := h.workloads[key]
		if s == nil {
			s = h.add(key)
		}
		s.name.Store(new(spec.Name))
		s.findings.setTemplates(spec)
		h.setSink(s, spec.LogSink)
	}
	signal(h.wake)
}

func (h *Hub) add(key workload.Key) *tracked {
	s := &tracked{key: key}
	h.workloads[key] = s
	h.added = append(h.added, s)
	h.events.add(key)
	h.lines.add(key)
	return s
}

func (h *Hub) remove(key workload.Key) {
	if s := h.workloads[key]; s != nil {
		h.setSink(s, nil)
	}
	delete(h.workloads, key)
	h.deleted[key] = true
	h.events.remove(key)
	h.lines.remove(key)
}

func (h *Hub) setSink(s *tracked, sink *workload.LogSink) {
	old := s.forwarder.Load()
	if old != nil && sink != nil && old.sink == *sink {
		return
	}
	var next *forwarder
	if sink != nil {
		next = newForwarder(h, s, *sink)
		h.unstarted = append(h.unstarted, next)
	}
	s.forwarder.Store(next)
	if old != nil {
		old.stop()
	}
}

// find returns nil for a workload that the hub does not know.
func (h *Hub) find(key workload.Key) *tracked {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.workloads[key]
}

// signal leaves a token in a channel of capacity one, unless one is there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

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

	mu       sync.RWMutex
	subjects map[workload.Key]*subject
	// Work that SetWorkloads leaves for Run, and the signal that there is some.
	added     []*subject
	deleted   []workload.Key
	unstarted []*forwarder
	wake      chan struct{}

	// storing puts loads, saves and deletes in order. It is taken before mu.
	storing sync.Mutex
}

// subject is one workload, as the hub knows it.
type subject struct {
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
		config:   config,
		events:   newFeed[Event](eventBounds()),
		lines:    newFeed[Line](lineBounds()),
		printer:  newPrinter(config.Log, config.Simulated),
		subjects: map[workload.Key]*subject{},
		wake:     make(chan struct{}, 1),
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
			h.catchUp(ctx, &forwarding)
		case <-saves.C:
			h.save()
		case <-ctx.Done():
		}
	}
	h.catchUp(ctx, &forwarding)
	h.save()
	forwarding.Wait()
	close(done)
	printing.Wait()
	h.events.close()
	h.lines.close()
}

// catchUp does what SetWorkloads had no time for.
func (h *Hub) catchUp(ctx context.Context, forwarding *sync.WaitGroup) {
	h.mu.Lock()
	added, unstarted := h.added, h.unstarted
	h.added, h.unstarted = nil, nil
	h.mu.Unlock()

	for _, f := range unstarted {
		forwarding.Go(func() { f.run(ctx) })
	}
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
		s := h.subjects[key]
		if s == nil {
			s = h.add(key)
		}
		s.name.Store(new(spec.Name))
		s.findings.setTemplates(spec)
		h.setSink(s, spec.LogSink)
	}
	signal(h.wake)
}

func (h *Hub) add(key workload.Key) *subject {
	s := &subject{key: key}
	h.subjects[key] = s
	h.added = append(h.added, s)
	h.events.add(key)
	h.lines.add(key)
	return s
}

func (h *Hub) remove(key workload.Key) {
	if s := h.subjects[key]; s != nil {
		h.setSink(s, nil)
	}
	delete(h.subjects, key)
	h.deleted = append(h.deleted, key)
	h.events.remove(key)
	h.lines.remove(key)
}

func (h *Hub) setSink(s *subject, sink *workload.LogSink) {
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
		old.retire()
	}
}

// subject returns nil for a workload that the hub does not know.
func (h *Hub) subject(key workload.Key) *subject {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.subjects[key]
}

// signal leaves a token in a channel of capacity one, unless one is there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

package gamelift

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// sendTimeout is the real time after which a process that reads nothing loses its connection.
const sendTimeout = 10 * time.Second

// link is a process's connection. It stays when it is lost, until another takes its place or the process is forgotten.
type link struct {
	sdkCaller
	conn *websocket.Conn
	// activated says that ProcessReady came over it. It belongs to the goroutine that reads.
	activated bool

	mu sync.Mutex
	linkState
}

// linkState is what is known of a process only in memory.
type linkState struct {
	// heard is the real time of the connection or its latest heartbeat, and lost that of its end.
	heard, lost time.Time
	// unhealthy counts such heartbeats in a row.
	unhealthy int
	// dismissed says that it needs no TerminateProcess, or no other.
	dismissed bool
}

func (l *link) state() linkState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.linkState
}

func (l *link) update(change func(*linkState)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.linkState)
}

// leadsTo reports whether the link, which may be nil, is that of a process and not of one before it.
func (l *link) leadsTo(p process) bool {
	return l != nil && l.process.ID == p.ID && l.process.Run == p.Run
}

func (l *link) isOpenTo(p process) bool { return l.leadsTo(p) && l.state().lost.IsZero() }

func (l *link) send(ctx context.Context, message any) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return l.conn.Write(ctx, websocket.MessageText, encoded(message))
}

// liveHosts holds what each fleet has in memory, for as long as it has a watcher.
type liveHosts struct {
	mu     sync.Mutex
	fleets map[workload.Key]*liveHost
}

type liveHost struct {
	wakeup clock.Wakeup
	// links are by the record of their process.
	links map[string]*link
}

// wake has a fleet's watcher look again, and starts one if there is none. change may be nil.
func (h *handlers) wake(from caller, fleetID string, change func(*liveHost)) {
	key := workload.Key{Account: from.account, ID: fleetID}
	h.live.mu.Lock()
	defer h.live.mu.Unlock()
	live := h.live.fleets[key]
	if live == nil {
		live = &liveHost{wakeup: clock.NewWakeup(), links: map[string]*link{}}
		h.live.fleets[key] = live
		h.config.Go((&watcher{h: h, from: from, key: key, wakeup: live.wakeup}).run)
	}
	if change != nil {
		change(live)
	}
	live.wakeup.Notify()
}

// attach makes a connection the link of its process, in the place of any other.
func (h *handlers) attach(who sdkCaller, conn *websocket.Conn) *link {
	l := &link{sdkCaller: who, conn: conn, linkState: linkState{heard: time.Now()}}
	var before *link
	h.wake(who.caller, who.fleetID, func(live *liveHost) {
		before, live.links[who.process.Record] = live.links[who.process.Record], l
	})
	// An SDK closes the old connection of a process itself. If we did, it would connect once more.
	if before != nil && !before.leadsTo(who.process) {
		_ = before.conn.CloseNow() // It may be closed already.
	}
	return l
}

func (h *handlers) detach(l *link) {
	l.update(func(s *linkState) { s.lost = time.Now() })
	h.live.notify(l.key())
}

// notify wakes a fleet's watcher, if it has one.
func (all *liveHosts) notify(key workload.Key) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if live := all.fleets[key]; live != nil {
		live.wakeup.Notify()
	}
}

func (all *liveHosts) links(key workload.Key) map[string]*link {
	all.mu.Lock()
	defer all.mu.Unlock()
	if live := all.fleets[key]; live != nil {
		return maps.Clone(live.links)
	}
	return nil
}

func (all *liveHosts) remove(l *link) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if links := all.fleets[l.key()].links; links[l.process.Record] == l {
		delete(links, l.process.Record)
	}
}

// retire drops a fleet that is gone, unless it still has a link or was woken meanwhile.
func (all *liveHosts) retire(key workload.Key) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if live := all.fleets[key]; len(live.links) > 0 || len(live.wakeup) > 0 {
		return false
	}
	delete(all.fleets, key)
	return true
}

package gamelift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// reconnectTime is the real time after which a process of an Anywhere fleet that lost its connection counts as gone.
	reconnectTime = 5 * time.Second
	// watchRetry is the real time between two tries, while the disk is full.
	watchRetry = time.Second
)

// reconcileSessions wakes the watchers of the fleets that have changed.
func (h *handlers) reconcileSessions(_ context.Context, changes api.Changes) (time.Duration, error) {
	for _, id := range changes.Statuses() {
		h.live.notify(workload.Key{Account: changes.Account, ID: id})
	}
	return 0, h.config.Store.View(changes.Account, func(tx *state.Tx) error {
		for _, id := range slices.Concat(api.Changed(tx, changes, fleets), api.Changed(tx, changes, anywhereFleets),
			api.Changed(tx, changes, processes), api.Changed(tx, changes, gameSessions)) {
			parts := strings.SplitN(id, "/", 3)
			h.wake(caller{store: h.config.Store, account: changes.Account, region: parts[0]}, parts[1], nil)
		}
		return nil
	})
}

// watcher is the goroutine that follows one fleet's processes: it holds them
// to their deadlines, ends the sessions of those that are gone, and sends them
// what is on disk for them. It waits on the clock, which Reconcile cannot.
type watcher struct {
	h      *handlers
	from   caller
	key    workload.Key
	wakeup clock.Wakeup

	// looked is set after its first round.
	looked bool
	// unlinked holds since when each process that has no link has been seen so, by its record.
	unlinked map[string]time.Time
	// unconnected holds when each run that has yet to call InitSDK must have.
	unconnected map[podRun]deadline
}

type podRun struct {
	pod string
	run int
}

// look is one of a watcher's rounds.
type look struct {
	*hostTx
	*alarm
	watcher *watcher
	links   map[string]*link
	// unlinked becomes the watcher's.
	unlinked map[string]time.Time
}

func (w *watcher) run(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		// The links are read first: a process is on disk before it has one.
		l := look{alarm: &alarm{timekeeper: w.h.time}, watcher: w, links: w.h.live.links(w.key), unlinked: map[string]time.Time{}}
		var left map[string]process
		err := w.h.changeHost(w.from, w.key.ID, func(t *hostTx) (err error) {
			l.hostTx = t
			left, err = l.settle()
			return err
		})
		if err == nil {
			err = w.deliver(ctx, l.links, left)
		}
		if err != nil && !failing {
			w.h.config.Log.Warn("a fleet's game sessions could not be brought up to date, and will be tried again", "fleet", w.key.ID, "error", err)
		}
		if failing = err != nil; failing {
			l.wakeAt(w.h.config.Clock.After(watchRetry))
		} else if l.gone && w.h.live.retire(w.key) {
			return
		}
		_ = w.h.config.Clock.Wait(ctx, l.next, w.wakeup) // The loop ends with ctx.
	}
}

// settle stores what is due, and returns the processes that are left, by their records.
func (l look) settle() (map[string]process, error) {
	if l.gone {
		return nil, l.dropHosted(l.prefix())
	}
	all, err := processes.Prefixed(l.tx, l.prefix())
	if err != nil {
		return nil, err
	}
	left := map[string]process{}
	for _, p := range all {
		if err := errors.Join(l.changeSession(p, l.expireReservations), l.follow(p)); err != nil {
			return nil, err
		}
		switch p, found, err := lookUp(l.tx, processes, p.Record); {
		case err != nil:
			return nil, err
		case found:
			left[p.Record] = p
		}
	}
	l.watcher.unlinked, l.watcher.looked = l.unlinked, true
	return left, l.awaitConnections(left)
}

// follow takes a process one step on, if one is due.
func (l look) follow(p process) error {
	compute, exists := l.fleet.computes[p.Compute]
	heard := l.stateOf(p)
	switch {
	case l.fleet.anywhere && (!exists || p.Stage == stageKilled), !l.fleet.anywhere && l.runIsOver(p) && l.isBlameless(p):
		p.Stage = stageKilled
		return l.forget(p)
	case l.fleet.anywhere && !heard.lost.IsZero() && l.passedReal(heard.lost.Add(reconnectTime)), !l.fleet.anywhere && l.runIsOver(p):
		return l.forget(p)
	case p.StandIn && p.Stage != stageKilled && p.isLeaving():
		return l.kill(p, "game session has ended")
	case l.passed(p.Due):
		return l.timeOut(p)
	case p.isLeaving():
	case !exists, l.pods[p.Pod].Phase == workload.PodStopping:
		return l.stop(p, exitTimeout)
	case p.StandIn && p.Session != "":
		return l.changeSession(p, func(s *gameSession) error { return l.activateSession(p, s) })
	case heard.unhealthy >= badHeartbeats:
		message := fmt.Sprintf("the game server called itself unhealthy %d times in a row, and is asked to end", badHeartbeats)
		return errors.Join(l.warn(p, "SERVER_PROCESS_TERMINATED_UNHEALTHY", message), l.stop(p, exitTimeout))
	case p.StandIn || l.fleet.anywhere || p.Stage == stageConnected:
		// A process of an Anywhere fleet may be silent at a breakpoint.
	case l.passedReal(heard.heard.Add(compute.silenceLimit())):
		return l.fail(p, "SERVER_PROCESS_TERMINATED_UNHEALTHY", fmt.Sprintf("sent no heartbeat for %v", compute.silenceLimit()))
	}
	return l.saveProcess(p) // This tells an engine that was killed before it had stored a report.
}

// isBlameless reports whether a process whose run is over did not crash: its pod was
// taken from under it, or it ended while bunnysim was stopping or not running.
func (l look) isBlameless(p process) bool {
	pod := l.pods[p.Pod]
	return !l.watcher.looked || pod.IP == "" || pod.Phase == workload.PodStopping
}

// stateOf returns the state of a process's link. One that has none is just connecting,
// or has to connect to a bunnysim that has restarted, for which an SDK takes its time.
func (l look) stateOf(p process) linkState {
	if link := l.links[p.Record]; link.leadsTo(p) {
		return link.state()
	}
	since := cmp.Or(l.watcher.unlinked[p.Record], time.Now())
	l.unlinked[p.Record] = since
	return linkState{heard: since, lost: since.Add(heartbeatInterval)}
}

func (l look) timeOut(p process) error {
	switch p.Stage {
	case stageConnected:
		return l.fail(p, "SERVER_PROCESS_PROCESS_READY_TIMEOUT", fmt.Sprintf("did not call ProcessReady within %v of InitSDK", readyTimeout))
	case stageStopping:
		return l.fail(p, "SERVER_PROCESS_FORCE_TERMINATED", "did not call ProcessEnding in time when it was asked to end")
	case stageEnding:
		return l.fail(p, "SERVER_PROCESS_PROCESS_EXIT_TIMEOUT", fmt.Sprintf("did not exit within %v of ProcessEnding", exitTimeout))
	}
	return l.fail(p, "GAME_SESSION_ACTIVATION_TIMEOUT", fmt.Sprintf("did not call ActivateGameSession within %v", activationTimeout))
}

// awaitConnections kills the runs that have not called InitSDK in time.
func (l look) awaitConnections(connected map[string]process) (err error) {
	waiting := map[podRun]deadline{}
	for _, pod := range l.pods {
		c, record := pod.Containers[gameContainer], l.prefix()+pod.ID
		if _, has := connected[record]; has || !c.Running || pod.Phase == workload.PodStopping || !l.h.awaitsSDK(l.fleet.computes[pod.Revision].group) {
			continue
		}
		run := podRun{pod.ID, c.Run}
		if waiting[run] = cmp.Or(l.watcher.unconnected[run], l.in(initTimeout)); l.passed(waiting[run]) {
			p := process{Record: record, Compute: pod.Revision, Pod: pod.ID, Run: c.Run}
			err = errors.Join(err, l.fail(p, "SERVER_PROCESS_SDK_INITIALIZATION_TIMEOUT",
				fmt.Sprintf("did not call InitSDK within %v (--lenient sdk runs an image that has no server SDK)", initTimeout)))
		}
	}
	l.watcher.unconnected = waiting
	return err
}

// deliver sends each process what it has yet to be told.
func (w *watcher) deliver(ctx context.Context, links map[string]*link, left map[string]process) (err error) {
	for record, l := range links {
		p, heard := left[record], l.state()
		switch known := l.leadsTo(p); {
		case !heard.lost.IsZero() && !known:
			w.h.live.remove(l)
		case !heard.lost.IsZero(), heard.dismissed:
		case !known, p.Stage == stageStopping:
			l.update(func(s *linkState) { s.dismissed = true })
			_ = l.send(ctx, terminateMessage{"TerminateProcess", cmp.Or(p.Due.Wall, time.Now().Add(exitTimeout).UnixMilli())}) // The next link is told again.
		case p.Session != "" && !p.Told:
			err = errors.Join(err, w.deliverSession(ctx, l, p))
		}
	}
	return err
}

func (w *watcher) deliverSession(ctx context.Context, l *link, p process) error {
	session, err := reading(func(s scope, id string) (gameSession, error) { return gameSessions.Get(s.tx, id) })(w.from, p.Session)
	if err != nil {
		return err
	}
	if sent := l.send(ctx, session.message()) == nil; !sent {
		return nil // The next link is told.
	}
	return w.h.changeHost(w.from, w.key.ID, func(t *hostTx) error {
		current, _, err := lookUp(t.tx, processes, p.Record)
		if err != nil || current.Session != p.Session {
			return err
		}
		current.Told = true
		return t.saveProcess(current)
	})
}

// dropHosted deletes the processes, sessions and players whose IDs start with a prefix.
func (s scope) dropHosted(prefix string) error {
	return errors.Join(s.dropPlayers(prefix), gameSessions.DeletePrefixed(s.tx, prefix), endedSessions.DeletePrefixed(s.tx, prefix),
		creations.DeletePrefixed(s.tx, prefix), processes.DeletePrefixed(s.tx, prefix))
}

func (s scope) dropPlayers(prefix string) (err error) {
	for _, id := range playerSessions.IDs(s.tx, prefix) {
		err = errors.Join(err, playerRecords.Delete(s.tx, id[strings.LastIndexByte(id, ' ')+1:]))
	}
	return errors.Join(err, playerSessions.DeletePrefixed(s.tx, prefix))
}

// resetSessions drops the fleets' events too. It leaves nothing to the watchers, as a snapshot may bring the same fleets back at once.
func (h *handlers) resetSessions(account string) error {
	return h.config.Store.Update(account, func(tx *state.Tx) error {
		return errors.Join(scope{tx: tx}.dropHosted(""), fleetEvents.DeletePrefixed(tx, ""))
	})
}

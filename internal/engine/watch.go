package engine

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/probes"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// lastWords is the real time that a run's log is given to arrive after its end.
	lastWords = 2 * time.Second
	// tailLines and tailLineLength bound the output that is quoted as the cause of an exit.
	tailLines      = 3
	tailLineLength = 200
)

// watch is the goroutines that attend one run: its probes, its log and its settling.
type watch struct {
	checks, logs sync.WaitGroup
	cancelChecks context.CancelFunc
	cancelLogs   context.CancelFunc
	adopted      time.Time
	tail         []string
}

// watch starts attending container i's run. adopted is zero for a run that has
// just begun. The worker's lock is held.
func (r *runner) watch(i int, adopted time.Time) {
	c, declared := r.pod.Containers[i], r.version.Template.Containers[i]
	w := &watch{adopted: adopted}
	r.watches[i] = w

	var checking, logging context.Context
	checking, w.cancelChecks = context.WithCancel(r.worker.engine.halt)
	logging, w.cancelLogs = context.WithCancel(r.worker.engine.halt)

	run, line := c.Run, workload.LogLine{Workload: r.key, Region: r.pod.Region, Pod: r.pod.ID, Container: c.Name, Run: c.Runs}
	w.logs.Go(func() { r.followLog(logging, w, run, line) })

	if wait := c.settleTime(declared.Probes, r.cfg.Settle); wait == 0 {
		c.settled = true
	} else if !c.settled {
		w.checks.Go(func() { r.settle(checking, c, run, wait) })
	}

	if declared.Probes != (workload.Probes{}) {
		target := probes.Target{
			Probes: declared.Probes,
			Host:   r.pod.ip,
			Start:  c.startedAt,
			From:   probes.Verdict{Started: c.Started, Ready: c.Ready},
			Dial: func(ctx context.Context, network string, port int) (net.Conn, error) {
				conn, err := r.cfg.Runtime.Dial(ctx, r.pod.ID, network, port)
				return conn, r.excuse(err)
			},
			Exec: func(ctx context.Context, args []string, output io.Writer) (int, error) {
				code, err := r.cfg.Runtime.Exec(ctx, run, runtime.Command{Args: args, Stdout: output, Stderr: output})
				return code, r.excuse(err)
			},
		}
		w.checks.Go(func() { r.probe(checking, c, target) })
	}
}

// excuse makes no verdict of a check whose pod or run is gone. The runner finds the real cause.
func (r *runner) excuse(err error) error {
	if !errors.Is(err, runtime.ErrNotFound) {
		return err
	}
	r.bell.ring()
	return errors.Join(workload.ErrRuntimeAway, err)
}

// unwatch stops attending container i. It waits up to patience for the end of
// the log, and returns the last lines.
func (r *runner) unwatch(i int, patience time.Duration) string {
	w := r.watches[i]
	if w == nil {
		return ""
	}
	r.watches[i] = nil
	w.stopChecks()
	timeout := time.AfterFunc(patience, w.cancelLogs)
	w.logs.Wait()
	timeout.Stop()
	w.cancelLogs()
	return strings.Join(w.tail, " | ")
}

func (w *watch) stopChecks() {
	w.cancelChecks()
	w.checks.Wait()
}

// settle marks a run as settled once it is seen to have outlasted wait. Having
// heard of no exit proves nothing: a busy runtime tells of one seconds late.
func (r *runner) settle(ctx context.Context, c *container, run string, wait time.Duration) {
	for ; sleep(ctx, wait); wait = retryGap {
		seen, err := r.cfg.Runtime.Pod(ctx, r.pod.ID)
		if now := seen.Containers[c.Name]; err == nil && seen.Running && now.ID == run && now.Running {
			r.worker.update(func() { c.settled = true })
			return
		}
		r.bell.ring()
	}
}

// probe runs a container's probes, and ends its run if they find it dead.
func (r *runner) probe(ctx context.Context, c *container, target probes.Target) {
	dead := false
	probes.Watch(ctx, r.cfg.Clock, target, func(result workload.ProbeResult, verdict probes.Verdict) {
		dead = verdict.Dead
		if r.noteResult(c, result, verdict) {
			r.worker.update(func() {
				if !c.Running {
					return
				}
				if c.judge(verdict); dead {
					c.unhealthy = describe(result)
				}
			})
			r.bell.ring() // another container may be waiting for this
		}
	})
	if dead {
		r.terminate(ctx, ctx, c)
		r.bell.ring()
	}
}

// noteResult records a result, and reports whether the verdict is news. Most are not, and need no plan.
func (r *runner) noteResult(c *container, result workload.ProbeResult, verdict probes.Verdict) bool {
	r.worker.mu.Lock()
	defer r.worker.mu.Unlock()
	c.note(result)
	if !result.Passed {
		r.emit(c, workload.Event{Warning: true, Reason: workload.ReasonProbeFailed, Message: describe(result), Topic: string(result.Role) + result.Cause})
	}
	r.worker.engine.changes.send(r.key)
	return verdict != probes.Verdict{Started: c.Started, Ready: c.Ready}
}

// followLog passes on a run's output until it ends. After a broken connection it skips what it has had.
func (r *runner) followLog(ctx context.Context, w *watch, run string, line workload.LogLine) {
	var latest time.Time
	for {
		had := latest
		err := r.cfg.Runtime.Logs(ctx, run, func(next runtime.LogLine) {
			if !had.IsZero() && !next.Time.After(had) {
				return
			}
			latest = next.Time
			line.Time, line.Stderr, line.Text = next.Time, next.Stderr, next.Text
			line.Replayed = next.Time.Before(w.adopted)
			r.cfg.Observer.Log(line)
			w.keep(next.Text)
		})
		r.bell.ring()
		if !errors.Is(err, workload.ErrRuntimeAway) || !sleep(ctx, retryGap) {
			return
		}
	}
}

func (w *watch) keep(text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if len(text) > tailLineLength {
		text = strings.ToValidUTF8(text[:tailLineLength], "") + "..."
	}
	w.tail = append(w.tail[max(0, len(w.tail)-tailLines+1):], text)
}

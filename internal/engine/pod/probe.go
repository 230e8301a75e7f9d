package pod

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/probes"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// probeTarget describes the run of container i, which is c, to its probes.
func (r *Runner) probeTarget(i int, c *plan.Container, adopted time.Time) probes.Target {
	runID, name := c.RunID, c.Name
	target := probes.Target{
		Probes: r.template().Containers[i].Probes,
		Host:   r.ip,
		Start:  c.StartedAt,
		From:   probes.Verdict{Started: c.Started, Ready: c.Ready},
		Dial: func(ctx context.Context, network string, port int) (net.Conn, error) {
			conn, err := runtime.Dial(ctx, r.cfg.Runtime, r.pod.ID, network, port)
			return conn, r.ignoreIfGone(err)
		},
		Exec: func(ctx context.Context, args []string, output io.Writer) (int, error) {
			code, err := r.cfg.Runtime.Exec(ctx, runID, runtime.Command{Args: args, Stdout: output, Stderr: output})
			return code, r.ignoreIfGone(err)
		},
		ReportOnly: r.developing,
		RealStart:  r.cfg.RealProcesses && r.cfg.Clock.Fast(),
	}
	if adopted.IsZero() {
		target.OnStarted = func(role workload.ProbeRole, tookOver, allowed time.Duration) {
			r.report(diagnose.SlowStart(name, role, tookOver, allowed))
		}
	}
	return target
}

// ignoreIfGone keeps a check from counting if its pod or run no longer exists. The runner finds the real cause.
func (r *Runner) ignoreIfGone(err error) error {
	if !errors.Is(err, runtime.ErrNotFound) {
		return err
	}
	r.Wake()
	return errors.Join(workload.ErrRuntimeAway, err)
}

// probe runs the probes of container i, and stops it if they find it dead.
func (r *Runner) probe(ctx context.Context, i int, target probes.Target) {
	dead, passed := false, map[workload.ProbeRole]bool{}
	probes.Watch(ctx, r.cfg.Clock, target, func(result workload.ProbeResult, verdict probes.Verdict) {
		dead = verdict.Dead
		passed[result.Role] = passed[result.Role] || result.Passed
		if !result.Passed {
			result.Cause = r.explainRefusal(ctx, result)
			r.emitFailure(i, result, passed[result.Role])
		}
		if !r.recordResult(i, result, verdict) {
			return
		}
		r.updateContainer(i, func(c *plan.Container) {
			if !c.Running {
				return
			}
			if c.Started, c.Ready = verdict.Started, verdict.Ready; dead {
				c.Unhealthy = result.Failure()
			}
		})
		r.Wake() // another container may be waiting for this
	})
	if dead {
		if r.inspectsSockets() && !passed[workload.Liveness] {
			r.checkSockets(ctx, true)
		}
		r.stopContainer(ctx, ctx, i, r.template().Grace)
		r.Wake()
	}
}

// explainRefusal adds where the pod does listen to the cause of a check that keeps being refused, unless a finding will say so.
func (r *Runner) explainRefusal(ctx context.Context, result workload.ProbeResult) string {
	const leastFailures = 3 // a healthy start is refused too
	if !r.cfg.RealProcesses || r.rules.Findings || result.Count < leastFailures || !strings.Contains(result.Cause, "connection refused on port") {
		return result.Cause
	}
	sockets, err := r.cfg.Runtime.Sockets(ctx, r.pod.ID)
	if err != nil {
		return result.Cause
	}
	return result.Cause + ": " + diagnose.Listening(sockets.Listening)
}

// recordResult keeps a result, and reports whether the verdict has changed. Most results need no plan.
func (r *Runner) recordResult(i int, result workload.ProbeResult, verdict probes.Verdict) (changed bool) {
	r.handle.Note(func(p *plan.Pod) {
		c := p.Containers[i]
		c.AddResult(result)
		changed = verdict != probes.Verdict{Started: c.Started, Ready: c.Ready}
	})
	return changed
}

// emitFailure tells of a failed check. Those of a healthy start, before the probe has ever passed, are no warning.
func (r *Runner) emitFailure(i int, result workload.ProbeResult, hasPassed bool) {
	// What follows the colon is quoted from the app, and may differ each time.
	kind, _, _ := strings.Cut(result.Cause, ": ")
	r.emit(i, workload.Event{
		Warning: hasPassed || result.Count >= result.Threshold,
		Reason:  workload.ReasonProbeFailed, Message: result.Failure(), Topic: string(result.Role) + kind,
	})
}

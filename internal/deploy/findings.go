package deploy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// portWait is how long an active app's endpoints get to open their ports. The
	// engine needs a few seconds to say which port a container listens on instead.
	portWait = 6 * time.Second
	portPoll = 200 * time.Millisecond
	// strictPortWait is how long a strict command waits on a finding about a port. A slow start withdraws it.
	strictPortWait = 20 * time.Second
)

// AboutPort reports whether a finding says that a port cannot be reached.
func AboutPort(f workload.Finding) bool {
	return f.Code == workload.FindingNothingListening || f.Code == workload.FindingLoopbackOnly
}

// showFinding shows each finding once, whether it comes as an event or with the app.
func (r *Rollout) showFinding(f workload.Finding) {
	if !r.Quiet && !slices.Contains(r.Ignore, f.Code) && !r.shown[f] {
		r.shown[f] = true
		r.Progress.Finding(f)
	}
}

// showFindings shows those that no event of this rollout has told of.
func (r *Rollout) showFindings() {
	told := map[workload.FindingCode]bool{}
	for f := range r.shown {
		told[f.Code] = true
	}
	for _, f := range r.App.Findings {
		if !told[f.Code] {
			r.showFinding(f)
		}
	}
}

// closedPort gives a strict command the finding on which it has waited long enough.
func (r *Rollout) closedPort() string {
	findings := r.Counted(r.App.Findings)
	i := slices.IndexFunc(findings, AboutPort)
	switch {
	case i < 0 || !r.Strict:
		r.portClosed = time.Time{}
	case r.portClosed.IsZero():
		r.portClosed = time.Now()
	case time.Since(r.portClosed) > strictPortWait:
		return fmt.Sprintf("container %s cannot be reached (%s)", findings[i].Container, findings[i].Code)
	}
	return ""
}

// awaitPorts gives the ports of an active app's endpoints a moment to open, or
// the engine to say why they do not: no probe need have asked them.
func (r *Rollout) awaitPorts(ctx context.Context) error {
	info, err := r.Sim.Info(ctx)
	if err != nil || info.Simulated {
		return err
	}
	deadline := time.Now().Add(portWait)
	for _, port := range unprobedPorts(r.App) {
		for !r.isOpen(ctx, port) && time.Now().Before(deadline) {
			if r.App, err = r.Sim.Describe(ctx, r.App.ID, false); err != nil || slices.ContainsFunc(r.App.Findings, AboutPort) {
				return err
			}
			r.Progress.Status("waiting for port %d to open", port)
			time.Sleep(portPoll)
		}
	}
	return nil
}

func (r *Rollout) isOpen(ctx context.Context, port int) bool {
	conn, err := r.Sim.PortForward(ctx, r.App.ID, "", port)
	return err == nil && conn.Close() == nil
}

// unprobedPorts returns the TCP ports that routes lead to, but for those that a passed probe has reached.
func unprobedPorts(app control.App) (ports []int) {
	if app.Ready == 0 {
		return nil
	}
	for _, route := range app.Routes {
		for _, target := range route.Targets {
			if target.Workload == app.ID && (len(route.Hosts) > 0 || slices.Contains(route.Networks, "tcp")) {
				ports = append(ports, target.Port)
			}
		}
	}
	for _, revision := range app.Spec.Revisions {
		for _, c := range revision.Template.Containers {
			ports = slices.DeleteFunc(ports, func(port int) bool { return asks(c.Probes.Startup, port) || asks(c.Probes.Readiness, port) })
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func asks(p *workload.Probe, port int) bool {
	return p != nil && (p.HTTP != nil && p.HTTP.Port == port || p.TCP != nil && p.TCP.Port == port || p.GRPC != nil && p.GRPC.Port == port)
}

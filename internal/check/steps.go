package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	pollEvery = 100 * time.Millisecond
	// firstLook is how long a container must run until the engine has looked at the files that it wrote.
	firstLook = 2500 * time.Millisecond
	// removeTimeout allows for the longest grace period.
	removeTimeout = 6 * time.Minute
)

// configure only reads: the server examined the configuration when it was written.
func (r *rehearsal) configure(ctx context.Context) (result, error) {
	err := r.refresh(ctx)
	var containers int
	for _, revision := range r.app.Spec.Revisions {
		containers = len(revision.Template.Containers)
	}
	parts := []string{display.Count(containers, "container"), display.Count(len(r.app.Routes), "endpoint")}
	if n := len(r.app.Spec.Volumes); n > 0 {
		parts = append(parts, display.Count(n, "volume"))
	}
	return passed("%s", strings.Join(parts, ", ")), err
}

func (r *rehearsal) start(ctx context.Context, rollout *deploy.Rollout) (result, error) {
	began := time.Now()
	failure, err := rollout.Wait(ctx)
	if failure != "" {
		return r.failed(ctx, rollout, failure), err
	}
	r.ready = time.Now()
	return passed("%s ready after %v", display.Count(rollout.App.Ready, "pod"), since(began)), err
}

// awaitRunning is start for an app that someone else deployed, perhaps a moment ago.
func (r *rehearsal) awaitRunning(ctx context.Context) (result, error) {
	rollout := r.deployer.Follow(r.app.ID)
	failure, err := rollout.Wait(ctx)
	if failure != "" {
		return r.failed(ctx, rollout, failure), err
	}
	return passed("%s ready", display.Count(rollout.App.Ready, "pod")), err
}

func (r *rehearsal) failed(ctx context.Context, rollout *deploy.Rollout, failure string) result {
	r.report.Log = rollout.LastLines(ctx)
	return fatal(failure)
}

func (r *rehearsal) askAndRollOut(ctx context.Context) (result, error) {
	if r.Yes {
		return r.rollOut(ctx)
	}
	if !session.Interactive() {
		return skipped("it replaces the app's pods: add --yes to allow that"), nil
	}
	if agreed, err := r.deployer.Confirm(ctx, "Replace the pods of %s, under traffic?", r.app.Name); !agreed {
		return skipped("you declined"), err
	}
	return r.rollOut(ctx)
}

// rollOut replaces the pods under traffic, and waits until the old ones are gone.
func (r *rehearsal) rollOut(ctx context.Context) (result, error) {
	if !r.info.Simulated {
		time.Sleep(firstLook - min(time.Since(r.ready), firstLook))
	}
	visitors := r.newBrowser(ctx)
	defer visitors.close()
	finishTraffic := visitors.startTraffic(ctx, r.answered)
	defer finishTraffic()
	began := time.Now()
	rollout, err := r.deployer.Start(ctx, r.app.ID, r.sim.Restart)
	if err != nil {
		return result{}, err
	}
	if failure, err := rollout.Wait(ctx); failure != "" || err != nil {
		return r.failed(ctx, rollout, failure), err
	}
	if err := r.awaitServing(ctx, visitors); err != nil {
		return result{}, err
	}
	sent := finishTraffic()
	gone, err := r.await(ctx, r.Timeout, "waiting for the old pods to stop", func() bool {
		return !slices.ContainsFunc(r.app.Status.Pods, func(pod workload.PodStatus) bool { return pod.Phase == workload.PodStopping })
	})
	switch {
	case err != nil || !gone:
		return fatal(fmt.Sprintf("the old pods have not stopped after %v (--timeout)", r.Timeout)), err
	case sent.requests == 0:
		return passed("replaced the pods in %v, with no traffic", since(began)), nil
	case sent.failures == 0:
		return passed("replaced the pods in %v, and all %d requests were answered", since(began), sent.requests), nil
	}
	return r.lostRequests(sent), nil
}

// lostRequests accounts for failures that the server's own findings may not cover, such as a new pod's refusals.
func (r *rehearsal) lostRequests(sent tally) result {
	lost := result{outcome: display.Warned, detail: fmt.Sprintf("%d of %d requests failed", sent.failures, sent.requests)}
	if slices.ContainsFunc(r.app.Spec.Volumes, func(v workload.Volume) bool { return v.Scope == workload.PerPod }) {
		lost.detail += fmt.Sprintf(", in an outage of %v while a volume changed pods", sent.outage())
		return lost
	}
	r.report.observe(r.Counted([]workload.Finding{{
		Code: workload.FindingRequestsDropped, Severity: workload.FindingRequestsDropped.Severity(),
		Message: fmt.Sprintf("%d of %d requests failed in a rollout, within %v. The first: %s.", sent.failures, sent.requests, sent.outage(), sent.cause),
		Fix:     "Give the container a readiness probe, so that a new pod gets no request before it can answer. On SIGTERM, finish the requests in flight and then exit.",
	}}))
	return lost
}

func (r *rehearsal) stop(ctx context.Context) (result, error) {
	if slices.ContainsFunc(r.app.Findings, func(f workload.Finding) bool { return f.Code == workload.FindingSigtermIgnored }) {
		return skipped("it would only wait for the grace period again"), nil
	}
	// A container without probes is ready at once, so its crash may come only now.
	for _, pod := range r.app.Status.Pods {
		for _, c := range pod.Containers {
			if !c.Running && c.Phase != workload.ContainerFinished {
				rollout := r.deployer.Follow(r.app.ID)
				rollout.App = r.app
				return r.failed(ctx, rollout, fmt.Sprintf("container %s has stopped by itself: %s", c.Name, c.Message)), nil
			}
		}
	}
	began := time.Now()
	if err := r.sim.Undeploy(ctx, r.app.ID); err != nil {
		return result{}, err
	}
	gone, err := r.await(ctx, r.Timeout, "waiting for the pods to stop", func() bool { return len(r.app.Status.Pods) == 0 })
	if !gone {
		return fatal(fmt.Sprintf("the pods have not stopped after %v (--timeout)", r.Timeout)), err
	}
	return passed("the pods were gone after %v", since(began)), err
}

// remove deletes the app and its pull zones, also after an interrupt. Its pods get no grace period.
func (r *rehearsal) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	stored, err := r.sim.App(ctx, r.app.ID)
	if err != nil {
		return fmt.Errorf("remove the app %s: %w", r.app.ID, err)
	}
	if app, err := r.sim.Describe(ctx, r.app.ID, false); err == nil {
		for _, pod := range app.Status.Pods {
			_ = r.sim.KillPod(ctx, app.ID, pod.ID) // it may be stopping already
		}
	}
	if err = r.sim.DeleteApp(ctx, r.app.ID); err == nil {
		_, err = r.sim.Wait(ctx, r.app.ID, control.Gone, removeTimeout)
	}
	for _, c := range stored.Containers {
		for _, endpoint := range c.Endpoints {
			if endpoint.Type == mc.EndpointCDN {
				err = cmp.Or(err, r.sim.DeletePullZone(ctx, endpoint.PullZoneID))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("remove the app %s: %w", r.app.ID, err)
	}
	return nil
}

func since(start time.Time) time.Duration { return time.Since(start).Round(100 * time.Millisecond) }

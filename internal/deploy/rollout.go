package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// spinEvery is how often the status line is redrawn.
const spinEvery = 100 * time.Millisecond

// Rollout follows one change of an app.
type Rollout struct {
	Deployer
	// App is the latest state that Wait has seen. Before that it has only its ID.
	App control.App

	started time.Time
	// seen is the Seq of the last event that was shown.
	seen uint64
	// warnings holds each container's latest warning. A status alone may be left from before the command.
	warnings map[podContainer]workload.Reason
	shown    map[workload.Finding]bool
	// portClosed is since when a finding has said that a port cannot be reached.
	portClosed time.Time
}

type podContainer struct{ pod, container string }

// Start makes a change to an app, and returns the rollout that it causes.
func (d Deployer) Start(ctx context.Context, id string, change func(ctx context.Context, id string) error) (*Rollout, error) {
	events, err := d.Sim.Events(ctx, client.Filter{App: id, Last: 1})
	if err != nil {
		return nil, err
	}
	var seen uint64
	if len(events) > 0 {
		seen = events[0].Seq
	}
	if err := change(ctx, id); err != nil {
		return nil, err
	}
	rollout := d.Follow(id)
	rollout.seen = seen
	return rollout, nil
}

// Follow returns the rollout that an app is in, with all its stored events.
func (d Deployer) Follow(id string) *Rollout {
	r := &Rollout{Deployer: d, started: time.Now(), warnings: map[podContainer]workload.Reason{}, shown: map[workload.Finding]bool{}}
	r.App.ID = id
	return r
}

// Show waits, and prints the outcome: the app's addresses, or why it did not come up.
func (r *Rollout) Show(ctx context.Context) error {
	failure, err := r.Wait(ctx)
	switch {
	case ctx.Err() != nil:
		r.Progress.Say("No longer waiting. The rollout goes on: `bunnysim ps` shows it.")
		return session.Interrupted
	case err != nil:
		return err
	}
	r.showFindings()
	if failure == "" {
		r.Progress.Done("%s is active: %d/%d pods ready after %v", r.App.Name, r.App.Ready, r.App.Desired, time.Since(r.started).Round(spinEvery))
	} else {
		r.explain(ctx, failure)
	}
	if r.JSON {
		err = r.Out.JSON(struct {
			control.Summary
			Findings []workload.Finding `json:"findings,omitempty"`
		}{r.App.Summary, r.Counted(r.App.Findings)}, true)
	} else if failure == "" {
		r.Out.Addresses(r.App.Summary)
		if r.App.StableURL != "" { // not on Out, which scripts take for the URL
			r.Progress.Say("Also at %s, which stays the same.", r.App.StableURL)
		}
	}
	if failure != "" {
		return session.Failed
	}
	return cmp.Or(err, r.Refuse(r.App.Findings))
}

// Wait shows the rollout's events until the app is active, or returns why more waiting would not help.
func (r *Rollout) Wait(ctx context.Context) (failure string, err error) {
	if failure, err = r.follow(ctx); failure == "" && err == nil {
		err = r.awaitPorts(ctx)
	}
	r.Progress.ClearStatus()
	if errors.Is(err, io.EOF) {
		return "", errors.New("the app was deleted meanwhile")
	}
	if err != nil {
		return "", err
	}
	// Events come on a stream of their own, which may be behind.
	late, err := r.Sim.Events(ctx, client.Filter{App: r.App.ID, After: r.seen})
	for _, event := range late {
		r.note(event)
	}
	if err != nil {
		return "", err
	}
	latest, err := r.Sim.Describe(ctx, r.App.ID, false)
	r.App.Findings = latest.Findings
	return failure, err
}

func (r *Rollout) follow(ctx context.Context) (failure string, err error) {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	eventStream, err := r.Sim.FollowEvents(ctx, client.Filter{App: r.App.ID, After: r.seen})
	if err != nil {
		return "", err
	}
	events := receive(ctx, cancel, &readers, eventStream)
	watch, err := r.Sim.Watch(ctx, r.App.ID)
	if err != nil {
		return "", err
	}
	states := receive(ctx, cancel, &readers, watch)

	for spin := time.Tick(spinEvery); ; {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case event := <-events:
			r.note(event)
		case state := <-states:
			if len(state.Items) > 0 {
				r.App = state.Items[0]
			}
		case <-spin:
		}
		if r.App.Phase == "" {
			continue
		}
		if r.App.Phase == workload.Active {
			return "", nil
		}
		if failure := r.failure(ctx); failure != "" {
			return failure, nil
		}
		waited := time.Since(r.started)
		if r.Timeout != 0 && waited > r.Timeout {
			return fmt.Sprintf("it is still not ready after %v (--timeout): %s", r.Timeout, r.App.Message), nil
		}
		r.Progress.Status("%v  %d/%d pods ready  %s", waited.Truncate(time.Second), r.App.Ready, r.App.Desired, r.App.Message)
	}
}

// receive passes on a stream's items, and ends ctx with the stream's error.
func receive[T any](ctx context.Context, end context.CancelCauseFunc, owner *sync.WaitGroup, stream *client.Stream[T]) <-chan T {
	items := make(chan T)
	owner.Go(func() {
		defer stream.Close()
		for {
			item, err := stream.Next()
			if err != nil {
				end(err)
				return
			}
			select {
			case items <- item:
			case <-ctx.Done():
				return
			}
		}
	})
	return items
}

func (r *Rollout) note(event telemetry.Event) {
	r.seen = max(r.seen, event.Seq)
	if event.Warning {
		r.warnings[podContainer{event.Pod, event.Container}] = event.Reason
	}
	switch {
	case r.Quiet:
	case event.Reason == workload.ReasonFinding && event.Finding != nil:
		r.showFinding(*event.Finding)
	default:
		r.Progress.Event(event)
	}
}

package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Watch renews the instance's claim, follows the daemon's events, and meanwhile sweeps tasks.
func (r *Runtime) Watch(ctx context.Context, notify func(runtime.Change)) error {
	// The daemon answers before it subscribes. Asking for all events since now,
	// by its own clock, closes that gap.
	options := events.ListOptions{Filters: eventFilter()}
	err := r.ask(ctx, func(ctx context.Context, d *daemon) error {
		fresh, err := describe(ctx, d.Client)
		if err != nil {
			return asAway(err)
		}
		r.daemon.Store(fresh)
		if now, err := time.Parse(time.RFC3339Nano, fresh.info.SystemTime); err == nil {
			options.Since = now.Format(time.RFC3339Nano)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.config.StateFile != "" {
		if err := r.claim(ctx); errors.Is(err, workload.ErrRuntimeAway) {
			return err
		} else if err != nil {
			r.config.Log.Warn("this instance could not leave its claim on the engine, which `bunnysim prune` goes by", "error", err)
		}
	}
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	sweeping, stop := context.WithCancel(ctx)
	defer stop()
	sweeper.Go(func() { r.sweepTasks(sweeping) })
	return r.follow(ctx, func(ctx context.Context, d *daemon, opened func()) error {
		subscribed := sync.OnceFunc(func() {
			opened()
			notify(runtime.Change{})
		})
		if d.podman { // It does not answer until it has an event.
			subscribed()
		}
		messages, failed := d.Events(ctx, options)
		subscribed()
		for {
			select {
			case err := <-failed:
				return asAway(fmt.Errorf("the stream of Docker's events ended: %w", err))
			case message := <-messages:
				r.report(message, notify)
			}
		}
	})
}

// eventFilter cannot ask for our label, which would hide the events of images.
func eventFilter() filters.Args {
	filter := filters.NewArgs(filters.Arg("type", "container"), filters.Arg("type", "image"))
	dockers, podmans := []string{"die", "destroy", "tag", "load", "pull", "import"}, []string{"died", "remove", "loadfromarchive"}
	for _, action := range slices.Concat(dockers, podmans) {
		filter.Add("event", action)
	}
	return filter
}

func (r *Runtime) report(message events.Message, notify func(runtime.Change)) {
	labels := message.Actor.Attributes
	switch pod := labels[LabelPod]; {
	case message.Type == events.ImageEventType:
		notify(runtime.Change{Images: true})
	case pod != "" && labels[LabelInstance] == r.config.Instance:
		r.bridge.Remove(pod, message.Actor.ID)
		notify(runtime.Change{Pod: pod})
	}
}

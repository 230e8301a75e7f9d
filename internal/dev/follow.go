package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/compose"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// beside starts work with screens of its own, since a screen is for one goroutine. Its error ends the command.
func (l *loop) beside(work func(session.Session) error) {
	out, progress := *l.Out, *l.Progress
	s := session.Session{Sim: l.Sim, Out: &out, Progress: &progress}
	l.others.Go(func() error { return work(s) })
}

// follow shows the app's logs, events and state from a time on.
func (l *loop) follow(ctx context.Context, since time.Time, images builds) error {
	app, err := l.Sim.Describe(ctx, l.id, false)
	if err != nil {
		return err
	}
	feed := inspect.FeedOptions{Tail: -1, Follow: true, Since: inspect.Since{Time: since}}
	l.beside(func(s session.Session) error { return inspect.Logs(ctx, s, app, feed, display.LogFormat{}) })
	l.beside(func(s session.Session) error {
		s.Out = s.Progress
		return inspect.Events(ctx, s, &app, feed)
	})
	l.beside(func(s session.Session) error { return showState(ctx, s, app.ID, images) })
	return nil
}

// showState says each time that the app has become ready, and then removes the builds that it has left behind.
func showState(ctx context.Context, s session.Session, id string, images builds) error {
	watch, err := s.Sim.Watch(ctx, id)
	if err != nil {
		return err
	}
	defer watch.Close()
	for active, shown := false, ""; ; {
		state, err := watch.Next()
		if errors.Is(err, io.EOF) || err == nil && len(state.Items) == 0 {
			// A server that dev has started must outlast the removal of the volumes.
			_, _ = s.Sim.Wait(ctx, id, control.Gone, stopTimeout)
			return errors.New("the app was deleted, so there is nothing to keep in step")
		} else if err != nil {
			return err
		}
		app, was := state.Items[0], active
		images.add(app.Spec)
		if active = app.Phase == workload.Active; !active {
			continue
		}
		if !was {
			// Until now the old container may have filled the cache again.
			_, _ = s.Sim.PurgeZones(ctx, id)
			s.Progress.Done("%s is ready", app.Name)
		}
		if addresses := fmt.Sprint(app.URLs, app.Ports); addresses != shown {
			s.Out.Addresses(app.Summary)
			if shown = addresses; app.StableURL != "" {
				s.Out.Say("  %s", app.StableURL)
			}
		}
		images.removeUnused(ctx, app.Spec)
	}
}

func showNotices(s session.Session, notices *client.Stream[control.DevNotice]) error {
	defer notices.Close()
	for {
		notice, err := notices.Next()
		if err != nil {
			return err
		}
		s.Progress.Note("Files were not put back: %s", notice.Message)
	}
}

// forward opens the ports that Compose would, on loopback. A port that is taken stops nothing.
func (l *loop) forward(ctx context.Context, ports []compose.Port) {
	app := control.App{Summary: control.Summary{ID: l.id, Name: l.name}}
	for _, port := range ports {
		if l.forwarded[port] {
			continue
		}
		l.forwarded[port] = true
		l.beside(func(s session.Session) error {
			if err := inspect.PortForward(ctx, s, app, "", []string{fmt.Sprintf("%d:%d", port.Host, port.Container)}); err != nil {
				s.Progress.Note("Port %d is not forwarded: %v", port.Host, cmp.Or(errors.Unwrap(err), err))
			}
			return nil
		})
	}
}

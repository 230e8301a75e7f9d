package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// FeedOptions select from logs or events.
type FeedOptions struct {
	client.Filter
	// Tail keeps only the last so many stored items. A negative number keeps all.
	Tail         int
	Since        Since
	Follow, JSON bool
}

// Logs prints what an app's containers wrote.
func Logs(ctx context.Context, s session.Session, app control.App, o FeedOptions, format display.LogFormat) error {
	if o.Previous && o.Follow {
		return errors.New("--previous cannot go with --follow: a run that has ended writes no more")
	}
	if err := o.narrow(app); err != nil {
		return err
	}
	for _, name := range containerNames(app) {
		format.ContainerWidth = max(format.ContainerWidth, utf8.RuneCountInString(name))
	}
	return feed[telemetry.Line]{
		stored: s.Sim.Logs,
		follow: s.Sim.FollowLogs,
		origin: func(line telemetry.Line) origin { return origin{line.Pod, line.Seq, line.Time} },
		show:   func(line telemetry.Line) { s.Out.Log(line, format) },
		none:   "No log lines.",
	}.print(ctx, s, o)
}

// Events prints what happened to an app or, if that is nil, to all.
func Events(ctx context.Context, s session.Session, app *control.App, o FeedOptions) error {
	show := s.Out.NamedEvent
	if app != nil {
		if err := o.narrow(*app); err != nil {
			return err
		}
		show = s.Out.Event
	}
	return feed[telemetry.Event]{
		stored: s.Sim.Events,
		follow: s.Sim.FollowEvents,
		origin: func(e telemetry.Event) origin { return origin{e.Pod, e.Seq, e.Time} },
		show:   show,
		none:   "No events.",
	}.print(ctx, s, o)
}

// narrow keeps to one app, and refuses a container that it does not have.
func (o *FeedOptions) narrow(app control.App) error {
	o.App = app.ID
	if names := containerNames(app); o.Container != "" && !slices.Contains(names, o.Container) {
		return fmt.Errorf("%s has no container %q; it has %s", app.Name, o.Container, strings.Join(names, ", "))
	}
	return nil
}

func containerNames(app control.App) (names []string) {
	for _, revision := range app.Spec.Revisions {
		for _, c := range revision.Template.Containers {
			names = append(names, c.Name)
		}
	}
	for _, pod := range app.Status.Pods {
		for _, c := range pod.Containers {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// feed is the server's logs or events.
type feed[T any] struct {
	stored func(context.Context, client.Filter) ([]T, error)
	follow func(context.Context, client.Filter) (*client.Stream[T], error)
	origin func(T) origin
	show   func(T)
	// none is said if nothing is stored.
	none string
}

type origin struct {
	pod  string
	seq  uint64
	time time.Time
}

// print picks pods by prefix itself, which also finds those that are gone.
func (f feed[T]) print(ctx context.Context, s session.Session, o FeedOptions) error {
	filter := o.Filter
	filter.Pod = ""
	unwanted := func(item T) bool {
		from := f.origin(item)
		return !strings.HasPrefix(from.pod, o.Pod) || from.time.Before(o.Since.Time)
	}
	show := func(item T) error {
		if o.JSON {
			return s.Out.JSON(item, false)
		}
		f.show(item)
		return nil
	}
	items, err := f.stored(ctx, filter)
	if err != nil {
		return err
	}
	for _, item := range items {
		filter.After = max(filter.After, f.origin(item).seq) // a repeated event keeps its place, and gets a new Seq
	}
	if items = slices.DeleteFunc(items, unwanted); len(items) == 0 && !o.Follow && !o.JSON {
		s.Progress.Say("%s", f.none)
	}
	if o.Tail >= 0 {
		items = items[max(len(items)-o.Tail, 0):]
	}
	for _, item := range items {
		if err := show(item); err != nil {
			return err
		}
	}
	if !o.Follow {
		return nil
	}
	stream, err := f.follow(ctx, filter)
	if err != nil {
		return err
	}
	defer stream.Close()
	return each(stream, s, func(item T) error {
		if unwanted(item) {
			return nil
		}
		return show(item)
	})
}

// each reads a stream until its app is deleted, or the user has seen enough.
func each[T any](stream *client.Stream[T], s session.Session, show func(T) error) error {
	for gaps := 0; ; gaps = stream.Gaps {
		item, err := stream.Next()
		if stream.Gaps > gaps {
			s.Progress.Note("Some are missing here: they came faster than they were read.")
		}
		if err == nil {
			err = show(item)
		}
		switch {
		case errors.Is(err, io.EOF):
			s.Progress.Say("The app was deleted.")
			return nil
		case errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return err
		}
	}
}

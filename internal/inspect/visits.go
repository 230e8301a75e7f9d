package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

// visitsPoll is how often new visits are asked for.
const visitsPoll = 250 * time.Millisecond

// VisitOptions say which visits are shown, and how.
type VisitOptions struct {
	// Tail keeps only the last so many stored visits. A negative number keeps all.
	Tail                  int
	Follow, Headers, JSON bool
}

// Visits prints what pull zones did with their latest requests. name is that of a zone or an app, or "" for all.
func Visits(ctx context.Context, s session.Session, name string, o VisitOptions) error {
	zone, visits, err := withZone(ctx, s, name, func(zone string) ([]cdn.Visit, error) { return s.Sim.ZoneVisits(ctx, zone, 0) })
	if err != nil {
		return err
	}
	if len(visits) == 0 && !o.Follow && !o.JSON {
		s.Progress.Say("No visits yet.")
	}
	var last int64
	if len(visits) > 0 {
		last = visits[len(visits)-1].Number
	}
	if o.Tail >= 0 {
		visits = visits[max(len(visits)-o.Tail, 0):]
	}
	for {
		if err := showVisits(s.Out, visits, o); err != nil || !o.Follow {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(visitsPoll):
		}
		if visits, err = s.Sim.ZoneVisits(ctx, zone, last); err != nil {
			return err
		}
		if len(visits) == cdn.MaxVisits {
			s.Progress.Note("Some may be missing here: they came faster than they were read.")
		}
		if len(visits) > 0 {
			last = visits[len(visits)-1].Number
		}
	}
}

func showVisits(out *display.Screen, visits []cdn.Visit, o VisitOptions) error {
	for _, visit := range visits {
		if !o.JSON {
			out.Visit(visit, o.Headers)
		} else if err := out.JSON(visit, false); err != nil {
			return err
		}
	}
	return nil
}

// Purge empties the cache of a zone, of an app's zones, or for "" of all.
func Purge(ctx context.Context, s session.Session, name string) error {
	_, purged, err := withZone(ctx, s, name, func(zone string) (int, error) { return s.Sim.PurgeZones(ctx, zone) })
	if err == nil {
		s.Progress.Say("Purged %s.", display.Count(purged, "cached answer"))
	}
	return err
}

// withZone makes a call with a name and, if no zone has that, with the ID of the app that has it.
func withZone[T any](ctx context.Context, s session.Session, name string, call func(zone string) (T, error)) (zone string, result T, err error) {
	if result, err = call(name); !client.IsNotFound(err) {
		return name, result, err
	}
	app, err := s.App(ctx, []string{name})
	if err != nil {
		return "", result, fmt.Errorf("there is no pull zone %q, and %w", name, err)
	}
	if result, err = call(app.ID); client.IsNotFound(err) {
		err = fmt.Errorf("%s has no CDN endpoint, and so no pull zone", app.Name)
	}
	return app.ID, result, err
}

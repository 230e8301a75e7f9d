// Package inspect looks into running apps: their pods, logs and events, a
// command in a container, and a connection to a port.
package inspect

import (
	"context"
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/api/gamelift"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const recentEvents = 12

// Apps lists the apps of all vendors.
func Apps(ctx context.Context, s session.Session, asJSON bool) error {
	switch apps, err := s.Sim.Apps(ctx); {
	case err != nil:
		return err
	case asJSON:
		return s.Out.JSON(apps, true)
	case len(apps) == 0:
		s.Progress.Say("No apps yet. `bunnysim up` creates one from an app file.")
	default:
		s.Out.Apps(apps)
	}
	return nil
}

// Pods lists an app's pods.
func Pods(s session.Session, app control.App, asJSON bool) error {
	switch {
	case asJSON:
		return s.Out.JSON(append([]workload.PodStatus{}, app.Status.Pods...), true)
	case len(app.Status.Pods) == 0:
		s.Progress.Say("%s is %s, and has no pods.", app.Name, app.Phase)
	default:
		s.Out.Pods(app.Status.Pods)
	}
	return nil
}

// Describe shows an app in full, with its recent events.
func Describe(ctx context.Context, s session.Session, app control.App, secrets, asJSON bool) (err error) {
	if secrets {
		if app, err = s.Sim.Describe(ctx, app.ID, true); err != nil {
			return err
		}
	}
	events, err := s.Sim.Events(ctx, client.Filter{App: app.ID, Last: recentEvents})
	if err != nil {
		return err
	}
	var fleet *gamelift.FleetSummary
	if app.Kind == gamelift.Kind {
		if fleet, err = s.Sim.Fleet(ctx, app.ID); err != nil {
			return err
		}
	}
	if asJSON {
		return s.Out.JSON(struct {
			control.App
			Events []telemetry.Event      `json:"events"`
			Fleet  *gamelift.FleetSummary `json:"fleet,omitzero"`
		}{app, events, fleet}, true)
	}
	if s.Out.Describe(app, events); fleet != nil {
		s.Out.Fleet(*fleet)
	}
	return nil
}

// Wait returns once the app that args name, or else the current folder's, has a status.
func Wait(ctx context.Context, s session.Session, args []string, status workload.Phase, timeout time.Duration) error {
	app, err := s.App(ctx, args)
	if _, missing := errors.AsType[session.NoAppError](err); missing && status == control.Gone {
		if len(args) == 0 {
			return nil
		}
		app.ID, err = args[0], nil // its pods may still be stopping
	}
	if len(args) > 0 && status != control.Gone {
		app.ID = args[0] // so that a refusal calls the app what the user does
	}
	if err == nil {
		_, err = s.Sim.Wait(ctx, app.ID, status, timeout)
	}
	return err
}

// Faults lists the account's faults of requests.
func Faults(ctx context.Context, s session.Session, asJSON bool) error {
	switch faults, err := s.Sim.Faults(ctx); {
	case err != nil:
		return err
	case asJSON:
		return s.Out.JSON(faults, true)
	case len(faults) == 0:
		s.Progress.Say("No faults. `bunnysim fault add` makes one.")
	default:
		s.Out.Faults(faults)
	}
	return nil
}

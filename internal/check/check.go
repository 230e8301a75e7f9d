// Package check rehearses an app, and reports what would break in production.
//
// The server raises nearly all findings by itself, from what happens to an app.
// A check makes those things happen: it starts the app, visits it, rolls it out
// under traffic and stops it. Each of these is a step of the Report.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

// healthTries allows for a busy Docker engine, which may miss the short time-out of a health check.
const healthTries = 15

// Options are the flags of `bunnysim check`.
type Options struct {
	deploy.Options
	// Paths are visited besides /.
	Paths []string
	// Yes rolls out a running app without asking.
	Yes bool
	// JUnit names a file for the report.
	JUnit string
}

// Validate refuses a path that is not one, before anything is started.
func (o Options) Validate() error {
	for _, path := range o.Paths {
		if _, err := url.ParseRequestURI(path); err != nil || !strings.HasPrefix(path, "/") {
			return fmt.Errorf("--path must start with / and be part of a URL, as /login or /search?q=a are, not %q", path)
		}
	}
	return nil
}

// rehearsal is one check at work.
type rehearsal struct {
	Options
	deployer deploy.Deployer
	sim      *client.Client
	// screen shows the report as it grows.
	screen *display.Screen
	info   control.Info

	// app is the latest state that a step has read.
	app control.App
	// answered holds the URLs that were visited without failure.
	answered []string
	// ready is when the start ended.
	ready  time.Time
	report Report
}

func newRehearsal(ctx context.Context, s session.Session, o Options) (*rehearsal, error) {
	r := &rehearsal{Options: o, deployer: deploy.Deployer{Session: s, Options: o.Options}, sim: s.Sim, screen: s.Out}
	r.deployer.Strict = true
	if o.JSON {
		r.screen = s.Progress
	}
	health, err := s.Sim.Health(ctx)
	for tries := 1; err == nil && !health.Reachable && tries < healthTries; tries++ {
		health, err = s.Sim.Health(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !health.Reachable {
		return nil, fmt.Errorf("a check runs the app in Docker: %s\n`bunnysim doctor` says what to do; --runtime sim checks the configuration alone", health.Problem)
	}
	r.info, err = s.Sim.Info(ctx)
	r.report.Simulated = r.info.Simulated
	return r, err
}

// File rehearses a file's app as a new one, which it deletes at the end. An error
// among the findings, or a step that fails, gives session.Failed.
func File(ctx context.Context, s session.Session, file *appfile.File, o Options) (err error) {
	r, err := newRehearsal(ctx, s, o)
	if err != nil {
		return err
	}
	if err := r.deployer.Build(ctx, file); err != nil {
		return err
	}
	r.report.App = file.App.Name
	s.Progress.Step("Checking %s from %s", file.App.Name, file.Path)
	if taken, err := s.Match(ctx, file); taken != "" || err != nil {
		file.App.Name += "-check" // so that the name still finds the user's own app
	}
	rollout, err := r.deployer.Create(ctx, file)
	if err != nil {
		return err
	}
	r.app.ID = rollout.App.ID
	defer func() { err = cmp.Or(err, r.remove(ctx)) }()
	return r.run(ctx, step{"start", func(ctx context.Context) (result, error) { return r.start(ctx, rollout) }},
		step{"visit", r.visit}, step{"roll out", r.rollOut}, step{"stop", r.stop})
}

// App rehearses an app that is running, and leaves it so. It ends as File does.
func App(ctx context.Context, s session.Session, app control.App, o Options) error {
	if app.Spec.Stopped {
		return fmt.Errorf("%s is stopped: deploy it first", app.Name)
	}
	r, err := newRehearsal(ctx, s, o)
	if err != nil {
		return err
	}
	r.app, r.report.App = app, app.Name
	s.Progress.Step("Checking %s", app.Name)
	return r.run(ctx, step{"start", r.awaitRunning}, step{"visit", r.visit}, step{"roll out", r.askAndRollOut})
}

// step is one part of a rehearsal. Its error is a fault of ours or of the connection, not of the app.
type step struct {
	name string
	take func(context.Context) (result, error)
}

type result struct {
	outcome display.Outcome
	detail  string
	// fatal says that the app no longer serves, so that later steps would tell nothing.
	fatal bool
}

func passed(format string, args ...any) result {
	return result{outcome: display.Passed, detail: fmt.Sprintf(format, args...)}
}

func skipped(why string) result { return result{outcome: display.Skipped, detail: why} }

func fatal(why string) result { return result{display.Failed, why, true} }

func (r *rehearsal) run(ctx context.Context, steps ...step) error {
	var last result
	for _, step := range append([]step{{"configure", r.configure}}, steps...) {
		if last.fatal {
			r.report.Steps = append(r.report.Steps, Step{Name: step.name, Outcome: display.Skipped, Detail: "the app does not serve"})
			continue
		}
		began := time.Now()
		var err error
		if last, err = step.take(ctx); err == nil {
			err = r.refresh(ctx)
		}
		r.deployer.Progress.ClearStatus()
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		done := r.report.add(Step{Name: step.name, Outcome: last.outcome, Detail: last.detail, Seconds: time.Since(began).Round(time.Millisecond).Seconds()})
		r.screen.Result(done.Outcome, done.Name, done.Detail)
	}
	return r.finish()
}

// refresh reads the app, and takes its findings into the report.
func (r *rehearsal) refresh(ctx context.Context) error {
	app, err := r.sim.Describe(ctx, r.app.ID, false)
	if err == nil {
		r.app = app
		r.report.update(r.Counted(app.Findings))
	}
	return err
}

// await reads the app until a condition holds, and reports whether it did within the limit. Zero is no limit.
func (r *rehearsal) await(ctx context.Context, limit time.Duration, status string, condition func() bool) (bool, error) {
	for began := time.Now(); ; time.Sleep(pollEvery) {
		if err := r.refresh(ctx); err != nil {
			return false, err
		}
		if held := condition(); held || limit != 0 && time.Since(began) > limit {
			return held, nil
		}
		r.deployer.Progress.Status("%v  %s", time.Since(began).Truncate(time.Second), status)
	}
}

func (r *rehearsal) finish() (err error) {
	r.report.show(r.screen)
	if r.JSON {
		err = r.deployer.Out.JSON(r.report, true)
	}
	if r.JUnit != "" {
		err = errors.Join(err, r.report.writeJUnit(r.JUnit))
	}
	if err == nil && !r.report.Passed {
		return session.Failed
	}
	return err
}

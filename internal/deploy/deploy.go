// Package deploy takes a Magic Containers app from its file to serving pods, and away again.
//
// Up is three steps that other commands also take alone: Build makes the images,
// Apply sends the request, and the Rollout that it returns waits for the outcome.
package deploy

import (
	"context"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

// Deployer deploys apps for one command.
type Deployer struct {
	session.Session
	Options
}

// Options are the flags of the commands that deploy.
type Options struct {
	// DeleteVolumes allows an update to delete the volumes that have left the file.
	DeleteVolumes bool
	// Timeout is how long a rollout may take. Zero is for ever.
	Timeout time.Duration
	// JSON prints the app's summary at the end, in place of its addresses.
	JSON bool
	// Quiet shows no event or finding, for a caller that reports on its own.
	Quiet bool
	// Platform is what images are built for, such as linux/amd64. Empty is the engine's own.
	Platform string
	session.FindingPolicy
}

// Load reads an app file with its --env-file arguments, and shows its notes.
func Load(path string, envFiles []string, notes *display.Screen) (*appfile.File, error) {
	file, err := session.LoadFile(path)
	if err != nil {
		return nil, err
	}
	for _, note := range file.Notes {
		notes.Note("%v", note)
	}
	for _, path := range envFiles {
		if err := file.AddEnvFile(path); err != nil {
			return nil, fmt.Errorf("--env-file: %w", err)
		}
	}
	return file, nil
}

// Up builds a file's images, creates or updates its app, and shows the rollout to its end.
func (d Deployer) Up(ctx context.Context, file *appfile.File) error {
	// An ambiguous name is refused before a long build, not after it.
	if _, err := d.Match(ctx, file); err != nil {
		return err
	}
	if err := d.Build(ctx, file); err != nil {
		return err
	}
	rollout, err := d.Apply(ctx, file)
	if err != nil {
		return err
	}
	return rollout.Show(ctx)
}

// Apply creates or updates the app of a file whose images are built.
func (d Deployer) Apply(ctx context.Context, file *appfile.File) (*Rollout, error) {
	id, err := d.Match(ctx, file)
	if err != nil {
		return nil, err
	}
	if id == "" {
		d.Progress.Step("Creating %s from %s", file.App.Name, file.Path)
		return d.Create(ctx, file)
	}
	if err := d.findRegistries(ctx, file); err != nil {
		return nil, err
	}
	d.Progress.Step("Updating %s from %s", file.App.Name, file.Path)
	return d.Start(ctx, id, func(ctx context.Context, id string) error { return d.update(ctx, id, file) })
}

// Create makes a new app of a file whose images are built, even if another has its name.
func (d Deployer) Create(ctx context.Context, file *appfile.File) (*Rollout, error) {
	if err := d.findRegistries(ctx, file); err != nil {
		return nil, err
	}
	// An interrupt must not lose the ID of an app that was made.
	id, err := d.Sim.CreateApp(context.WithoutCancel(ctx), file.App)
	if err != nil {
		return nil, file.Locate(err)
	}
	return d.Follow(id), nil
}

// Redeploy rolls out the images that an app's tags name now, and shows the rollout to its end.
func (d Deployer) Redeploy(ctx context.Context, app control.App) error {
	return d.replacePods(ctx, app, "Redeploying", d.Sim.Redeploy)
}

// Rollback rolls out an app's containers as they were before its last update, and shows the rollout to its end.
func (d Deployer) Rollback(ctx context.Context, app control.App) error {
	return d.replacePods(ctx, app, "Rolling back", d.Sim.Rollback)
}

func (d Deployer) replacePods(ctx context.Context, app control.App, verb string, change func(ctx context.Context, id string) error) error {
	if app.Spec.Stopped {
		return fmt.Errorf("%s is stopped, so it has no pods to replace: deploy it first", app.Name)
	}
	d.Progress.Step("%s %s", verb, app.Name)
	rollout, err := d.Start(ctx, app.ID, change)
	if err != nil {
		return err
	}
	return rollout.Show(ctx)
}

// Package dev keeps an app in step with the folder that it is written in: saved
// files are copied into its containers, and other changes rebuild one of them.
//
// One goroutine watches, builds and deploys, so changes are taken in order.
// The others only show what the server reports, and forward ports.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/compose"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/filesync"
	"github.com/bunnysim/bunnysim/internal/session"
)

// stopTimeout is well over the grace period that dev gives an app.
const stopTimeout = 6 * time.Minute

// Options are the arguments of the command.
type Options struct {
	// Path is the app's file, or its folder.
	Path string
	// Sync holds [CONTAINER=]SRC:DEST, and EnvFiles [CONTAINER=]FILE.
	Sync, EnvFiles []string
	// Restart restarts a container after each sync, for an app that does not reload by itself.
	Restart bool
	Deploy  deploy.Options
}

// Plan is an app's files, read.
type Plan struct {
	options Options
	project *compose.Project
	rules   map[string][]filesync.Rule
}

// Read reads an app's files. It needs no server, so that a mistake in them starts none.
func Read(o Options) (Plan, error) {
	project, err := session.LoadProject(o.Path)
	if err != nil {
		return Plan{}, err
	}
	for _, path := range o.EnvFiles {
		if err := project.File.AddEnvFile(path); err != nil {
			return Plan{}, fmt.Errorf("--env-file: %w", err)
		}
	}
	rules, err := rulesOf(project, o)
	return Plan{o, project, rules}, err
}

// loop is the state of the goroutine that watches.
type loop struct {
	deploy.Deployer
	options Options
	name    string
	// id is empty until the app exists.
	id         string
	watcher    *filesync.Watcher
	containers map[string]*container
	// said holds the notes that were shown, and forwarded the ports that were opened.
	said      map[string]bool
	forwarded map[compose.Port]bool
	others    *errgroup.Group
}

// container is what the loop knows of one.
type container struct {
	// rules are being watched, and synced says that the server has their files.
	rules  []filesync.Rule
	synced bool
	// sent is set once the server may have any.
	sent bool
	// source is what tag was built from. stale is set from a change until a build succeeds.
	source appfile.Source
	tag    string
	stale  bool
	owner  filesync.Owner
}

// Run deploys the app and follows its files until ctx ends. Then it stops the app, and keeps its volumes.
func Run(interrupt context.Context, s session.Session, plan Plan) error {
	watcher, err := filesync.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	others, ctx := errgroup.WithContext(interrupt)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loop{
		Deployer: deploy.Deployer{Session: s, Options: plan.options.Deploy}, options: plan.options, name: plan.project.File.App.Name,
		watcher: watcher, containers: map[string]*container{}, said: map[string]bool{}, forwarded: map[compose.Port]bool{}, others: others,
	}
	err = l.run(ctx, plan)
	cancel()
	if failure := others.Wait(); errors.Is(err, context.Canceled) {
		err = failure
	}
	if interrupt.Err() != nil {
		err = nil
	}
	return cmp.Or(err, l.stop(context.WithoutCancel(interrupt)))
}

func (l *loop) run(ctx context.Context, plan Plan) error {
	started := time.Now()
	images, err := l.imagesBefore(ctx, plan.project.File)
	if err != nil {
		return err
	}
	notices, err := l.Sim.Develop(ctx, l.name)
	if err != nil {
		return err
	}
	l.beside(func(s session.Session) error { return showNotices(s, notices) })
	if err := l.deploy(ctx, plan); err != nil {
		return err
	}
	if err := l.follow(ctx, started, images); err != nil {
		return err
	}
	l.Progress.Note("Unlike on the platform, files are synced, a container is replaced in its pod, probes restart nothing, " +
		"and a stop waits less. `bunnysim check` runs the app as production would.")
	for {
		changes, err := l.watcher.Next(ctx)
		if err != nil {
			return err
		}
		if err := l.take(ctx, changes); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			l.fail(err)
		}
	}
}

// fail shows an error that the next save may mend.
func (l *loop) fail(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		l.Progress.Failed("%s", line)
	}
	l.Progress.Say("The app goes on as it was. Save a file to try again.")
}

func (l *loop) noteOnce(text string) {
	if !l.said[text] {
		l.said[text] = true
		l.Progress.Note("%s", text)
	}
}

func (l *loop) stop(ctx context.Context) error {
	if l.id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	app, err := l.Sim.Describe(ctx, l.id, false)
	if client.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return l.Down(ctx, app, true)
}

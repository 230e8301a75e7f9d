package dev

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/filesync"
)

// take acts on one batch of changes: the quick ones first.
func (l *loop) take(ctx context.Context, changes []filesync.Change) (err error) {
	byContainer, redeploy := map[string][]filesync.Change{}, false
	for _, c := range l.containers {
		redeploy = redeploy || !c.synced
	}
	for _, change := range changes {
		// An archive cannot put a folder in the place of the image's file at the next start, so the image must follow.
		rebuild := change.Action == filesync.Rebuild && change.Count() > 0 || change.Retyped
		if c := l.containers[change.Container]; c != nil && rebuild {
			c.stale = true
		}
		if redeploy = redeploy || rebuild; change.Action != filesync.Rebuild {
			byContainer[change.Container] = append(byContainer[change.Container], change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byContainer)) {
		err = errors.Join(err, l.sync(ctx, name, byContainer[name]))
	}
	if !redeploy {
		return err
	}
	plan, failure := Read(l.options)
	if failure == nil {
		failure = l.deploy(ctx, plan)
	}
	return errors.Join(err, failure)
}

// sync takes changes to a running container.
func (l *loop) sync(ctx context.Context, name string, changes []filesync.Change) error {
	started, to := time.Now(), client.Sync{Container: name}
	var paths []string
	for _, change := range changes {
		paths = slices.Concat(paths, change.Removed, change.Put)
		to.Restart = to.Restart || change.Count() > 0 && (change.Action == filesync.Restart || change.Action == filesync.SyncRestart)
	}
	if err := l.send(ctx, to, changes); err != nil {
		l.containers[name].synced = false // the watcher will not tell of these files again
		return err
	}
	if len(paths) == 0 {
		return nil
	}
	if _, err := l.Sim.PurgeZones(ctx, l.id); err != nil && !client.IsNotFound(err) {
		return err
	}
	slices.Sort(paths)
	what := paths[0]
	if paths = slices.Compact(paths); len(paths) > 1 {
		what = fmt.Sprintf("%d files", len(paths))
	}
	l.Progress.Done("Synced %s to %s in %v", what, name, time.Since(started).Round(time.Millisecond))
	for _, change := range changes {
		if change.Action == filesync.SyncExec {
			if err := l.exec(ctx, name, change.Exec); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loop) send(ctx context.Context, to client.Sync, changes []filesync.Change) error {
	var skipped []string
	err := l.Sim.SyncFiles(ctx, l.name, to, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, change := range changes {
			if !change.Action.Copies() {
				continue
			}
			unread, err := change.Pack(archive, l.containers[to.Container].owner)
			if err != nil {
				return err
			}
			skipped = slices.Concat(skipped, change.Skipped, unread)
		}
		return archive.Close()
	})
	for _, why := range skipped {
		l.noteOnce("Not synced: " + why)
	}
	if err != nil {
		return fmt.Errorf("sync to %s: %w", to.Container, err)
	}
	return nil
}

func (l *loop) exec(ctx context.Context, container string, args []string) error {
	var output bytes.Buffer
	code, err := l.Sim.Exec(ctx, l.id, client.Command{Container: container, Args: args, Stdout: &output, Stderr: &output})
	if l.Progress.Relay(&output); err == nil && code != 0 {
		err = fmt.Errorf("%s ended with %d in %s", strings.Join(args, " "), code, container)
	}
	return err
}

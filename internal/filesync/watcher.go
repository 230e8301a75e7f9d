package filesync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// savePause is the silence that ends the events of one save.
	savePause = 10 * time.Millisecond
	// burstPause ends a burst of more than burstPaths, such as a switch of branches, and maxBurst cuts one short.
	burstPause = 100 * time.Millisecond
	burstPaths = 10
	maxBurst   = 2 * time.Second
)

// Watcher reports changes under a set of rules. It is for one goroutine.
type Watcher struct {
	events   *fsnotify.Watcher
	watched  map[string]bool
	trackers []*tracker
}

// NewWatcher returns a watcher with no rule.
func NewWatcher() (*Watcher, error) {
	events, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return nil, fmt.Errorf("watch files: %w", err)
	}
	return &Watcher{events: events, watched: map[string]bool{}}, nil
}

// Close ends the watching.
func (w *Watcher) Close() error { return w.events.Close() }

// Set replaces the rules of one container, and returns all of their files as changes.
func (w *Watcher) Set(container string, rules []Rule) (changes []Change, err error) {
	var added []*tracker
	for _, rule := range rules {
		f, err := newFilter(rule)
		if err != nil {
			return nil, fmt.Errorf("a pattern for %s: %w", rule.Source(), err)
		}
		t := &tracker{filter: f}
		change, err := t.rescan(hints{all: true}, w.watch)
		if err != nil {
			return nil, err
		}
		added, changes = append(added, t), append(changes, change)
	}
	w.trackers = append(slices.DeleteFunc(w.trackers, func(t *tracker) bool { return t.Container == container }), added...)
	return changes, nil
}

// Next waits until files have changed, and have come to rest.
func (w *Watcher) Next(ctx context.Context) (changes []Change, err error) {
	for len(changes) == 0 {
		h, err := w.gather(ctx)
		if err != nil {
			return nil, err
		}
		for _, t := range w.trackers {
			change, err := t.rescan(h, w.watch)
			if err != nil {
				return nil, err
			}
			if t.Fallback {
				taken := func(name string) bool { return w.coveredByOther(t, name) }
				change.Put, change.Removed = slices.DeleteFunc(change.Put, taken), slices.DeleteFunc(change.Removed, taken)
			}
			if change.Count()+len(change.Skipped) > 0 {
				changes = append(changes, change)
			}
		}
	}
	return changes, nil
}

func (w *Watcher) coveredByOther(t *tracker, name string) bool {
	return slices.ContainsFunc(w.trackers, func(other *tracker) bool {
		relative, err := filepath.Rel(other.Root, filepath.Join(t.Root, name))
		return other.Container == t.Container && !other.Fallback && err == nil && filepath.IsLocal(relative) && other.covers(filepath.ToSlash(relative))
	})
}

func (w *Watcher) gather(ctx context.Context) (h hints, err error) {
	var quiet, limit <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return h, ctx.Err()
		case <-quiet:
			return h, nil
		case <-limit:
			return h, nil
		case err := <-w.events.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				continue // about a watch whose folder has gone, which its parent reports
			}
			h.all = true
			w.forget(slices.Collect(maps.Keys(w.watched)))
		case event := <-w.events.Events:
			name := filepath.Clean(event.Name)
			h.add(name, event.Has(fsnotify.Write|fsnotify.Create))
			if event.Has(fsnotify.Remove|fsnotify.Rename) && w.watched[name] {
				w.forgetTree(name)
			}
		}
		if quiet = time.After(savePause); h.all || len(h.named) > burstPaths {
			quiet = time.After(burstPause)
		}
		if limit == nil {
			limit = time.After(maxBurst)
		}
	}
}

func (w *Watcher) watch(dir string) error {
	if w.watched[dir] {
		return nil
	}
	switch err := w.events.Add(dir); {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("the system lets no more folders be watched, at %s: list folders in .dockerignore, or raise fs.inotify.max_user_watches or ulimit -n", dir)
	case err != nil:
		return fmt.Errorf("watch %s: %w", dir, err)
	}
	w.watched[dir] = true
	return nil
}

// forgetTree drops the watches of a folder that has gone. Those of a moved one would report under its old name.
func (w *Watcher) forgetTree(top string) {
	dirs := []string{top}
	for dir := range w.watched {
		if strings.HasPrefix(dir, top) && len(dir) > len(top) && dir[len(top)] == filepath.Separator {
			dirs = append(dirs, dir)
		}
	}
	w.forget(dirs)
}

func (w *Watcher) forget(dirs []string) {
	for _, dir := range dirs {
		_ = w.events.Remove(dir) // that of a deleted folder is gone already
		delete(w.watched, dir)
	}
}

package dev

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/filesync"
)

// graceSeconds is for an app that sets none. Many development servers ignore SIGTERM, and Ctrl-C would take half a minute.
const graceSeconds = 3

// deploy builds what is stale, sends the files of new rules, and creates or updates the app.
func (l *loop) deploy(ctx context.Context, plan Plan) error {
	file := plan.project.File
	if file.App.Name != l.name {
		return fmt.Errorf("the app is now named %s: start `bunnysim dev` again", file.App.Name)
	}
	for _, note := range file.Notes {
		l.noteOnce(note.Error())
	}
	if err := l.dropUnused(plan); err != nil {
		return err
	}
	for i := range file.App.Containers {
		if err := l.prepare(ctx, file, i, plan.rules[file.App.Containers[i].Name]); err != nil {
			return err
		}
	}
	if file.App.GracePeriodSeconds == nil {
		file.App.GracePeriodSeconds = new(graceSeconds)
	}
	_, err := l.Apply(ctx, file)
	if err == nil {
		l.id, err = l.Match(context.WithoutCancel(ctx), file) // an interrupt must find the app to stop
	}
	if err == nil {
		l.forward(ctx, plan.project.Published)
	}
	return err
}

// dropUnused watches the app's own files, and no longer those of containers that have left it.
func (l *loop) dropUnused(plan Plan) error {
	for _, name := range slices.Collect(maps.Keys(l.containers)) {
		if _, kept := plan.rules[name]; !kept {
			delete(l.containers, name)
			_, _ = l.watcher.Set(name, nil) // no rule can fail
		}
	}
	_, err := l.watcher.Set(wholeApp, plan.rules[wholeApp])
	return err
}

// prepare readies the image and the files of container i.
func (l *loop) prepare(ctx context.Context, file *appfile.File, i int, rules []filesync.Rule) error {
	name := file.App.Containers[i].Name
	if l.containers[name] == nil {
		l.containers[name] = &container{}
	}
	c := l.containers[name]
	// Files are listed before the build, so that one saved during it counts as changed.
	var files []filesync.Change
	changed := !c.synced || !reflect.DeepEqual(c.rules, rules)
	if changed {
		var err error
		if files, err = l.watcher.Set(name, rules); err != nil {
			return err
		}
		c.rules, c.synced, c.stale = rules, false, true
	}
	owner := c.owner
	if err := l.build(ctx, file, i, c); err != nil {
		return err
	}
	if !changed && owner != c.owner {
		c.synced = false
		return l.prepare(ctx, file, i, rules)
	}
	if !changed {
		return nil
	}
	l.describe(rules)
	files = slices.DeleteFunc(files, func(change filesync.Change) bool { return change.InImage || !change.Action.Copies() })
	var err error
	// A container that never had a rule, such as a database, is left alone.
	if c.sent = c.sent || len(rules) > 0; c.sent {
		err = l.send(ctx, client.Sync{Container: name, Reset: true}, files)
	}
	c.synced = err == nil
	return err
}

func (l *loop) build(ctx context.Context, file *appfile.File, i int, c *container) error {
	request, source := &file.App.Containers[i], file.Sources[i]
	if source.Dockerfile == "" {
		return nil
	}
	if !c.stale && reflect.DeepEqual(c.source, source) {
		request.ImageTag = c.tag
		return nil
	}
	c.stale = true
	only := *file
	only.App.Containers, only.Sources = file.App.Containers[i:i+1], file.Sources[i:i+1]
	if err := l.Build(ctx, &only); err != nil {
		return err
	}
	if request.ImageTag != c.tag {
		owner, err := ownerOf(ctx, request.ImageNamespace+"/"+request.ImageName+":"+request.ImageTag)
		if err != nil {
			l.noteOnce(fmt.Sprintf("Synced files belong to root in %s, since its user is not known: %v", request.Name, err))
		}
		c.owner = owner
	}
	c.source, c.tag, c.stale = source, request.ImageTag, false
	return nil
}

// describe says what a save will do.
func (l *loop) describe(rules []filesync.Rule) {
	for _, rule := range rules {
		if rule.Action.Copies() {
			l.Progress.Step("Syncing %s to %s:%s", rule.Source(), rule.Container, rule.Target)
		}
	}
	if len(rules) > 0 && !slices.ContainsFunc(rules, func(rule filesync.Rule) bool { return rule.Action.Copies() }) {
		l.noteOnce(rules[0].Container + " is rebuilt at each change. If it can run its sources as they are, --sync SRC:DEST is quicker.")
	}
}

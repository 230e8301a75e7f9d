package dev

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/compose"
	"github.com/bunnysim/bunnysim/internal/dockerfile"
	"github.com/bunnysim/bunnysim/internal/filesync"
)

// wholeApp stands for the container in the rules that watch the app's own files.
const wholeApp = ""

// rulesOf returns the rules of each container, and those of wholeApp.
func rulesOf(project *compose.Project, o Options) (map[string][]filesync.Rule, error) {
	file, rules := project.File, map[string][]filesync.Rule{}
	for _, rule := range project.Rules {
		rules[rule.Container] = append(rules[rule.Container], rule)
	}
	for _, argument := range o.Sync {
		rule, err := parseSync(argument, file)
		if err != nil {
			return nil, fmt.Errorf("--sync %s: %w", argument, err)
		}
		rules[rule.Container] = append(rules[rule.Container], rule)
	}
	inputs := append(slices.Clone(project.Inputs), filepath.Join(filepath.Dir(file.Path), ".env"))
	for _, argument := range o.EnvFiles {
		inputs = append(inputs, argument, argument[strings.IndexByte(argument, '=')+1:])
	}
	rules[wholeApp] = watchFiles(wholeApp, inputs...)
	for i, c := range file.App.Containers {
		built, err := buildRules(c.Name, file.Sources[i], slices.ContainsFunc(rules[c.Name], func(r filesync.Rule) bool { return r.Action.Copies() }))
		if err != nil {
			return nil, err
		}
		rules[c.Name] = append(rules[c.Name], built...)
		for j := range rules[c.Name] {
			rule := &rules[c.Name][j]
			if rule.Action == filesync.Sync && o.Restart {
				rule.Action = filesync.SyncRestart
			}
			for _, mount := range c.VolumeMounts {
				if rule.Action.Copies() {
					rule.Mask(mount.MountPath)
				}
			}
		}
	}
	return rules, nil
}

// parseSync reads [CONTAINER=]SRC:DEST.
func parseSync(argument string, file *appfile.File) (filesync.Rule, error) {
	rule := filesync.Rule{Container: file.App.Containers[0].Name, Action: filesync.Sync}
	if name, rest, ok := strings.Cut(argument, "="); ok && slices.ContainsFunc(file.App.Containers, func(c mc.ContainerRequest) bool { return c.Name == name }) {
		rule.Container, argument = name, rest
	}
	colon := strings.LastIndex(argument, ":/")
	if colon < 1 {
		return rule, errors.New("must be [CONTAINER=]SRC:DEST with an absolute DEST, such as src:/app/src")
	}
	source := filesync.Resolve(argument[:colon])
	info, err := os.Stat(source)
	if err != nil {
		return rule, err
	}
	rule.Root, rule.Path, rule.Target = source, ".", path.Clean(argument[colon+1:])
	if relative, inside := filesync.Inside(filepath.Dir(file.Path), source); inside {
		rule.Root, rule.Path = filesync.Resolve(filepath.Dir(file.Path)), relative
	} else if !info.IsDir() {
		rule.Root, rule.Path = filepath.Dir(source), filepath.Base(source)
	}
	return rule, rule.ReadIgnore(filesync.IgnoreFile(rule.Root, ""))
}

// watchFiles returns rules that read the app's file again, and rebuild a container.
func watchFiles(container string, paths ...string) (rules []filesync.Rule) {
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		name = filesync.Resolve(name)
		info, err := os.Stat(name)
		if _, noFolder := os.Stat(filepath.Dir(name)); noFolder == nil && (err != nil || !info.IsDir()) {
			rules = append(rules, filesync.Rule{Container: container, Action: filesync.Rebuild, Root: filepath.Dir(name), Path: filepath.Base(name)})
		}
	}
	return rules
}

// buildRules follows a Dockerfile's COPY lines. What reaches the image untouched
// is synced, unless the user has said what to sync; all else is rebuilt.
func buildRules(container string, source appfile.Source, hasOwn bool) ([]filesync.Rule, error) {
	if source.Dockerfile == "" {
		return nil, nil
	}
	text, err := appfile.ReadText(source.Dockerfile)
	if err != nil {
		return nil, err
	}
	ignoreFile := filesync.IgnoreFile(source.Context, source.Dockerfile)
	ignore, err := filesync.ReadIgnore(ignoreFile)
	if err != nil {
		return nil, err
	}
	rules := watchFiles(container, source.Dockerfile, ignoreFile)
	for _, c := range parseDockerfile(text, source.BuildArgs).Copies {
		rule := filesync.Rule{Container: container, Action: filesync.Rebuild, Root: filesync.Resolve(source.Context), Path: c.Source, Ignore: ignore}
		target := c.Target
		info, err := os.Lstat(rule.Source())
		isFile := err == nil && info.Mode().IsRegular()
		switch wildcard := strings.IndexAny(c.Source, "*?["); {
		case wildcard >= 0:
			rule.Path, rule.Include, isFile = path.Dir(c.Source[:wildcard+1]), []string{c.Source}, true
			// COPY merges the folders that a pattern matches, which no rule does.
			if strings.Contains(c.Source[wildcard:], "/") || path.Ext(c.Source) == "" {
				target = ""
			}
		case isFile && c.IntoFolder && target != "":
			target = path.Join(target, path.Base(c.Source))
		case !isFile && (err != nil || !info.IsDir()):
			target = ""
		}
		if !hasOwn && !c.Used && target != "" {
			rule.Action, rule.Target, rule.InImage = filesync.Sync, target, true
		}
		// A single file before a RUN, such as package.json, calls for a build even where it is synced.
		rule.Fallback = hasOwn && (!c.Used || !isFile)
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseDockerfile(text string, buildArgs []string) dockerfile.Image {
	target, args := "", map[string]string{}
	for _, argument := range buildArgs {
		switch flag, value, _ := strings.Cut(argument, "="); flag {
		case "--target":
			target = value
		case "--build-arg":
			name, value, _ := strings.Cut(value, "=")
			args[name] = value
		}
	}
	return dockerfile.Parse(text, target, args)
}

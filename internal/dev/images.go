package dev

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/filesync"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// builds is a set of images that were built for the app.
type builds map[string]bool

// imagesBefore returns the builds that the app had before this command, if it exists.
func (l *loop) imagesBefore(ctx context.Context, file *appfile.File) (builds, error) {
	images := builds{}
	id, err := l.Match(ctx, file)
	if id == "" || err != nil {
		return images, err
	}
	app, err := l.Sim.Describe(ctx, id, false)
	images.add(app.Spec)
	return images, err
}

func (b builds) add(spec workload.Spec) {
	for _, revision := range spec.Revisions {
		for _, c := range revision.Template.Containers {
			if strings.Contains(c.Image.Repository, "/"+appfile.BuiltNamespace+"/") {
				b[c.Image.Repository+":"+c.Image.Tag] = true
			}
		}
	}
}

func (b builds) removeUnused(ctx context.Context, spec workload.Spec) {
	used := builds{}
	used.add(spec)
	for image := range b {
		if !used[image] {
			_, _ = docker(ctx, "image", "rm", image) // Docker keeps one that another container runs
			delete(b, image)
		}
	}
}

// ownerOf returns the user that an image runs as, so that the app may write where files are synced.
func ownerOf(ctx context.Context, image string) (filesync.Owner, error) {
	declared, err := docker(ctx, "image", "inspect", "--format", "{{.Config.User}}", image)
	user, group, _ := strings.Cut(strings.TrimSpace(string(declared)), ":")
	if user == "" || user == "root" || err != nil {
		return filesync.Owner{}, err
	}
	if uid, err := strconv.Atoi(user); err == nil {
		gid, _ := strconv.Atoi(group) // the owner's rights are enough
		return filesync.Owner{UID: uid, GID: gid}, nil
	}
	passwd, err := readFromImage(ctx, image, "/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > 3 && fields[0] == user {
			uid, _ := strconv.Atoi(fields[2])
			gid, _ := strconv.Atoi(fields[3])
			return filesync.Owner{UID: uid, GID: gid}, nil
		}
	}
	return filesync.Owner{}, cmp.Or(err, fmt.Errorf("/etc/passwd has no %s", user))
}

// readFromImage makes a container that is never started, since Docker reads no file of an image.
func readFromImage(ctx context.Context, image, path string) ([]byte, error) {
	ctx = context.WithoutCancel(ctx) // an interrupt must not leave the container behind
	created, err := docker(ctx, "create", "--entrypoint", "none", image)
	if err != nil {
		return nil, err
	}
	id := strings.TrimSpace(string(created))
	packed, err := docker(ctx, "cp", id+":"+path, "-")
	if _, failure := docker(ctx, "rm", "--volumes", id); err != nil || failure != nil {
		return nil, cmp.Or(err, failure)
	}
	archive := tar.NewReader(bytes.NewReader(packed))
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}

// docker runs the user's own CLI, as builds do.
func docker(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "docker", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("docker %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}

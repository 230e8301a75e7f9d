package deploy

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/appfile"
)

// dockerStopWait is how long an interrupted docker's children may keep its output open.
const dockerStopWait = 5 * time.Second

// Build builds the file's Dockerfiles, and puts the tags into its request.
func (d Deployer) Build(ctx context.Context, file *appfile.File) error {
	info, err := d.Sim.Info(ctx)
	if err != nil {
		return err
	}
	for i, source := range file.Sources {
		switch c := &file.App.Containers[i]; {
		case source.Dockerfile == "":
		case info.Simulated:
			d.Progress.Note("The server only simulates containers, so %s is not built.", source.Dockerfile)
			c.ImageTag = "simulated"
		default:
			d.Progress.Step("Building %s from %s", c.Name, source.Dockerfile)
			if c.ImageTag, err = d.buildImage(ctx, c.ImageNamespace+"/"+c.ImageName, source); err != nil {
				return fmt.Errorf("build %s: %w", source.Dockerfile, err)
			}
		}
	}
	return nil
}

// buildImage tags an image with the start of its ID, so that a rollout follows exactly when the image has changed.
func (d Deployer) buildImage(ctx context.Context, repository string, source appfile.Source) (tag string, err error) {
	scratch, err := os.MkdirTemp("", "bunnysim-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// Docker takes some relative paths, such as github.com/acme/api, for remote contexts.
	folder, err := filepath.Abs(source.Context)
	if err != nil {
		return "", err
	}
	idFile := filepath.Join(scratch, "id")
	args := []string{"build", "--force-rm", "--iidfile", idFile, "--tag", repository, "--file", source.Dockerfile}
	if d.Platform != "" {
		args = append(args, "--platform="+d.Platform)
	}
	if err := d.docker(ctx, slices.Concat(args, source.BuildArgs, []string{folder})...); err != nil {
		return "", err
	}
	written, err := os.ReadFile(idFile)
	if err != nil {
		return "", err
	}
	id := strings.TrimSpace(string(written))
	tag = fmt.Sprintf("%.12s", strings.TrimPrefix(id, "sha256:"))
	return tag, d.docker(ctx, "tag", id, repository+":"+tag)
}

// docker runs the user's own CLI, which knows their context, builder and logins.
func (d Deployer) docker(ctx context.Context, args ...string) error {
	output, sink := io.Pipe()
	var relaying sync.WaitGroup
	relaying.Go(func() { d.Progress.Relay(output) })
	defer relaying.Wait()
	defer sink.Close()

	command := exec.CommandContext(ctx, "docker", args...)
	command.Stdout, command.Stderr, command.WaitDelay = sink, sink, dockerStopWait
	// An attestation holds the time, which would give an unchanged build a new ID.
	command.Env = append(os.Environ(), "BUILDX_NO_DEFAULT_ATTESTATIONS=1")
	if err := command.Run(); err != nil {
		return fmt.Errorf("docker %s: %w", args[0], err)
	}
	return nil
}

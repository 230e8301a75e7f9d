package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// ownFolder holds what we put into an app's container.
const ownFolder = "/.bunnysim"

// CopyIn has Docker unpack an archive.
func (r *Runtime) CopyIn(ctx context.Context, runID, dir string, archive io.Reader) error {
	return r.transfer(ctx, func(ctx context.Context, d *daemon) error {
		if _, err := r.inspectRun(ctx, d, runID); err != nil {
			return err
		}
		return d.unpack(ctx, runID, dir, archive)
	})
}

// CopyOut has Docker pack a file or folder.
func (r *Runtime) CopyOut(ctx context.Context, runID, path string, to io.Writer) error {
	return r.transfer(ctx, func(ctx context.Context, d *daemon) error {
		if _, err := r.inspectRun(ctx, d, runID); err != nil {
			return err
		}
		return d.pack(ctx, runID, path, to)
	})
}

// unpack puts no file in the place of a folder, nor the reverse: that would delete a folder, or a link to one.
func (d *daemon) unpack(ctx context.Context, id, dir string, archive io.Reader) error {
	input := &callerInput{from: archive}
	return input.blame(d.CopyToContainer(ctx, id, dir, input, container.CopyToContainerOptions{}))
}

// unpackWritten is unpack at / of what write writes.
func (d *daemon) unpackWritten(ctx context.Context, id string, write func(io.Writer) error) error {
	return piped(write, func(archive io.Reader) error { return d.unpack(ctx, id, "/", archive) })
}

func (d *daemon) pack(ctx context.Context, id, path string, to io.Writer) error {
	archive, _, err := d.CopyFromContainer(ctx, id, path)
	if cerrdefs.IsNotFound(err) {
		return fmt.Errorf("%s in the container: %w", path, runtime.ErrNotFound)
	} else if err != nil {
		return err
	}
	defer archive.Close()
	_, err = io.Copy(callerOutput{to}, archive)
	return err
}

// Written runs the agent in the container.
func (r *Runtime) Written(ctx context.Context, runID string) (written runtime.Written, err error) {
	var c container.InspectResponse
	err = r.ask(ctx, func(ctx context.Context, d *daemon) (err error) {
		c, err = r.inspectRun(ctx, d, runID)
		return err
	})
	if err != nil {
		return written, err
	}
	skip := []string{"/proc", "/sys", "/dev", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/.dockerenv", "/run/.containerenv", ownFolder}
	args := slices.Concat([]string{"written", c.Created, c.State.StartedAt}, skip, systemBundles(), r.volumePaths(c))
	output, err := r.execAgent(ctx, runID, args...)
	if err == nil {
		err = json.Unmarshal(output, &written)
	}
	return written, err
}

// volumePaths returns where a container has our volumes, and not those that its image declares.
func (r *Runtime) volumePaths(c container.InspectResponse) (paths []string) {
	for _, m := range c.Mounts {
		if strings.HasPrefix(m.Name, r.names.prefix) {
			paths = append(paths, path.Clean(m.Destination))
		}
	}
	return paths
}

// execAgent runs the agent as root in an app's container, and returns its output.
// A sibling container would not do: under gVisor it could not see the files.
func (r *Runtime) execAgent(ctx context.Context, runID string, args ...string) ([]byte, error) {
	program, err := r.copyAgentInto(ctx, runID)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.changeLimit())
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := runtime.Command{Args: append([]string{program}, args...), Stdout: &stdout, Stderr: &stderr}
	code, err := r.exec(ctx, runID, container.ExecOptions{User: "0", WorkingDir: "/"}, command)
	if err == nil && code != 0 {
		err = fmt.Errorf("the agent ended with %d: %s", code, bytes.TrimSpace(slices.Concat(stderr.Bytes(), stdout.Bytes())))
	}
	return stdout.Bytes(), err
}

// copyAgentInto returns the agent's path in a container. It is copied when first needed, which spares the start.
func (r *Runtime) copyAgentInto(ctx context.Context, runID string) (string, error) {
	binary, err := r.findAgent(ctx)
	if err != nil {
		return "", asAway(err)
	}
	name := ownFolder + "/agent-" + binary.image.Tag
	return name, r.changeAlone(ctx, runID, func(ctx context.Context, d *daemon) error {
		if err := r.requireRunning(ctx, d, runID); err != nil {
			return err
		}
		if stat, err := d.ContainerStatPath(ctx, runID, name); err == nil && stat.Size == binary.size {
			return nil
		}
		program, err := os.Open(binary.path)
		if err != nil {
			return err
		}
		defer program.Close()
		// The archive is streamed, as twenty pods that start together would each hold it in memory.
		var header bytes.Buffer
		if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name[1:], Mode: 0o755, Size: binary.size}); err != nil {
			return err
		}
		const block = 512
		end := bytes.NewReader(make([]byte, -binary.size&(block-1)+2*block))
		return d.CopyToContainer(ctx, runID, "/", io.MultiReader(&header, program, end), container.CopyToContainerOptions{})
	})
}

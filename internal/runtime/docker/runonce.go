package docker

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// RunOnce runs a command in a container of its own, which has the pod's label but not the role of an app's.
func (r *Runtime) RunOnce(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig, command runtime.Command) (code int, err error) {
	if len(command.Args) == 0 {
		return 0, errors.New("there is no command to run")
	}
	config.Command, config.Args = command.Args, nil
	name := r.names.oneOff(pod.ID, rand.Text())
	defer func() {
		// If this fails, it goes with its pod.
		_ = r.change(context.WithoutCancel(ctx), func(ctx context.Context, d *daemon) error { return d.remove(ctx, name) })
	}()
	adjust := func(d *daemon, b *blueprint) {
		b.config.Labels[LabelRole] = RoleOneOff
		b.config.Tty, b.config.AttachStdout, b.config.AttachStderr = command.TTY, true, true
		b.config.AttachStdin, b.config.OpenStdin, b.config.StdinOnce = command.Stdin != nil, command.Stdin != nil, true
		b.host.LogConfig = container.LogConfig{Type: "none"}
		b.host.ConsoleSize = [2]uint{command.Window.Rows, command.Window.Columns}
		// Process 1 would ignore Ctrl-C.
		b.host.Init = new(command.TTY && !d.podman)
	}
	err = r.inPod(ctx, pod, config, name, func(ctx context.Context, d *daemon, b blueprint) error {
		adjust(d, &b)
		_, err := d.prepare(ctx, b)
		return err
	})
	if err == nil {
		err = r.follow(ctx, func(ctx context.Context, d *daemon, opened func()) (err error) {
			code, err = d.runAttached(ctx, name, command, opened)
			return err
		})
	}
	return code, r.explainStart(err)
}

// runAttached starts a container that has been created, and returns its exit code.
func (d *daemon) runAttached(ctx context.Context, id string, command runtime.Command, started func()) (int, error) {
	stream, err := hijack(ctx, func() (types.HijackedResponse, error) {
		return d.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: command.Stdin != nil, Stdout: true, Stderr: true})
	})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	if err := d.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return 0, err
	}
	started()
	defer followResizes(ctx, command, func(ctx context.Context, to container.ResizeOptions) error { return d.ContainerResize(ctx, id, to) })()
	if err := converse(ctx, stream, command); err != nil {
		return 0, err
	}
	ended, failed := d.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case result := <-ended:
		return int(result.StatusCode), nil
	case err := <-failed:
		return 0, err
	}
}

package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// Exec runs a command in a container. A read of Stdin cannot be interrupted,
// so the last one may return after Exec has.
func (r *Runtime) Exec(ctx context.Context, runID string, command runtime.Command) (int, error) {
	return r.exec(ctx, runID, container.ExecOptions{}, command)
}

// exec takes from options what a Command cannot say.
func (r *Runtime) exec(ctx context.Context, runID string, options container.ExecOptions, command runtime.Command) (code int, err error) {
	if len(command.Args) == 0 {
		return 0, errors.New("there is no command to run")
	}
	err = r.follow(ctx, func(ctx context.Context, d *daemon, opened func()) error {
		if err := r.requireRunning(ctx, d, runID); err != nil {
			return err
		}
		var size *[2]uint
		if command.Window != (runtime.Window{}) {
			size = &[2]uint{command.Window.Rows, command.Window.Columns}
		}
		options.Cmd, options.Tty, options.ConsoleSize = command.Args, command.TTY, size
		options.AttachStdin, options.AttachStdout, options.AttachStderr = command.Stdin != nil, true, true
		exec, err := d.ContainerExecCreate(ctx, runID, options)
		if err != nil {
			return err
		}
		stream, err := hijack(ctx, func() (types.HijackedResponse, error) {
			return d.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{Tty: command.TTY, ConsoleSize: size})
		})
		if err != nil {
			return err
		}
		opened()
		defer followResizes(ctx, command, func(ctx context.Context, to container.ResizeOptions) error {
			return d.ContainerExecResize(ctx, exec.ID, to)
		})()
		if err := converse(ctx, stream, command); err != nil {
			return err
		}
		code, err = d.exitCode(ctx, exec.ID)
		return err
	})
	return code, err
}

// followResizes keeps a running command's terminal the size of the caller's, until it is stopped.
func followResizes(ctx context.Context, command runtime.Command, call func(context.Context, container.ResizeOptions) error) (stop func()) {
	resize := func(ctx context.Context, to runtime.Window) {
		if to != (runtime.Window{}) {
			// The command may have ended, and if not, it does without.
			_ = call(ctx, container.ResizeOptions{Height: to.Rows, Width: to.Columns})
		}
	}
	// Before API 1.42, a terminal can be given a size only once its command runs.
	resize(ctx, command.Window)
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		for open := true; open; {
			var window runtime.Window
			select {
			case window, open = <-command.Resizes:
				resize(ctx, window)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
	}
}

func converse(ctx context.Context, stream types.HijackedResponse, command runtime.Command) (err error) {
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	if command.Stdin != nil {
		go func() {
			_, _ = io.Copy(stream.Conn, command.Stdin) // The command need not read it all.
			// On a terminal, Docker takes the end of input for the end of the session.
			if !command.TTY {
				_ = stream.CloseWrite()
			}
		}()
	}
	stdout, stderr := callerOutput{cmp.Or(command.Stdout, io.Discard)}, callerOutput{cmp.Or(command.Stderr, io.Discard)}
	if command.TTY {
		_, err = io.Copy(stdout, stream.Reader)
	} else {
		_, err = stdcopy.StdCopy(stdout, stderr, stream.Reader)
	}
	return err
}

// callerOutput keeps a caller's broken socket from passing for the daemon's.
type callerOutput struct{ to io.Writer }

func (o callerOutput) Write(p []byte) (int, error) {
	n, err := o.to.Write(p)
	if err != nil {
		return n, errors.New("pass the output on: " + err.Error())
	}
	return n, nil
}

// exitCode polls, because a command's output can end before it does and there is no call that waits.
func (d *daemon) exitCode(ctx context.Context, exec string) (int, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		state, err := d.ContainerExecInspect(ctx, exec)
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		if !sleep(ctx, pause) {
			return 0, ctx.Err()
		}
	}
}

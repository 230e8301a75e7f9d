package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/display"
)

// stopWhenOutputCloses is for a command that has containers to remove. A closed
// pipe, as after `| head`, would otherwise end the process on the spot. It now
// stops the command as Ctrl-C does.
func stopWhenOutputCloses(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// Sockets raise the signal too, so it is only caught, and the writers tell whose pipe it was.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		cmd.SetContext(ctx)
		cmd.SetOut(watchPipe(cmd.OutOrStdout(), stop))
		cmd.SetErr(watchPipe(cmd.ErrOrStderr(), stop))
		return run(cmd, args)
	}
	return cmd
}

// watchPipe leaves a terminal as it is, since its closing is a SIGHUP.
func watchPipe(w io.Writer, closed func()) io.Writer {
	if display.IsTerminal(w) {
		return w
	}
	return pipe{w, closed}
}

type pipe struct {
	io.Writer
	closed func()
}

func (p pipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		p.closed()
	}
	return n, err
}

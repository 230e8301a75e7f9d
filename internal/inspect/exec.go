package inspect

import (
	"context"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

// Command is what to run in a container.
type Command struct {
	// Pod is the start of a pod's ID. It defaults to the oldest ready pod, and Container to the first.
	Pod, Container string
	Args           []string
	// NoTTY gives the command no terminal, even if this process has one.
	NoTTY bool
	// Fresh runs it in a new container like that one.
	Fresh bool
}

// Exec runs a command with this process's input and output. Its failure is a session.ExitCode.
func Exec(ctx context.Context, s session.Session, app control.App, c Command) error {
	pod, err := session.PodID(app, c.Pod)
	if err != nil {
		return err
	}
	command := client.Command{
		Pod: pod, Container: c.Container, Args: c.Args, Fresh: c.Fresh, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		TTY: !c.NoTTY && display.IsTerminal(os.Stdin) && display.IsTerminal(os.Stdout),
	}
	if command.TTY {
		before, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return err
		}
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), before) }()
		watching, stop := context.WithCancel(ctx)
		defer stop()
		command.Window, command.Resizes = watchWindow(watching, os.Stdout)
	}
	code, err := s.Sim.Exec(ctx, app.ID, command)
	if err == nil && code != 0 {
		return session.ExitCode(code)
	}
	return err
}

// resizePoll is how often a window is measured. Windows has no signal for a resize.
const resizePoll = 100 * time.Millisecond

// watchWindow returns a terminal's size, and each later one until ctx ends.
func watchWindow(ctx context.Context, terminal *os.File) (control.Window, <-chan control.Window) {
	first, resizes := windowOf(terminal), make(chan control.Window)
	go func() {
		for last, tick := first, time.Tick(resizePoll); ctx.Err() == nil; <-tick {
			if now := windowOf(terminal); now != last && now != (control.Window{}) {
				select {
				case resizes <- now:
					last = now
				case <-ctx.Done():
				}
			}
		}
	}()
	return first, resizes
}

// windowOf is zero for a terminal that does not know its size.
func windowOf(terminal *os.File) control.Window {
	columns, rows, err := term.GetSize(int(terminal.Fd()))
	if err != nil || rows < 1 || columns < 1 {
		return control.Window{}
	}
	return control.Window{Rows: rows, Columns: columns}
}

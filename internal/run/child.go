package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/session"
)

// The exit codes that shells give.
const (
	cannotExecute session.ExitCode = 126
	notFound      session.ExitCode = 127
	bySignal      session.ExitCode = 128
)

// runChild runs a command to its end, and returns its exit code unless that is
// zero. The command stays in our process group, so that it can use the terminal
// and the shell's job control covers both of us.
func runChild(interrupt context.Context, args []string, variables []api.Variable) error {
	child := exec.Command(shimmed(args[0], variables), args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = os.Environ()
	for _, v := range variables {
		if v.Unset {
			child.Env = slices.DeleteFunc(child.Env, func(entry string) bool { return strings.HasPrefix(entry, v.Name+"=") })
		} else {
			child.Env = append(child.Env, v.Name+"="+v.Value) // The last of a name counts.
		}
	}

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, passedSignals()...)
	defer signal.Stop(signals)
	if err := interrupt.Err(); err != nil {
		return bySignal + session.ExitCode(syscall.SIGINT)
	}
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "bunnysim:", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound
		}
		return cannotExecute
	}

	ended := make(chan error)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case s := <-signals:
			if !fromTerminal(s, child.Process) {
				_ = child.Process.Signal(s) // It may have just ended.
			}
		case err := <-ended:
			return asExitCode(err)
		}
	}
}

// shimmed returns the command's stand-in, if the variables put a folder with one first on PATH.
func shimmed(command string, variables []api.Variable) string {
	for _, v := range variables {
		if v.Name == "PATH" && filepath.Base(command) == command {
			if path, err := exec.LookPath(filepath.Join(filepath.SplitList(v.Value)[0], command)); err == nil {
				return path
			}
		}
	}
	return command
}

func asExitCode(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return bySignal + session.ExitCode(status.Signal())
	}
	return session.ExitCode(exit.ExitCode())
}

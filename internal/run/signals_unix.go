//go:build unix

package run

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func passedSignals() []os.Signal {
	return []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}
}

// fromTerminal reports whether a signal is taken for a key's, which the terminal
// has sent to the command too. A second Ctrl-C makes Terraform abandon its state.
func fromTerminal(s os.Signal, child *os.Process) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	// Some commands, such as timeout, leave our group, and so hear no key.
	group, _ := unix.Getpgid(child.Pid)
	ours, _ := unix.Getpgid(0)
	return err == nil && foreground == ours && foreground == group
}

package run

import (
	"os"
	"syscall"
)

func passedSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// fromTerminal is always true: a signal is an event of the console, which tells all its processes.
func fromTerminal(os.Signal, *os.Process) bool { return true }

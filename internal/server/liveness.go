package server

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Liveness says whether a process runs an instance.
type Liveness string

// An instance is Dead only on proof.
const (
	Live   Liveness = "live"
	Dead   Liveness = "dead"
	Unsure Liveness = "unsure"
)

// Judge tells the liveness of an instance that has objects on an engine, and why.
func Judge(instance docker.Instance) (verdict Liveness, why string) {
	switch claim := instance.Claim; {
	case claim != nil && !claim.Local() && instance.ContainerRuns:
		return Live, fmt.Sprintf("its container %.12s is running", claim.Container)
	case instance.Attached:
		return Live, "a process is attached to its relay"
	case claim == nil:
		return Unsure, "nothing says who runs it"
	case claim.Local():
		return judgeLocal(instance.ID, *claim)
	case claim.Container == "":
		return Unsure, fmt.Sprintf("it last ran on %s, whose processes cannot be seen from here: prune there", claim.Host)
	default:
		return Dead, fmt.Sprintf("its container %.12s has ended", claim.Container)
	}
}

// judgeLocal needs both the process and the lock: numbers are reused, and folders moved or deleted.
func judgeLocal(id string, claim docker.Claim) (Liveness, string) {
	switch exists, locked := processExists(claim.PID), state.Locked(claim.StateFile); {
	case exists && locked:
		return Live, fmt.Sprintf("process %d has %s open", claim.PID, claim.StateFile)
	case locked:
		return Unsure, fmt.Sprintf("its process has ended, but another has %s open: stop that first", claim.StateFile)
	case !exists:
		return Dead, fmt.Sprintf("its process %d has ended", claim.PID)
	}
	if owner, err := state.Check(claim.StateFile); err == nil && owner == id {
		return Dead, "no process has " + claim.StateFile + " open"
	}
	return Unsure, fmt.Sprintf("process %d is still there, though its state file is not", claim.PID)
}

// processExists errs on the side of yes.
func processExists(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		const invalidParameter = syscall.Errno(87) // how Windows says that there is none
		return runtime.GOOS != "windows" || !errors.Is(err, invalidParameter)
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// process is a server that the benchmark runs.
type process struct {
	pid  int
	stop func() error
}

// launch starts a server, and returns at its first answer.
func (b *bench) launch(ctx context.Context, ready site, name string, args ...string) (process, error) {
	cmd := exec.Command(name, args...)
	if err := cmd.Start(); err != nil {
		return process{}, err
	}
	p := process{pid: cmd.Process.Pid, stop: sync.OnceValue(func() error {
		err := cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait() // Not all of them catch the signal.
		return err
	})}
	b.onDone(p.stop)
	return p, ready.await(ctx, 200*time.Microsecond)
}

// memory returns the process's resident memory in MB.
func (p process) memory() (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.pid))
	if err != nil {
		return 0, err
	}
	var size, resident int
	_, err = fmt.Sscan(string(text), &size, &resident)
	return float64(resident*os.Getpagesize()) / 1e6, err
}

// cpu returns the processor time that the process has used.
func (p process) cpu() (total time.Duration, err error) {
	// These count nanoseconds, where the process's own stat counts hundredths of a second.
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.pid))
	for _, thread := range threads {
		text, readErr := os.ReadFile(thread)
		var running time.Duration
		_, scanErr := fmt.Sscan(string(text), &running)
		total, err = total+running, errors.Join(err, readErr, scanErr)
	}
	return total, err
}

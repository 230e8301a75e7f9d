package sim

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// noFilesError is an errors.ErrUnsupported.
type noFilesError struct{}

func (noFilesError) Error() string {
	return "simulated containers and volumes have no files: start bunnysim with --runtime docker"
}

func (noFilesError) Unwrap() error { return errors.ErrUnsupported }

// CopyIn is not supported.
func (r *Runtime) CopyIn(context.Context, string, string, io.Reader) error { return noFilesError{} }

// CopyOut is not supported.
func (r *Runtime) CopyOut(context.Context, string, string, io.Writer) error { return noFilesError{} }

// SyncFiles is not supported.
func (r *Runtime) SyncFiles(context.Context, string, []string, io.Reader) error {
	return noFilesError{}
}

// ExportVolume is not supported.
func (r *Runtime) ExportVolume(context.Context, string, io.Writer) error { return noFilesError{} }

// ImportVolume is not supported.
func (r *Runtime) ImportVolume(context.Context, string, io.Reader) error { return noFilesError{} }

// Written returns nothing, or what SetWritten gave.
func (r *Runtime) Written(ctx context.Context, runID string) (runtime.Written, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Written{}, err
	}
	defer r.mu.Unlock()
	run, ok := r.runs[runID]
	if !ok || !run.Running {
		return runtime.Written{}, fmt.Errorf("running container %s: %w", runID, runtime.ErrNotFound)
	}
	return run.written, nil
}

// SetWritten sets what Written says of a container, until that is started again.
func (r *Runtime) SetWritten(pod, container string, written runtime.Written) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.findRun(pod, container)
	if run == nil {
		return fmt.Errorf("container %q of pod %s: %w", container, pod, runtime.ErrNotFound)
	}
	run.written = written
	return nil
}

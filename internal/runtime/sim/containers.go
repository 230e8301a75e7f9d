package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type run struct {
	runtime.Run
	pod     *pod
	config  runtime.ContainerConfig
	started time.Time
	effect  Script
	written runtime.Written
	// cpu is the processor time used until metered.
	cpu     time.Duration
	metered time.Time
	// conns holds the container's end of each open connection.
	conns map[*conn]struct{}
	// lastLine is set, if at all, before ended is closed.
	lastLine runtime.LogLine
	ended    chan struct{}
}

// Start runs a container at once. If a script crashes it, or its role is to
// finish, the run returned has already ended.
func (r *Runtime) Start(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig) (runtime.Run, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Run{}, err
	}
	defer r.mu.Unlock()
	p, err := r.livePod(pod.ID)
	if err != nil {
		return runtime.Run{}, err
	}
	if earlier := r.findRun(pod.ID, config.Name); earlier != nil {
		r.removeRun(earlier)
	}

	fresh := &run{
		Run: runtime.Run{ID: workload.RandomID("0123456789abcdef", 64), Running: true},
		pod: p, config: config, started: time.Now(),
		conns: map[*conn]struct{}{}, ended: make(chan struct{}),
	}
	effect := r.effectOn(fresh.target())
	if effect.ImageMissing {
		return runtime.Run{}, imageMissing(config.Image)
	}
	if effect.StartError != "" {
		return runtime.Run{}, fmt.Errorf("%s (scripted)", effect.StartError)
	}
	for _, mount := range config.Mounts {
		r.volumes[mount.Volume] = struct{}{}
	}
	p.runs = append(p.runs, fresh)
	r.runs[fresh.ID] = fresh
	r.apply(fresh, effect)
	if config.Role == workload.Setup || config.Role == workload.Once {
		r.end(fresh, Crash{})
	}
	return fresh.Run, nil
}

// Stop ends a container at once, with exit code 0.
func (r *Runtime) Stop(ctx context.Context, pod, container string, _ time.Duration) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.mu.Unlock()
	if run := r.findRun(pod, container); run != nil {
		r.end(run, Crash{})
	}
	return nil
}

// Crash makes a running container exit, once.
func (r *Runtime) Crash(pod, container string, code int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.findRun(pod, container)
	if run == nil || !run.Running {
		return fmt.Errorf("running container %q of pod %s: %w", container, pod, runtime.ErrNotFound)
	}
	r.end(run, Crash{ExitCode: code})
	return nil
}

// Logs passes on a line that says that the run is simulated, and a scripted crash's line.
func (r *Runtime) Logs(ctx context.Context, runID string, line func(runtime.LogLine)) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	run, ok := r.runs[runID]
	r.mu.Unlock()
	if !ok {
		return fmt.Errorf("container %s: %w", runID, runtime.ErrNotFound)
	}
	line(runtime.LogLine{Time: run.started, Text: fmt.Sprintf("This container is simulated: %s is not really running.", run.config.Image)})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-run.ended:
	}
	if run.lastLine.Text != "" {
		line(run.lastLine)
	}
	return nil
}

// Stats reads the scripted load.
func (r *Runtime) Stats(ctx context.Context, runID string) (runtime.Stats, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Stats{}, err
	}
	defer r.mu.Unlock()
	run, ok := r.runs[runID]
	if !ok || !run.Running {
		return runtime.Stats{}, fmt.Errorf("running container %s: %w", runID, runtime.ErrNotFound)
	}
	run.meter()
	return runtime.Stats{Time: run.metered, CPU: run.cpu, MemoryBytes: run.effect.MemoryBytes}, nil
}

// Exec answers the commands of a container's probes, and fails for any other.
func (r *Runtime) Exec(ctx context.Context, runID string, command runtime.Command) (int, error) {
	if err := r.lock(ctx); err != nil {
		return 0, err
	}
	defer r.mu.Unlock()
	if run, ok := r.runs[runID]; ok {
		if code, isProbe := run.commandProbe(command.Args); isProbe {
			return code, nil
		}
	}
	return 0, errors.New("a simulated container has no process to run a command beside: start bunnysim with --runtime docker")
}

// RunOnce is Exec in the container of that name, since nothing else can be answered.
func (r *Runtime) RunOnce(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig, command runtime.Command) (int, error) {
	found, err := r.Pod(ctx, pod.ID)
	if err != nil {
		return 0, err
	}
	return r.Exec(ctx, found.Containers[config.Name].ID, command)
}

func (r *Runtime) findRun(pod, container string) *run {
	if p, ok := r.pods[pod]; ok {
		for _, run := range p.runs {
			if run.config.Name == container {
				return run
			}
		}
	}
	return nil
}

// apply makes a running container behave as its scripts now say.
func (r *Runtime) apply(run *run, effect Script) {
	run.meter()
	run.effect = effect
	switch limit := run.config.Limits.MemoryBytes; {
	case effect.Crash != nil:
		r.end(run, *effect.Crash)
	case limit > 0 && effect.MemoryBytes > limit:
		r.end(run, Crash{OutOfMemory: true})
	}
}

func (r *Runtime) end(run *run, how Crash) {
	if !run.Running {
		return
	}
	if how.OutOfMemory && how.ExitCode == 0 {
		how.ExitCode = runtime.ExitKilled
	}
	run.Running, run.ExitCode, run.OutOfMemory = false, how.ExitCode, how.OutOfMemory
	run.lastLine = runtime.LogLine{Time: time.Now(), Stderr: true, Text: how.Log}
	close(run.ended)
	run.hangUp()
	r.tell(runtime.Change{Pod: run.pod.config.ID})
}

func (r *Runtime) removeRun(gone *run) {
	r.end(gone, Crash{ExitCode: runtime.ExitKilled})
	gone.pod.runs = slices.DeleteFunc(gone.pod.runs, func(other *run) bool { return other == gone })
	delete(r.runs, gone.ID)
}

func (run *run) target() target {
	return target{workload: run.pod.config.Workload, pod: run.pod.config.ID, container: run.config.Name, image: run.config.Image}
}

// meter brings run.cpu up to now.
func (run *run) meter() {
	cores := run.effect.CPUs
	if limit := run.config.Limits.CPUs; limit > 0 {
		cores = min(cores, limit)
	}
	now := time.Now()
	run.cpu += time.Duration(cores * float64(now.Sub(run.metered)))
	run.metered = now
}

func (run *run) hangUp() {
	for c := range run.conns {
		c.Close()
	}
}

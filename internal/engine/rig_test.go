package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// rig is an engine on the simulated runtime, in a synctest bubble. It stands in
// for the edge and the observer, and notes what they are told.
type rig struct {
	*engine.Engine
	t             *testing.T
	key           workload.Key
	runtime       *sim.Runtime
	store         *state.Store
	dir           string
	maxPods       int
	warmPods      int
	warmAtStart   bool
	deadlineSlack time.Duration
	clock         *clock.Clock
	scale         float64
	rules         workload.Rules
	stop          func()

	mu       sync.Mutex
	backends []workload.Backend
	events   []workload.Event
	lines    []workload.LogLine
	log      string
	findings []workload.Finding
	// dropped is how many requests each stopping pod fails.
	dropped int
	// inFlight is how long the edge takes to drain a pod.
	inFlight time.Duration
	// lag is how long the runtime takes to look at a pod.
	lag time.Duration
	// startLag is how long it takes to start a container.
	startLag time.Duration
	// removalLag is how long it takes to get to the removal of a volume.
	removalLag     time.Duration
	ignoresSigterm bool
	// signalled is when a container last got SIGTERM.
	signalled   time.Time
	volumeBytes atomic.Int64
}

// slowRuntime is the rig's runtime, as slow as the rig says.
type slowRuntime struct {
	*sim.Runtime
	rig *rig
}

func (s slowRuntime) Stop(ctx context.Context, pod, container string, grace time.Duration) error {
	s.rig.mu.Lock()
	s.rig.signalled = time.Now()
	s.rig.mu.Unlock()
	if s.rig.ignoresSigterm && clock.SleepReal(ctx, grace) {
		_ = s.Crash(pod, container, runtime.ExitKilled) // it may not be running
	}
	return s.Runtime.Stop(ctx, pod, container, grace)
}

func (s slowRuntime) Pod(ctx context.Context, id string) (runtime.Pod, error) {
	if s.rig.lag > 0 && !clock.SleepReal(ctx, s.rig.lag) {
		return runtime.Pod{}, ctx.Err()
	}
	return s.Runtime.Pod(ctx, id)
}

func (s slowRuntime) Start(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig) (runtime.Run, error) {
	clock.SleepReal(ctx, s.rig.startLag)
	return s.Runtime.Start(ctx, pod, config)
}

func (s slowRuntime) RemoveVolume(ctx context.Context, id string) error {
	clock.SleepReal(ctx, s.rig.removalLag)
	return s.Runtime.RemoveVolume(ctx, id)
}

func (s slowRuntime) VolumeUsage(ctx context.Context, ids []string) (map[string]int64, error) {
	used, err := s.Runtime.VolumeUsage(ctx, ids)
	for id := range used {
		used[id] = s.rig.volumeBytes.Load()
	}
	return used, err
}

func withRig(t *testing.T, maxPods int, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, key: workload.Key{Account: "a", ID: "app"}, runtime: sim.New(), dir: t.TempDir(), maxPods: maxPods}
		r.start()
		defer func() {
			r.runtime.SetAway(false)
			r.stop()
			r.must(r.runtime.Close(t.Context()))
			if t.Failed() {
				for _, e := range r.events {
					t.Log(e.Time.Format(time.TimeOnly), e.Pod, e.Container, e.Reason, e.Message)
				}
			}
		}()
		test(t, r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() {
	var err error
	r.store, err = state.Open(r.dir)
	r.must(err)
	r.clock = clock.New(cmp.Or(r.scale, 1))
	r.Engine, err = engine.New(engine.Config{
		Store: r.store, Runtime: slowRuntime{r.runtime, r}, Clock: r.clock, Edge: r, Observer: r, Log: slog.New(slog.NewTextHandler(r, nil)),
		Pull: workload.PullMissing, MaxPods: r.maxPods, WarmPods: r.warmPods, WarmAtStart: r.warmAtStart, RealProcesses: true, MinUptime: time.Second, DeadlineSlack: r.deadlineSlack, SampleGap: time.Second, ShutdownGrace: 10 * time.Second,
	})
	r.must(err)
	r.must(r.store.Watch(r.Apply))
	r.SetRules("", r.rules)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
		r.must(r.store.Close())
	}
	synctest.Wait()
}

// restartWith starts the engine again, after a change of the rig.
func (r *rig) restartWith(change func()) {
	r.stop()
	change()
	r.start()
}

// kill ends the engine as SIGKILL would: nothing more reaches the runtime or the state file.
func (r *rig) kill() {
	synctest.Wait()
	file, err := os.ReadFile(filepath.Join(r.dir, state.FileName))
	r.must(err)
	r.runtime.SetAway(true)
	r.stop()
	r.runtime.SetAway(false)
	r.must(os.WriteFile(filepath.Join(r.dir, state.FileName), file, 0o600))
}

func (r *rig) spec(pods int, containers ...workload.Container) workload.Spec {
	return workload.Spec{
		Key:     r.key,
		Rollout: workload.RolloutPolicy{Deadline: 10 * time.Minute, RetryAfter: time.Minute},
		Revisions: []workload.Revision{{
			Scale:     workload.Scale{Min: pods, Max: pods},
			Placement: workload.Placement{Required: []string{"DE"}},
			Template: workload.PodTemplate{
				Containers: containers,
				Grace:      30 * time.Second,
				Restart:    workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 300 * time.Second, ResetAfter: 10 * time.Minute, Limit: 10},
			},
		}},
	}
}

func (r *rig) put(spec workload.Spec) {
	r.must(r.store.Update(spec.Account, func(tx *state.Tx) error { return state.Workloads.Put(tx, spec.ID, spec) }))
	synctest.Wait()
}

func (r *rig) delete() {
	r.must(r.store.Update(r.key.Account, func(tx *state.Tx) error { return state.Workloads.Delete(tx, r.key.ID) }))
	synctest.Wait()
}

func (r *rig) script(scripts ...sim.Script) {
	r.must(r.runtime.SetScripts(r.key.Account, scripts))
	synctest.Wait()
}

func (r *rig) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) pod() workload.PodStatus { return r.Status(r.key).Pods[0] }

// expect compares the phase, the number of pods on the edge and the restarts of the first pod's containers.
func (r *rig) expect(when string, phase workload.Phase, onEdge int, restarts ...int) {
	r.t.Helper()
	status := r.Status(r.key)
	var gotRestarts []int
	for i := range restarts {
		gotRestarts = append(gotRestarts, status.Pods[0].Containers[i].Restarts)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	const format = "%s, %d on the edge, restarts %v"
	if got, want := fmt.Sprintf(format, status.Phase, len(r.backends), gotRestarts), fmt.Sprintf(format, phase, onEdge, restarts); got != want {
		r.t.Fatalf("%s: got %s (%s), want %s", when, got, status.Message, want)
	}
}

func (r *rig) told(reason workload.Reason) []workload.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.events), func(e workload.Event) bool { return e.Reason != reason })
}

func (r *rig) SetBackends(_ workload.Key, ready []workload.Backend) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backends = ready
}

func (r *rig) Drain(ctx context.Context, _ string) {
	select {
	case <-time.After(r.inFlight):
	case <-ctx.Done():
	}
}

func (r *rig) Event(e workload.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

func (r *rig) Log(line workload.LogLine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, line)
}

func (r *rig) CountDropped(string) func() int { return func() int { return r.dropped } }

func (r *rig) Report(_ workload.Key, f workload.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(slices.DeleteFunc(r.findings, func(old workload.Finding) bool { return old.Code == f.Code && old.Subject == f.Subject }), f)
}

func (r *rig) Withdraw(_ workload.Key, _ string, codes ...workload.FindingCode) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = slices.DeleteFunc(r.findings, func(f workload.Finding) bool { return slices.Contains(codes, f.Code) })
}

// Write takes the engine's own log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log += string(p)
	return len(p), nil
}

func (r *rig) Addresses(workload.Key) []string        { return nil }
func (r *rig) Release(workload.Key, workload.Release) {}
func (r *rig) Sample(workload.Sample)                 {}

func container(name string, probes workload.Probes) workload.Container {
	return workload.Container{Name: name, Image: workload.Image{Repository: "docker.io/example/" + name, Tag: "1"}, Probes: probes}
}

func plain(name string) workload.Container { return container(name, workload.Probes{}) }

// probe checks a path after delay seconds and then every ten, and fails at the third miss.
func probe(path string, delay time.Duration) *workload.Probe {
	return &workload.Probe{
		Delay: delay * time.Second, Period: 10 * time.Second, Timeout: time.Second, FailureThreshold: 3, SuccessThreshold: 1,
		HTTP: &workload.HTTPCheck{Port: 80, Path: path},
	}
}

func failing(name string, role workload.ProbeRole) sim.Script {
	return sim.Script{Container: name, FailProbes: []workload.ProbeRole{role}}
}

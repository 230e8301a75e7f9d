package runtimetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type suite struct {
	Subject
	rt       runtime.Runtime
	key      workload.Key
	services *Services

	mu      sync.Mutex
	changes []runtime.Change
}

func newSuite(t *testing.T, subject Subject) *suite {
	s := &suite{Subject: subject, key: workload.Key{Account: "suite", ID: "app"}}
	s.rt, s.services = s.open(t), &Services{Name: "suite", Port: 28669}
	s.rt.SetServices(s.services)
	testkit.Must(t, s.rt.Ping(t.Context()))

	var watcher sync.WaitGroup
	watcher.Go(func() {
		err := s.rt.Watch(t.Context(), func(change runtime.Change) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.changes = append(s.changes, change)
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("Watch returned %v, want the end of its context", err)
		}
	})
	t.Cleanup(watcher.Wait)
	s.awaitChange(t, runtime.Change{})
	return s
}

func (s *suite) open(t *testing.T) runtime.Runtime {
	rt := s.New(t)
	t.Cleanup(func() { testkit.Must(t, rt.Close(context.WithoutCancel(t.Context()))) })
	return rt
}

func (s *suite) forgetChanges() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = nil
}

func (s *suite) awaitChange(t *testing.T, want runtime.Change) {
	t.Helper()
	testkit.Eventually(t, "Watch tells of the change", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Contains(s.changes, want)
	})
}

// createPod makes a pod that goes when the test ends.
func (s *suite) createPod(t *testing.T) runtime.PodConfig {
	t.Helper()
	return s.createPodOf(t, s.key)
}

func (s *suite) createPodOf(t *testing.T, owner workload.Key) runtime.PodConfig {
	t.Helper()
	pod := runtime.PodConfig{
		ID:       workload.RandomID(workload.Alphanumeric, 14),
		Workload: owner,
		Name:     "My app / 1",
		Region:   "DE",
		Hash:     "0123456789abcdef",
	}
	t.Cleanup(func() { testkit.Must(t, s.rt.RemovePod(context.WithoutCancel(t.Context()), pod.ID)) })
	_, err := s.rt.CreatePod(t.Context(), pod)
	testkit.Must(t, err)
	return pod
}

func (s *suite) pod(t *testing.T, pod runtime.PodConfig) runtime.Pod {
	t.Helper()
	found, err := s.rt.Pod(t.Context(), pod.ID)
	testkit.Must(t, err)
	return found
}

func (s *suite) config(t *testing.T, pod runtime.PodConfig, name string, behavior Behavior) runtime.ContainerConfig {
	t.Helper()
	container := s.Container(t, s.rt, pod, name, behavior)
	container.Name = name
	image, err := s.rt.Image(t.Context(), container.Image)
	testkit.Must(t, err)
	return runtime.ContainerConfig{Container: container, ImageID: image.ID}
}

func (s *suite) start(t *testing.T, pod runtime.PodConfig, name string, behavior Behavior) runtime.Run {
	t.Helper()
	run, err := s.rt.Start(t.Context(), pod, s.config(t, pod, name, behavior))
	testkit.Must(t, err)
	return run
}

// serve starts a container that Serves, and waits until it does.
func (s *suite) serve(t *testing.T, pod runtime.PodConfig, name string) runtime.Run {
	t.Helper()
	run := s.start(t, pod, name, Serves)
	testkit.Eventually(t, "the HTTP port opens", func() bool {
		conn, err := s.rt.Dial(t.Context(), pod.ID, "tcp", HTTPPort)
		return err == nil && conn.Close() == nil
	})
	return run
}

func (s *suite) awaitExit(t *testing.T, pod runtime.PodConfig, name string) (run runtime.Run) {
	t.Helper()
	testkit.Eventually(t, name+" ends", func() bool {
		run = s.pod(t, pod).Containers[name]
		return run.ID != "" && !run.Running
	})
	return run
}

func wantNotFound(t *testing.T, call string, err error) {
	t.Helper()
	if !errors.Is(err, runtime.ErrNotFound) || errors.Is(err, workload.ErrRuntimeAway) {
		t.Errorf("%s returned %v, want ErrNotFound", call, err)
	}
}

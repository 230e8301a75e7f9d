package runtimetest

import (
	"net"
	"slices"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func (s *suite) pods(t *testing.T) {
	pod := s.createPod(t)
	fresh := s.pod(t, pod)

	t.Run("ANewPodRunsEmpty", func(t *testing.T) {
		if !fresh.Running || len(fresh.Containers) != 0 || net.ParseIP(fresh.IP) == nil || net.ParseIP(fresh.HostIP) == nil {
			t.Errorf("pod is %+v", fresh)
		}
		wantPods(t, s.rt, pod.ID)
	})
	run := s.start(t, pod, "app", Serves)
	t.Run("CreatingAgainReturnsTheRunningPod", func(t *testing.T) {
		again, err := s.rt.CreatePod(t.Context(), pod)
		testkit.Must(t, err)
		if !again.Running || again.IP != fresh.IP || s.pod(t, pod).Containers["app"].ID != run.ID {
			t.Errorf("pod is %+v, was %+v", again, fresh)
		}
	})
	t.Run("AnotherInstanceNeitherSeesNorRemovesIt", func(t *testing.T) {
		other := s.open(t)
		wantPods(t, other)
		_, err := other.Pod(t.Context(), pod.ID)
		wantNotFound(t, "Pod", err)
		testkit.Must(t, other.RemovePod(t.Context(), pod.ID))
		testkit.Must(t, other.Close(t.Context()))
		if now := s.pod(t, pod); !now.Running || !now.Containers["app"].Running {
			t.Errorf("pod is %+v", now)
		}
	})
	t.Run("ADeadSandboxIsADeadPod", func(t *testing.T) {
		s.forgetChanges()
		s.KillSandbox(t, s.rt, pod.ID, run)
		s.awaitChange(t, runtime.Change{Pod: pod.ID})
		testkit.Eventually(t, "the pod is dead", func() bool { return !s.pod(t, pod).Running })
		wantPods(t, s.rt, pod.ID)
	})
	t.Run("RemovingLeavesNothing", func(t *testing.T) {
		s.forgetChanges()
		testkit.Must(t, s.rt.RemovePod(t.Context(), pod.ID))
		s.awaitChange(t, runtime.Change{Pod: pod.ID})
		wantPods(t, s.rt)
		_, err := s.rt.Pod(t.Context(), pod.ID)
		wantNotFound(t, "Pod", err)
		_, err = s.rt.Dial(t.Context(), pod.ID, "tcp", HTTPPort)
		wantNotFound(t, "Dial", err)
		_, err = s.rt.Forward(t.Context(), pod.ID, HTTPPort)
		wantNotFound(t, "Forward", err)
		_, err = s.rt.Stats(t.Context(), run.ID)
		wantNotFound(t, "Stats", err)
		wantNotFound(t, "Logs", s.rt.Logs(t.Context(), run.ID, func(runtime.LogLine) {}))
	})
	t.Run("RemovingAMissingPodIsNoError", func(t *testing.T) {
		testkit.Must(t, s.rt.RemovePod(t.Context(), pod.ID))
	})
}

func (s *suite) close(t *testing.T) {
	s.start(t, s.createPod(t), "app", Serves)
	testkit.Must(t, s.rt.Close(t.Context()))
	wantPods(t, s.rt)
	if _, err := s.rt.Image(t.Context(), s.Image(t)); err != nil {
		t.Errorf("the image did not outlive Close: %v", err)
	}
}

func wantPods(t *testing.T, rt runtime.Runtime, want ...string) {
	t.Helper()
	if ids, err := rt.PodIDs(t.Context()); err != nil || !slices.Equal(ids, want) {
		t.Errorf("PodIDs returned %q, %v; want %q", ids, err, want)
	}
}

package runtimetest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (s *suite) containers(t *testing.T) {
	pod := s.createPod(t)
	for _, rule := range []struct {
		name string
		test func(*testing.T, runtime.PodConfig)
	}{
		{"StartReplacesTheEarlierRun", s.startReplaces},
		{"LogsFollowARunUntilStopEndsIt", s.logsFollow},
		{"AnExitIsToldAndLeavesTheOthersAlone", s.exit},
		{"RunningOutOfMemoryIsTold", s.outOfMemory},
		{"ABadCommandLeavesNoRun", s.badCommand},
		{"StatsMeasureUse", s.stats},
	} {
		t.Run(rule.name, func(t *testing.T) { rule.test(t, pod) })
	}
}

// server is a name that is no good as a name in Docker.
const server = "Web server / ü"

func (s *suite) startReplaces(t *testing.T, pod runtime.PodConfig) {
	first := s.start(t, pod, server, Serves)
	config := s.config(t, pod, server, Serves)
	// Limits beyond the machine's size are lowered, and the ID decides what runs.
	config.Limits = workload.Limits{CPUs: 4096, MemoryBytes: 1 << 50}
	config.Image.Tag = "gone"
	second, err := s.rt.Start(t.Context(), pod, config)
	testkit.Must(t, err)
	if !second.Running || !hexID.MatchString(second.ID) || second.ID == first.ID {
		t.Errorf("the runs are %+v and %+v", first, second)
	}
	if runs := s.pod(t, pod).Containers; len(runs) != 1 || runs[server] != second {
		t.Errorf("the pod holds %+v, want only %+v", runs, second)
	}
}

func (s *suite) logsFollow(t *testing.T, pod runtime.PodConfig) {
	run := s.serve(t, pod, server)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	lines, ended := make(chan runtime.LogLine, 100), make(chan error, 1)
	go func() { ended <- s.rt.Logs(ctx, run.ID, func(line runtime.LogLine) { lines <- line }) }()
	select {
	case line := <-lines:
		if line.Text == "" || line.Stderr || line.Time.IsZero() {
			t.Errorf("the first line is %+v", line)
		}
	case err := <-ended:
		t.Fatalf("Logs returned %v while the run lasted", err)
	}

	testkit.Must(t, s.rt.Stop(t.Context(), pod.ID, server, testkit.Timeout))
	if got, want := s.pod(t, pod).Containers[server], (runtime.Run{ID: run.ID}); got != want {
		t.Errorf("after Stop the run is %+v, want %+v", got, want)
	}
	testkit.Must(t, <-ended)
	testkit.Must(t, s.rt.Stop(t.Context(), pod.ID, server, testkit.Timeout))
	testkit.Must(t, s.rt.Stop(t.Context(), pod.ID, "never started", testkit.Timeout))
}

func (s *suite) exit(t *testing.T, pod runtime.PodConfig) {
	sibling := s.start(t, pod, server, Serves)
	before := s.pod(t, pod)
	s.forgetChanges()
	run := s.start(t, pod, "job", Exits)
	s.awaitChange(t, runtime.Change{Pod: pod.ID})
	if got, want := s.awaitExit(t, pod, "job"), (runtime.Run{ID: run.ID, ExitCode: ExitCode}); got != want {
		t.Errorf("the run is %+v, want %+v", got, want)
	}
	if after := s.pod(t, pod); !after.Running || after.IP != before.IP || after.Containers[server] != sibling {
		t.Errorf("the pod is %+v, was %+v", after, before)
	}

	var last runtime.LogLine
	testkit.Must(t, s.rt.Logs(t.Context(), run.ID, func(line runtime.LogLine) { last = line }))
	if last.Text != LastLine || !last.Stderr {
		t.Errorf("the last line is %+v, want %q on stderr", last, LastLine)
	}
}

// Docker now and then records only the kill, and not its cause. So each run
// must be killed, and one of three be told as out of memory.
func (s *suite) outOfMemory(t *testing.T, pod runtime.PodConfig) {
	s.requireMeters(t, s.start(t, pod, "glutton", Busy))
	for range 3 {
		s.start(t, pod, "glutton", Overeats)
		run := s.awaitExit(t, pod, "glutton")
		if run.ExitCode != runtime.ExitKilled {
			t.Fatalf("the run is %+v", run)
		}
		if run.OutOfMemory {
			return
		}
	}
	t.Error("no kill was told as out of memory")
}

func (s *suite) badCommand(t *testing.T, pod runtime.PodConfig) {
	_, err := s.rt.Start(t.Context(), pod, s.config(t, pod, "typo", CannotStart))
	if err == nil || errors.Is(err, workload.ErrRuntimeAway) {
		t.Errorf("Start returned %v, want an error that is the pod's fault", err)
	}
	if run, ok := s.pod(t, pod).Containers["typo"]; ok {
		t.Errorf("it left the run %+v", run)
	}
}

func (s *suite) stats(t *testing.T, pod runtime.PodConfig) {
	run := s.start(t, pod, "busy", Busy)
	s.requireMeters(t, run)
	first, err := s.rt.Stats(t.Context(), run.ID)
	testkit.Must(t, err)
	testkit.Eventually(t, "the meters show the load", func() bool {
		now, err := s.rt.Stats(t.Context(), run.ID)
		testkit.Must(t, err)
		return now.Time.After(first.Time) && now.CPU > first.CPU+20*time.Millisecond && now.MemoryBytes >= BusyBytes
	})
}

func (s *suite) volumes(t *testing.T) {
	made, missing := uuid.NewString(), uuid.NewString()
	t.Cleanup(func() { testkit.Must(t, s.rt.RemoveVolume(context.WithoutCancel(t.Context()), made)) })
	wantInstances := func(t *testing.T, want int) {
		t.Helper()
		usage, err := s.rt.VolumeUsage(t.Context(), []string{made, missing})
		testkit.Must(t, err)
		if _, listed := usage[missing]; listed || len(usage) != want {
			t.Errorf("usage is %v, want %d instances and not %s", usage, want, missing)
		}
		if ids := testkit.Value(s.rt.VolumeIDs(t.Context()))(t); !slices.Equal(ids, []string{made}[:want]) {
			t.Errorf("VolumeIDs returned %q, want %d", ids, want)
		}
	}

	t.Run("StartMakesAnInstanceThatOutlivesItsPod", func(t *testing.T) {
		pod := s.createPod(t)
		config := s.config(t, pod, "app", Serves)
		config.Mounts = []workload.Mount{{Volume: made, Path: "/data"}}
		_, err := s.rt.Start(t.Context(), pod, config)
		testkit.Must(t, err)
		testkit.Must(t, s.rt.RemovePod(t.Context(), pod.ID))
		wantInstances(t, 1)
	})
	t.Run("RemovingDeletesIt", func(t *testing.T) {
		testkit.Must(t, s.rt.RemoveVolume(t.Context(), made))
		wantInstances(t, 0)
	})
	t.Run("RemovingAMissingOneIsNoError", func(t *testing.T) {
		testkit.Must(t, s.rt.RemoveVolume(t.Context(), missing))
	})
}

// requireMeters skips a test where use is neither measured nor limited, as on some rootless engines.
func (s *suite) requireMeters(t *testing.T, run runtime.Run) {
	t.Helper()
	if _, err := s.rt.Stats(t.Context(), run.ID); errors.Is(err, errors.ErrUnsupported) {
		testkit.Missing(t, "cgroups: %v", err)
	}
}

package engine_test

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func withVariable(c workload.Container, value string) workload.Container {
	c.Env = []workload.EnvVar{{Name: "V", Value: value}}
	return c
}

// withDevelopment runs web and db, under development from before they exist.
func withDevelopment(t *testing.T, web workload.Container, dev engine.Development, test func(t *testing.T, r *rig, end func())) {
	withRules(t, workload.Rules{Findings: true, EvictAboveBytes: 1e9}, func(t *testing.T, r *rig) {
		end := r.Develop(r.key.Account, "", dev)
		r.put(r.spec(1, web, plain("db")))
		r.after(time.Minute)
		r.expect("at first", workload.Active, 1, 0, 0)
		test(t, r, end)
	})
}

// expectRuns compares the number of starts of each container in the only pod.
func (r *rig) expectRuns(when string, want ...int) {
	r.t.Helper()
	var got []int
	for _, p := range r.Status(r.key).Pods {
		for _, c := range p.Containers {
			got = append(got, c.Run)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s: the containers have had %v runs, want %v", when, got, want)
	}
}

func TestDevelopmentReplacesOnlyTheContainerThatChanged(t *testing.T) {
	var archived []string
	dev := engine.Development{Archive: func(container string) func(io.Writer) error {
		archived = append(archived, container)
		return nil
	}}
	withDevelopment(t, plain("web"), dev, func(t *testing.T, r *rig, end func()) {
		before := r.pod()
		r.ignoresSigterm = true
		next := plain("web")
		next.Image.Tag = "2"
		r.put(r.spec(1, next, plain("db")))
		r.expect("at the change", workload.Progressing, 0)
		r.after(3100 * time.Millisecond) // a short grace period, and the uptime that is asked of any start
		r.expect("after it", workload.Active, 1, 0, 0)
		r.expectRuns("after it", 2, 1)
		if after := r.pod(); after.Outdated || after.Containers[0].ImageID == before.Containers[0].ImageID || after.Containers[1].ImageID != before.Containers[1].ImageID {
			t.Errorf("the pod was %+v, and is %+v", before, after)
		}
		if want := []string{"web", "db", "web"}; !slices.Equal(archived, want) {
			t.Errorf("archives were asked for %v, want %v", archived, want)
		}

		end()
		r.kill()
		r.start()
		r.after(time.Hour)
		r.expectRuns("after a kill", 2, 1)
		r.put(r.spec(1, withVariable(next, "a"), plain("db")))
		r.after(time.Minute)
		r.expectRuns("after a change with no development, in a new pod", 1, 1)
	})
}

func TestDevelopmentRollsOutAnotherSetOfContainers(t *testing.T) {
	withDevelopment(t, plain("web"), engine.Development{}, func(_ *testing.T, r *rig, _ func()) {
		r.put(r.spec(1, plain("web"), plain("db"), plain("cache")))
		r.after(time.Minute)
		r.expectRuns("afterwards", 1, 1, 1)
	})
}

func TestDevelopmentNeverGivesUpAndARestartEndsTheBackOff(t *testing.T) {
	withDevelopment(t, plain("web"), engine.Development{}, func(t *testing.T, r *rig, _ func()) {
		r.script(sim.Script{Container: "web", Crash: &sim.Crash{ExitCode: 1}})
		r.put(r.spec(1, withVariable(plain("web"), "broken"), plain("db")))
		r.after(2 * time.Hour)
		r.expect("after two hours of crashes", workload.Progressing, 0)

		r.script()
		if err := r.RestartContainer(r.key, "other"); !errors.Is(err, workload.ErrNoContainer) {
			t.Errorf("an unknown container gave %v", err)
		}
		r.must(r.RestartContainer(r.key, "web"))
		r.after(time.Second)
		if r.expect("after the restart", workload.Active, 1); r.pod().Containers[1].Run != 1 {
			t.Error("the database was restarted")
		}
	})
}

func TestPausedProcessKeepsItsPlaceUntilDevelopmentEnds(t *testing.T) {
	web := container("web", workload.Probes{Readiness: probe("/", 0), Liveness: probe("/", 0)})
	withDevelopment(t, web, engine.Development{}, func(t *testing.T, r *rig, end func()) {
		r.must(r.runtime.SetWritten(r.pod().ID, "web", runtime.Written{Bytes: 2e9, Files: []runtime.WrittenFile{{Path: "/app/a.db", Bytes: 2e9}}}))
		r.script(failing("web", workload.Liveness))
		r.after(time.Hour)
		r.expect("while it is paused", workload.Active, 1, 0)
		r.expectFindings("while it is paused")
		if len(r.told(workload.ReasonProbeFailed)) == 0 {
			t.Error("the probes did not report")
		}
		end()
		r.after(15 * time.Second)
		r.expect("afterwards", workload.Progressing, 0, 1)
	})
}

func TestOnlyAStartThatReachesAThresholdIsAWarning(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.script(failing("web", workload.Readiness))
		r.put(r.spec(1, container("web", workload.Probes{Readiness: probe("/", 0)})))
		r.after(25 * time.Second)
		r.script()
		r.after(10 * time.Second)
		r.script(failing("web", workload.Readiness))
		r.after(10 * time.Second)
		var got []bool
		for _, e := range r.told(workload.ReasonProbeFailed) {
			got = append(got, e.Warning)
		}
		if want := []bool{false, false, true, true}; !slices.Equal(got, want) {
			t.Errorf("the failures are warnings: %v, want %v", got, want)
		}
	})
}

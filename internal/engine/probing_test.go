package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// These are the rules of probing that the engine keeps. Package probes tests the others.

func TestNoVisitorUntilEveryContainerIsStartedAndReady(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.put(r.spec(1,
			container("web", workload.Probes{Readiness: probe("/ready", 5)}),
			container("slow", workload.Probes{Startup: probe("/started", 20)})))
		r.after(19 * time.Second)
		r.expect("with one container ready", workload.Progressing, 0)
		r.after(time.Second)
		r.expect("with both ready", workload.Active, 1)
	})
}

func TestWithoutProbesRunningIsReadyButNotStraightAfterAnExit(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		r.expect("at its start", workload.Progressing, 1)
		r.after(time.Second)
		r.expect("once it has settled", workload.Active, 1)

		r.must(r.runtime.Crash(r.pod().ID, "web", 0))
		r.after(1999 * time.Millisecond)
		r.expect("just after its restart", workload.Progressing, 0, 1)
		r.after(time.Millisecond)
		r.expect("two seconds after its restart", workload.Active, 1, 1)
	})
}

func TestAnExitThatIsToldLateDoesNotPassForStayingUp(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.lag = 3 * time.Second
		r.put(r.spec(1, plain("web")))
		r.must(r.runtime.Crash(r.pod().ID, "web", 1))
		r.after(2 * time.Second)
		r.expect("before the exit is known", workload.Progressing, 1, 0)
		r.after(time.Second)
		r.expect("at its restart", workload.Progressing, 0, 1)

		r.must(r.runtime.Crash(r.pod().ID, "web", 1))
		r.after(2500 * time.Millisecond)
		r.expect("before the second exit is known", workload.Progressing, 0, 1)
	})
}

func TestStartupOrLivenessFailureRestartsThatContainerAlone(t *testing.T) {
	for role, probes := range map[workload.ProbeRole]workload.Probes{
		workload.Startup:  {Startup: probe("/p", 10)},
		workload.Liveness: {Liveness: probe("/p", 10)},
	} {
		withRig(t, 0, func(t *testing.T, r *rig) {
			r.script(failing("web", role))
			r.put(r.spec(1, container("web", probes), plain("sidecar")))
			r.after(29 * time.Second)
			before := r.pod()
			r.after(time.Second)
			r.expect("at the third failure", workload.Progressing, 0, 1, 0)

			after := r.pod()
			if before.Containers[0].Restarts != 0 || after.IP != before.IP || after.Containers[1].RunID != before.Containers[1].RunID {
				t.Errorf("the pod went from %+v to %+v", before, after)
			}
			// On the simulated runtime, only a graceful stop exits with 0.
			if web := after.Containers[0]; *web.ExitCode != 0 || !strings.Contains(web.Message, string(role)+" probe failed (3 of 3)") {
				t.Errorf("the container exited with %d and says %q", *web.ExitCode, web.Message)
			}
		})
	}
}

func TestReadinessFailureDoesNotRestart(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		readiness := probe("/ready", 10)
		readiness.SuccessThreshold = 2
		r.put(r.spec(1, container("web", workload.Probes{Readiness: readiness})))
		r.after(20 * time.Second)
		r.script(failing("web", workload.Readiness))
		r.after(20 * time.Second)
		r.expect("after two failures", workload.Active, 1, 0)
		r.after(10 * time.Minute)
		r.expect("after many", workload.Progressing, 0, 0)
		r.script()
		r.after(10 * time.Second)
		r.expect("after one pass", workload.Progressing, 0, 0)
		r.after(10 * time.Second)
		r.expect("after two", workload.Active, 1, 0)
	})
}

func TestAnOutageOfTheRuntimeRestartsNothing(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, container("web", workload.Probes{Liveness: probe("/live", 1)})))
		r.after(time.Minute)
		run := r.pod().Containers[0].RunID

		r.runtime.SetAway(true)
		r.after(time.Hour)
		r.expect("during the outage", workload.Progressing, 1, 0)
		if reason := r.pod().Containers[0].Reason; reason != workload.ReasonRuntimeAway {
			t.Errorf("the reason is %q", reason)
		}
		r.runtime.SetAway(false)
		r.after(2 * time.Second)
		r.expect("after it", workload.Active, 1, 0)
		if r.pod().Containers[0].RunID != run || len(r.told(workload.ReasonProbeFailed)) > 0 {
			t.Error("the outage was held against the container")
		}
	})
}

func TestALostSandboxFailsNoProbe(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.lag = 15 * time.Second
		r.put(r.spec(1, container("web", workload.Probes{Liveness: probe("/live", 1)})))
		r.after(time.Minute)
		r.must(r.runtime.KillSandbox(r.pod().ID))
		r.after(2 * time.Minute)
		r.expect("once it is built again", workload.Active, 1, 0)
		if failed := r.told(workload.ReasonProbeFailed); len(failed) > 0 {
			t.Errorf("got %+v", failed)
		}
	})
}

// The telemetry package tests that events of one topic are folded.
func TestEachFailedCheckIsAnEventOfOneTopic(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.script(failing("web", workload.Readiness))
		r.put(r.spec(1, container("web", workload.Probes{Readiness: probe("/ready", 10)})))
		r.after(40 * time.Second)
		events := r.told(workload.ReasonProbeFailed)
		counts := []string{"1 of 3", "2 of 3", "3 of 3", "4 in a row"}
		if len(events) != len(counts) {
			t.Fatalf("got %d events, want %d", len(events), len(counts))
		}
		for i, e := range events {
			if want := "readiness probe failed (" + counts[i] + "): GET :80/ready answered 503: "; !strings.HasPrefix(e.Message, want) || e.Topic == "" || e.Topic != events[0].Topic {
				t.Errorf("got %+v, want %q", e, want)
			}
		}
	})
}

func TestAStoppingPodIsDrainedAndNoLongerChecked(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.inFlight = 29 * time.Second
		liveness := probe("/live", 1)
		liveness.FailureThreshold = 1
		r.put(r.spec(1, container("web", workload.Probes{Liveness: liveness})))
		r.after(time.Minute)
		id := r.pod().ID

		r.delete()
		r.script(failing("web", workload.Liveness))
		r.after(28 * time.Second)
		r.expect("while it drains", workload.Inactive, 0, 0)
		pod, err := r.runtime.Pod(t.Context(), id)
		if err != nil || !pod.Containers["web"].Running || len(r.told(workload.ReasonProbeFailed)) > 0 {
			t.Errorf("the draining pod was checked or stopped: %+v, %v", pod, err)
		}
		r.after(time.Second)
		if left, _ := r.runtime.PodIDs(t.Context()); len(left)+len(r.Workloads("a")) > 0 {
			t.Errorf("%v and %v are left", left, r.Workloads("a"))
		}
	})
}

func TestAnAdoptedPodThatWasReadyStaysReady(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, container("web", workload.Probes{Startup: probe("/started", 10), Readiness: probe("/ready", 10)})))
		r.must(r.runtime.Crash(r.pod().ID, "web", 1))
		r.after(time.Minute)
		run := r.pod().Containers[0].RunID

		r.kill()
		r.start()
		r.expect("at the new start", workload.Active, 1, 1)
		if got := r.pod().Containers[0].RunID; got != run {
			t.Errorf("the run went from %s to %s", run, got)
		}
	})
}

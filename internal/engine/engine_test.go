package engine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r *rig) restartGaps() (gaps []int) {
	last := r.told(workload.ReasonStarted)[0].Time
	for _, e := range r.told(workload.ReasonRestarted) {
		gaps, last = append(gaps, int(e.Time.Sub(last).Seconds())), e.Time
	}
	return gaps
}

func TestCrashLoopBacksOffAndIsGivenUpUntilARetry(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.script(sim.Script{Crash: &sim.Crash{ExitCode: 3, Log: "no database"}})
		r.put(r.spec(1, plain("web")))
		r.after(time.Hour)
		if got, want := r.restartGaps(), []int{0, 10, 20, 40, 80, 160, 300, 300, 300, 300}; !slices.Equal(got, want) {
			t.Errorf("restarts came after %v seconds, want %v", got, want)
		}
		r.expect("after the tenth restart", workload.Failing, 0, 10)
		if message := r.Status(r.key).Message; !strings.Contains(message, "code 3") || !strings.Contains(message, "no database") {
			t.Errorf("the cause is missing from %q", message)
		}
		if len(r.told(workload.ReasonReady)) > 0 {
			t.Error("the crash loop showed as ready")
		}

		r.script()
		r.Retry(r.key)
		r.after(2 * time.Second)
		r.expect("after a retry", workload.Active, 1, 11)
	})
}

func TestTenQuietMinutesResetTheBackOff(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		for _, quiet := range []time.Duration{100, 599, 610, 100} {
			r.after(quiet * time.Second)
			r.must(r.runtime.Crash(r.pod().ID, "web", 1))
		}
		r.after(time.Minute)
		if got, want := r.restartGaps(), []int{100, 609, 600, 110}; !slices.Equal(got, want) {
			t.Errorf("restarts came after %v seconds, want %v", got, want)
		}
	})
}

func TestQuietMinutesCountThoughACleanStopEndsThem(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.script(sim.Script{Crash: &sim.Crash{ExitCode: 1}})
		r.put(r.spec(1, plain("web")))
		r.after(1500 * time.Second) // just before the tenth restart
		r.script()
		r.after(time.Hour)
		r.stop()
		r.start()
		r.after(time.Minute)
		r.must(r.runtime.Crash(r.pod().ID, "web", 1))
		r.after(time.Minute)
		r.expect("after one more crash", workload.Active, 1, 11)
	})
}

func TestJumpPastTheDeadlineFailsOnlyARolloutThatIsBroken(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.stop()
		r.deadlineSlack = 5 * time.Second
		r.start()
		r.script(failing("broken", workload.Readiness))
		r.put(r.spec(1, plain("web")))
		r.after(time.Minute)
		jumpAfter := func(containers ...workload.Container) {
			r.put(r.spec(1, containers...))
			r.clock.Advance(time.Hour)
			r.after(r.deadlineSlack)
		}
		probed := workload.Probes{Readiness: probe("/ready", 10)}
		jumpAfter(container("web", probed), plain("sidecar"))
		r.expect("with pods that needed a moment", workload.Active, 1)
		jumpAfter(container("broken", probed))
		r.expect("with a pod that stays unready", workload.Failing, 1)

		r.script(sim.Script{Image: "example/missing", ImageMissing: true})
		r.put(r.spec(1, plain("missing")))
		r.clock.Advance(time.Hour)
		r.after(0)
		r.expect("at once, with a pod that cannot start", workload.Failing, 1)
	})
}

func TestOnlyItsOwnLoginEndsAPodsWaitForTheNextPull(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		web := plain("web")
		web.Image.Login = "login"
		r.script(sim.Script{ImageMissing: true})
		r.put(r.spec(1, web))
		for secret, want := range map[string]int{"another": 0, "login": 1} {
			before := len(r.told(workload.ReasonPullFailed))
			r.must(r.store.Update("a", func(tx *state.Tx) error { return state.Secrets.Put(tx, secret, workload.Secret{Value: "new"}) }))
			r.after(time.Second)
			if got := len(r.told(workload.ReasonPullFailed)) - before; got != want {
				t.Errorf("a change of the secret %s brought %d pulls, want %d", secret, got, want)
			}
		}
	})
}

func TestPodWithADeadSandboxIsBuiltAgain(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		before := r.pod()
		r.must(r.runtime.KillSandbox(before.ID))
		r.after(2 * time.Second)
		r.expect("afterwards", workload.Active, 1, 0)
		if after := r.pod(); after.Containers[0].RunID == before.Containers[0].RunID {
			t.Error("the container was left in the dead sandbox")
		}
	})
}

func TestMissingImageIsExplainedAndTriedAgain(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.script(sim.Script{Image: "example/sidecar", ImageMissing: true})
		r.put(r.spec(1, plain("web"), plain("sidecar")))
		r.after(time.Hour)
		r.expect("without the image", workload.Progressing, 0)
		if pod := r.pod(); pod.Containers[1].Reason != workload.ReasonPullFailed || !strings.Contains(pod.Message, "example/sidecar") {
			t.Errorf("the cause is missing from %+v", pod)
		}
		if pulls := len(r.told(workload.ReasonPullFailed)); pulls != 16 {
			t.Errorf("%d pulls in an hour, want the 16 that the back-off allows", pulls)
		}
		r.script()
		r.after(30 * time.Second)
		r.expect("with the image", workload.Active, 1, 0, 0)
	})
}

func TestRestartKeepsTheImageAndRedeployLooksItUpAgain(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		web := plain("web")
		r.put(r.spec(1, web))
		r.after(time.Second)
		first := r.pod()
		r.runtime.MoveTag(web.Image)

		r.must(r.Restart(r.key))
		r.after(time.Minute)
		if pod := r.pod(); pod.ID == first.ID || pod.Containers[0].ImageID != first.Containers[0].ImageID || len(r.told(workload.ReasonImageWarning)) == 0 {
			t.Errorf("a restart led from %+v to %+v, or gave no warning", first, pod)
		}
		r.must(r.Redeploy(r.key))
		r.after(time.Minute)
		if r.pod().Containers[0].ImageID == first.Containers[0].ImageID {
			t.Error("a redeploy kept the old image")
		}
	})
}

func TestOldPodsOfAStuckRolloutComeBackAfterACleanStop(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.script(sim.Script{Image: "example/broken", ImageMissing: true})
		r.put(r.spec(2, plain("web")))
		r.after(time.Minute)
		r.put(r.spec(2, plain("broken")))
		r.stop()
		r.start()
		r.after(time.Minute)
		r.expect("after the start", workload.Progressing, 2)
		r.after(9 * time.Minute)
		r.expect("at the deadline", workload.Failing, 2)
	})
}

func TestStuckPodLosesTheRestOfItsGracePeriodToTheNextConfiguration(t *testing.T) {
	for name, inFlight := range map[string]time.Duration{"after SIGTERM": 0, "while it drains": time.Hour} {
		t.Run(name, func(t *testing.T) {
			withRig(t, 0, func(t *testing.T, r *rig) {
				r.ignoresSigterm, r.inFlight = true, inFlight
				r.script(failing("broken", workload.Readiness))
				r.put(r.spec(1, plain("web")))
				r.after(time.Minute)
				r.put(r.spec(1, container("broken", workload.Probes{Readiness: probe("/", 0)})))
				r.after(10*time.Minute + 5*time.Second)
				if stopped := r.told(workload.ReasonStopped); len(stopped) != 0 || len(r.told(workload.ReasonStopping)) != 1 {
					t.Fatalf("the stuck pod is not in its grace period: %+v", r.Status(r.key).Pods)
				}
				r.put(r.spec(1, plain("next")))
				r.expect("with no time passed", workload.Progressing, 2)
				if pods := r.Status(r.key).Pods; len(pods) != 2 {
					t.Errorf("got %+v, want the old pod and the next", pods)
				}
			})
		})
	}
}

func TestServingPodsOfAVersionThatWasNeverCompleteOutlastAKill(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.script(sim.Script{Image: "example/broken", ImageMissing: true})
		r.SetRegionDown("a", "NY", true)
		for _, name := range []string{"web", "broken"} {
			spec := r.spec(1, plain(name))
			spec.Revisions[0].Placement.Required = []string{"DE", "NY"}
			r.put(spec)
			r.after(time.Minute)
		}
		r.expect("before the kill", workload.Progressing, 1)
		r.kill()
		r.start()
		r.after(time.Minute)
		r.expect("after it", workload.Progressing, 1)
	})
}

func TestPodsPastTheCapWaitForRoom(t *testing.T) {
	withRig(t, 2, func(t *testing.T, r *rig) {
		other := r.spec(1, plain("web"))
		other.ID = "other"
		r.put(other)
		r.put(r.spec(2, plain("web")))
		r.after(time.Minute)
		r.expect("at the cap", workload.Progressing, 1)
		if message := r.Status(r.key).Message; !strings.Contains(message, "--max-pods") {
			t.Errorf("the cause is missing from %q", message)
		}
		other.Stopped = true
		r.put(other)
		r.after(time.Second)
		if phase := r.Status(r.key).Phase; phase != workload.Active {
			t.Errorf("with room it is %s", phase)
		}
	})
}

func TestRegionThatIsDownRunsNothing(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		r.SetRegionDown("another account", "DE", true)
		r.after(time.Minute)
		r.expect("before", workload.Active, 1)
		r.SetRegionDown("a", "DE", true)
		r.after(time.Minute)
		r.expect("while it is down", workload.Progressing, 0)
		if left, _ := r.runtime.PodIDs(t.Context()); len(left) > 0 || r.pod().Phase != workload.PodUnscheduled {
			t.Errorf("%v still run, and the pod is %s", left, r.pod().Phase)
		}
		r.SetRegionDown("a", "DE", false)
		r.after(time.Second)
		r.expect("when it is back", workload.Active, 1, 0)
	})
}

func TestOnlyDetachedInstancesCanBeDeletedAndAllGoWithTheWorkload(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		web := plain("web")
		web.Mounts = []workload.Mount{{Volume: "v", Path: "/data"}}
		for _, pods := range []int{2, 1} {
			spec := r.spec(pods, web)
			spec.Volumes = []workload.Volume{{ID: "v", Scope: workload.PerPod}}
			r.put(spec)
			r.after(time.Minute)
		}
		volumes := r.Status(r.key).Volumes
		ids := []string{volumes[0].ID, volumes[1].ID} // the detached one is first
		expectLeft := func(want int) {
			t.Helper()
			r.after(time.Second)
			if left, _ := r.runtime.VolumeUsage(t.Context(), ids); len(left) != want {
				t.Fatalf("the runtime has %v, want %d instances", left, want)
			}
		}
		if err := r.DeleteVolumeInstances(r.key, ids); !errors.Is(err, workload.ErrVolumeAttached) {
			t.Errorf("deleting an attached instance gave %v", err)
		}
		expectLeft(2)
		r.must(r.DeleteVolumeInstances(r.key, ids[:1]))
		expectLeft(1)

		// A deletion that the runtime missed is finished by the next process.
		r.runtime.SetAway(true)
		r.delete()
		r.kill()
		r.start()
		expectLeft(0)
		if left := r.Workloads("a"); len(left) > 0 {
			t.Errorf("%v is still on record", left)
		}
	})
}

func TestPodOnNoRecordIsSwept(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		_, err := r.runtime.CreatePod(t.Context(), runtime.PodConfig{ID: "stray", Workload: r.key})
		r.must(err)
		r.after(30 * time.Second)
		if left, _ := r.runtime.PodIDs(t.Context()); !slices.Equal(left, []string{r.pod().ID}) {
			t.Errorf("the runtime has %v", left)
		}
	})
}

func TestLinesFromBeforeAnAdoptionAreMarkedAsReplayed(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		r.after(time.Minute)
		r.kill()
		r.start()
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.lines) != 2 || r.lines[0].Replayed || !r.lines[1].Replayed {
			t.Errorf("got %+v, want the container's line and its replay", r.lines)
		}
	})
}

func TestKillWithNoCauseOnRecordNamesTheLikelyOne(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.script(sim.Script{Crash: &sim.Crash{ExitCode: 137}})
		r.put(r.spec(1, plain("web")))
		if c := r.pod().Containers[0]; c.Reason != workload.ReasonBackOff || !strings.HasSuffix(c.Message, "code 137: it was killed, perhaps for want of memory") {
			t.Errorf("the container says %s: %s", c.Reason, c.Message)
		}
	})
}

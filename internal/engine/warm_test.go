package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// warm lists the runtime's pods that are not the workload's, after ten seconds.
func (r *rig) warm() []string {
	r.after(10 * time.Second)
	return slices.DeleteFunc(testkit.Value(r.runtime.PodIDs(r.t.Context()))(r.t), func(id string) bool {
		return slices.ContainsFunc(r.Status(r.key).Pods, func(p workload.PodStatus) bool { return p.ID == id })
	})
}

func (r *rig) expectWarm(when string, want int) []string {
	r.t.Helper()
	got := r.warm()
	if len(got) != want {
		r.t.Fatalf("%s: the warm pods are %v, want %d", when, got, want)
	}
	return got
}

func TestWarmPodsServeOnePodEachAndAreSweptAfterAKill(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.restartWith(func() { r.warmPods, r.warmAtStart = 3, true })
		first := r.expectWarm("at the start", 3)
		r.put(r.spec(2, plain("web")))
		r.expectWarm("after two were taken", 3)
		r.expect("in warm pods", workload.Active, 2)
		used := r.Status(r.key).Pods
		r.delete()
		warm := r.expectWarm("after their workload went", 3)
		for _, p := range used {
			if !slices.Contains(first, p.ID) || slices.Contains(warm, p.ID) {
				t.Errorf("the pod %s was not among %v, or is among %v", p.ID, first, warm)
			}
		}

		isOld := func(id string) bool { return slices.Contains(warm, id) }
		r.runtime.SetAway(true)
		r.after(time.Minute)
		r.runtime.SetAway(false)
		if after := r.expectWarm("after an outage", 3); slices.ContainsFunc(after, isOld) {
			t.Errorf("the warm pods were %v before an outage, and are %v after it", warm, after)
		}

		r.kill()
		r.warmPods = 0
		r.start()
		r.expectWarm("after a kill", 0)
	})
}

func TestWarmPoolGrowsWithBurstsAndShrinksAgain(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.restartWith(func() { r.warmPods = -1 })
		r.expectWarm("before any pod", 0)
		for _, step := range []struct {
			after      time.Duration
			pods, warm int
		}{{0, 1, 1}, {0, 21, 8}, {3 * time.Minute, 24, 8}, {2 * time.Minute, 24, 3}, {3 * time.Minute, 24, 1}} {
			r.after(step.after)
			r.put(r.spec(step.pods, plain("web")))
			r.expectWarm(fmt.Sprint(step), step.warm)
		}
	})
}

func TestWarmPoolWaitsWhilePodsAreStarting(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.restartWith(func() { r.warmPods, r.startLag = 2, 15*time.Second })
		r.put(r.spec(1, plain("web")))
		r.expectWarm("during a slow start", 0)
		r.expectWarm("after it", 2)
	})
}

func TestALookAtFilesWaitsForStartsButNotForEver(t *testing.T) {
	withRules(t, workload.Rules{EvictAboveBytes: 1}, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		r.must(r.runtime.SetWritten(r.pod().ID, "web", runtime.Written{Bytes: 2}))
		r.startLag = time.Minute
		r.put(r.spec(2, plain("web")))
		for want := range 2 {
			r.after(20 * time.Second)
			if told := r.told(workload.ReasonEvicted); len(told) != want {
				t.Fatalf("after %d s of another pod's start, got the evictions %+v", 20*(want+1), told)
			}
		}
	})
}

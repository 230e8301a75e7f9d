package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func withRules(t *testing.T, rules workload.Rules, test func(*testing.T, *rig)) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.restartWith(func() { r.rules = rules })
		test(t, r)
	})
}

func TestRestartDelaysTakeThePlaceOfTheBackOff(t *testing.T) {
	withRules(t, workload.Rules{RestartDelays: []time.Duration{6 * time.Second, 7 * time.Second, 9 * time.Second}}, func(t *testing.T, r *rig) {
		r.script(sim.Script{Crash: &sim.Crash{ExitCode: 3}})
		r.put(r.spec(1, plain("web")))
		r.after(time.Hour)
		if got, want := r.restartGaps(), []int{6, 7, 9, 9, 9, 9, 9, 9, 9, 9}; !slices.Equal(got, want) {
			t.Errorf("restarts came after %v seconds, want %v", got, want)
		}
		r.expect("after the tenth restart", workload.Failing, 0, 10)
	})
}

func TestSigtermWaitsForRequestsUnlessItComesFirst(t *testing.T) {
	for signalFirst, want := range map[bool]time.Duration{true: 0, false: 10 * time.Second} {
		withRules(t, workload.Rules{SignalFirst: signalFirst}, func(t *testing.T, r *rig) {
			r.inFlight = 10 * time.Second
			r.put(r.spec(1, plain("web")))
			r.after(time.Minute)
			deleted := time.Now()
			r.delete()
			r.after(time.Minute)
			if got := r.signalled.Sub(deleted).Truncate(time.Second); got != want {
				t.Errorf("with SignalFirst %t, SIGTERM came after %v, want %v", signalFirst, got, want)
			}
			if got := r.told(workload.ReasonStopped)[0].Time.Sub(deleted); got < r.inFlight {
				t.Errorf("with SignalFirst %t, the last answers were cut after %v", signalFirst, got)
			}
		})
	}
}

func TestNewRulesReachStoredWorkloadsAndReplaceNoPod(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web")))
		r.after(time.Minute)
		before := r.pod()
		r.kill()
		r.rules = workload.Rules{RestartDelays: []time.Duration{6 * time.Second}, BlockedPorts: []int{25}, NoRawSockets: true}
		r.start()
		r.after(time.Minute)
		if after := r.pod(); after.ID != before.ID || after.Containers[0].RunID != before.Containers[0].RunID {
			t.Fatalf("the pod was %+v, and is %+v", before, after)
		}
		r.must(r.runtime.Crash(before.ID, "web", 1))
		r.after(5 * time.Second)
		r.expect("before the delay is over", workload.Progressing, 0, 0)
		r.after(3 * time.Second)
		r.expect("after it", workload.Active, 1, 1)
	})
}

func TestContainerThatWritesTooMuchGetsItsWholePodEvicted(t *testing.T) {
	withRules(t, workload.Rules{EvictAboveBytes: 10 << 30}, func(t *testing.T, r *rig) {
		r.put(r.spec(1, plain("web"), plain("sidecar")))
		for _, name := range []string{"web", "sidecar"} {
			r.must(r.runtime.SetWritten(r.pod().ID, name, runtime.Written{Bytes: 10 << 30}))
		}
		r.after(time.Hour)
		r.expect("with each container at the limit", workload.Active, 1, 0, 0)

		r.must(r.runtime.SetWritten(r.pod().ID, "web", runtime.Written{Bytes: 11e9}))
		r.after(time.Hour)
		r.expect("with one past it", workload.Active, 1, 1, 1)
		const want = "evicted for writing 11.00 GB outside its volumes, where the limit is 10.74 GB"
		if told := r.told(workload.ReasonEvicted); len(told) != 1 || told[0].Container != "web" || !strings.Contains(told[0].Message, want) {
			t.Errorf("got the events %+v", told)
		}
	})
}

func TestFastClockFailsNoRolloutOfASlowStarter(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.restartWith(func() { r.scale = 100 })
		r.put(r.spec(1, plain("web")))
		r.after(2 * time.Second)
		r.script(failing("slow", workload.Readiness), failing("slow", workload.Liveness))
		r.put(r.spec(1, container("slow", workload.Probes{Readiness: probe("/", 10), Liveness: probe("/", 10)})))
		r.after(25 * time.Second)
		r.expect("within the 30 s that its probes allow", workload.Progressing, 1)
		r.script()
		r.after(time.Second)
		r.expect("once it has started", workload.Active, 1, 0)
	})
}

func TestFastClockDoesNotGiveUpAContainerWhoseSiblingIsStillStarting(t *testing.T) {
	withRig(t, 0, func(_ *testing.T, r *rig) {
		r.restartWith(func() { r.scale = 1000 })
		r.script(sim.Script{Container: "web", Crash: &sim.Crash{ExitCode: 1}})
		r.put(r.spec(1, plain("web"), plain("db")))
		r.after(20 * time.Second)
		r.expect("while its database may be starting", workload.Progressing, 0)
		r.after(20 * time.Second)
		r.expect("later", workload.Failing, 0)
	})
}

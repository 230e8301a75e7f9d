package engine_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// expectFindings compares each finding, as "code: message", with the start of one of want.
func (r *rig) expectFindings(when string, want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, f := range r.findings {
		got = append(got, string(f.Code)+": "+f.Message)
	}
	if slices.Sort(got); !slices.EqualFunc(got, want, strings.HasPrefix) {
		r.t.Fatalf("%s: got the findings %q, want %q", when, got, want)
	}
}

// listen says where the newest pod listens.
func (r *rig) listen(addresses ...string) {
	var sockets runtime.Sockets
	for _, address := range addresses {
		sockets.Listening = append(sockets.Listening, runtime.Socket{Network: "tcp", Addr: netip.MustParseAddrPort(address)})
	}
	pods := r.Status(r.key).Pods
	r.must(r.runtime.SetSockets(pods[len(pods)-1].ID, sockets))
}

func (r *rig) putEndpoint(port int) {
	route := workload.Route{Key: r.key, Name: "www", Hosts: []string{"www"}, Targets: []workload.Target{{Workload: r.key.ID, Port: port}}}
	r.must(r.store.Update(r.key.Account, func(tx *state.Tx) error { return state.Routes.Put(tx, route.ID, route) }))
}

func TestPortFindingsFollowTheSocketsAndTheEndpoint(t *testing.T) {
	withRules(t, workload.Rules{Findings: true}, func(_ *testing.T, r *rig) {
		r.putEndpoint(8080)
		r.put(r.spec(1, plain("web")))
		r.listen()
		r.after(20 * time.Second)
		r.expectFindings("while it may be starting")
		r.listen("127.0.0.1:8080")
		r.after(4 * time.Second)
		r.expectFindings("on loopback", `loopback-only: The pod listens on 127.0.0.1:8080, which is loopback alone, so the endpoint "www" cannot reach it.`)
		r.listen("[::]:3000")
		r.after(4 * time.Second)
		r.expectFindings("on another port", `nothing-listening: Nothing listens on port 8080, which is that of the endpoint "www". The pod listens on [::]:3000.`)
		r.putEndpoint(3000)
		r.after(10 * time.Second)
		r.expectFindings("with the endpoint mended")
	})
}

func TestSocketsAreLookedAtSoonAfterALongWaitForTheImage(t *testing.T) {
	withRules(t, workload.Rules{Findings: true}, func(_ *testing.T, r *rig) {
		r.putEndpoint(8080)
		r.script(sim.Script{ImageMissing: true})
		r.put(r.spec(1, plain("web")))
		r.after(10 * time.Minute)
		r.script()
		r.after(0)
		r.listen("127.0.0.1:8080")
		r.after(5 * time.Second)
		r.expectFindings("five seconds after the start", "loopback-only")
	})
}

func TestQuickSiblingsPortIsNoSignOfAWrongOne(t *testing.T) {
	withRules(t, workload.Rules{Findings: true}, func(_ *testing.T, r *rig) {
		r.putEndpoint(8080)
		r.put(r.spec(1, plain("web"), plain("redis")))
		r.listen("0.0.0.0:6379")
		r.after(25 * time.Second)
		r.expectFindings("while web may be starting")
		r.after(10 * time.Second)
		r.expectFindings("when its time is up", "nothing-listening")
	})
}

func TestClosedPortIsAFindingBeforeItsProbeRestartsTheContainer(t *testing.T) {
	withRules(t, workload.Rules{Findings: true}, func(_ *testing.T, r *rig) {
		r.script(failing("web", workload.Startup))
		r.put(r.spec(1, container("web", workload.Probes{Startup: probe("/", 0), Readiness: probe("/", 600)})))
		r.listen()
		r.after(21 * time.Second)
		r.expectFindings("after the restart", "nothing-listening: Nothing listens on port 80, which is that of the startup probe and the readiness probe. The pod listens on no port.")
	})
}

func TestOldPodMakesNoFindingAboutTheNewConfiguration(t *testing.T) {
	withRules(t, workload.Rules{Findings: true}, func(_ *testing.T, r *rig) {
		r.putEndpoint(8080)
		r.put(r.spec(1, plain("web")))
		r.listen("0.0.0.0:8080")
		r.after(time.Minute)
		r.script(sim.Script{Image: "example/next", ImageMissing: true})
		r.put(r.spec(1, plain("next")))
		r.putEndpoint(3000)
		r.after(time.Minute)
		r.expectFindings("during the rollout")
	})
}

func TestIgnoredSigtermIsToldWhileItIsWaitedForAndWhenItIsKilled(t *testing.T) {
	withRules(t, workload.Rules{Findings: true, SignalFirst: true}, func(t *testing.T, r *rig) {
		r.ignoresSigterm, r.dropped = true, 2
		r.put(r.specWithVolume(1, workload.PerPod))
		r.after(time.Minute)
		r.must(r.Restart(r.key))
		r.after(5 * time.Second)
		if message := r.Status(r.key).Message; len(r.told(workload.ReasonSlowStop)) != 1 || !strings.Contains(message, "web ignores SIGTERM") {
			t.Errorf("the status says %q, and the events %+v", message, r.told(workload.ReasonSlowStop))
		}
		r.expectFindings("within the grace period")
		r.after(time.Minute)
		if len(r.told(workload.ReasonKilled)) != 1 {
			t.Error("no event tells of the kill")
		}
		r.expectFindings("after it", "requests-dropped", "sigterm-ignored")

		r.ignoresSigterm, r.dropped = false, 0
		r.must(r.Restart(r.key))
		r.after(time.Minute)
		r.expectFindings("after a clean stop", "requests-dropped")
	})
}

func TestStopOfAnOldProgramIsToldButIsNoFindingAboutTheNewOne(t *testing.T) {
	withRules(t, workload.Rules{Findings: true, SignalFirst: true}, func(t *testing.T, r *rig) {
		r.ignoresSigterm, r.dropped = true, 2
		web := plain("web")
		r.put(r.spec(1, web))
		r.after(time.Minute)
		web.Image.Tag = "mended"
		r.put(r.spec(1, web))
		r.after(time.Minute)
		r.expectFindings("after a change of the image")
		if len(r.told(workload.ReasonKilled)) != 1 || len(r.told(workload.ReasonRequestsDropped)) != 1 {
			t.Error("events do not tell of both the kill and the failed requests")
		}

		web.Env = []workload.EnvVar{{Name: "A", Value: "b"}}
		r.put(r.spec(1, web))
		r.after(time.Minute)
		r.expectFindings("after a change of a variable", "requests-dropped", "sigterm-ignored")
	})
}

func TestKilledPodAndAShutdownAreNoFaultOfTheApp(t *testing.T) {
	withRules(t, workload.Rules{Findings: true, UnpromisedExits: []int{0, 137}}, func(_ *testing.T, r *rig) {
		r.ignoresSigterm, r.dropped = true, 2
		r.put(r.spec(1, plain("web")))
		r.after(time.Minute)
		r.must(r.KillPod(r.key, r.pod().ID))
		r.after(time.Minute)
		r.restartWith(func() {})
		r.expectFindings("afterwards")
	})
}

func TestOnlyAnExitOfTheAppsOwnIsAnUnpromisedRestart(t *testing.T) {
	withRules(t, workload.Rules{Findings: true, UnpromisedExits: []int{0, 137}}, func(_ *testing.T, r *rig) {
		r.put(r.spec(1, container("web", workload.Probes{Liveness: probe("/", 0)})))
		for _, script := range []sim.Script{failing("web", workload.Liveness), {Crash: &sim.Crash{OutOfMemory: true}}, {Crash: &sim.Crash{ExitCode: 1}}} {
			r.script(script)
			r.after(time.Minute)
		}
		r.expectFindings("after a failed probe, a lack of memory and an error")
		r.script(sim.Script{Crash: &sim.Crash{ExitCode: 0}})
		r.after(5 * time.Minute)
		r.expectFindings("after code 0", "unpromised-restart: The container web ended by itself with code 0")
	})
}

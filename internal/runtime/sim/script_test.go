package sim_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func script(t *testing.T, rt *sim.Runtime, scripts ...sim.Script) {
	t.Helper()
	testkit.Must(t, rt.SetScripts(shop.Account, scripts))
}

func TestAScriptActsOnlyOnWhatItSelects(t *testing.T) {
	for _, test := range []struct {
		script sim.Script
		hit    bool
	}{
		{sim.Script{}, true},
		{sim.Script{Workload: "shop", Pod: "p1", Container: "app", Image: "nginx:1.27"}, true},
		{sim.Script{Image: "docker.io/library/nginx"}, true},
		{sim.Script{Workload: "blog"}, false},
		{sim.Script{Pod: "p9"}, false},
		{sim.Script{Workload: "shop", Container: "sidecar"}, false},
		{sim.Script{Image: "nginx:1.28"}, false},
		{sim.Script{Image: "ghcr.io/library/nginx"}, false},
		{sim.Script{Image: "nginx@sha256:" + strings.Repeat("a", 64)}, false},
	} {
		rt := sim.New()
		start(t, rt, shop, "p1", workload.Container{})
		start(t, rt, workload.Key{Account: "bob", ID: shop.ID}, "bobs", workload.Container{})
		test.script.Crash = &sim.Crash{ExitCode: 1}
		script(t, rt, test.script)
		if hit := !latest(t, rt, "p1").Running; hit != test.hit {
			t.Errorf("%+v: hit is %v", test.script, hit)
		}
		if !latest(t, rt, "bobs").Running {
			t.Errorf("%+v hit another account", test.script)
		}
	}
}

func TestEachStartCrashesWhileTheScriptStands(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		first := start(t, rt, shop, "p1", workload.Container{})
		changes := watch(t, rt)
		script(t, rt, sim.Script{Crash: &sim.Crash{ExitCode: 7, Log: "no database"}})
		if !slices.Contains(changes(), runtime.Change{Pod: "p1"}) {
			t.Errorf("the changes are %v", changes())
		}
		var lines []string
		testkit.Must(t, rt.Logs(t.Context(), first.ID, func(line runtime.LogLine) { lines = append(lines, line.Text) }))
		if len(lines) != 2 || !strings.Contains(lines[0], "simulated") || lines[1] != "no database" {
			t.Errorf("the log is %q", lines)
		}
		if run := start(t, rt, shop, "p1", workload.Container{}); run.Running || run.ExitCode != 7 {
			t.Errorf("the next run is %+v", run)
		}
		script(t, rt)
		if !start(t, rt, shop, "p1", workload.Container{}).Running {
			t.Error("it crashed without a script")
		}
	})
}

func TestOneAccountsMissingImageIsNotAnothers(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{})
		script(t, rt, sim.Script{Image: "nginx", ImageMissing: true})
		if !latest(t, rt, "p1").Running {
			t.Error("a running container ended")
		}
		alice := runtime.WithWorkload(t.Context(), shop)
		for call, err := range map[string]error{
			"Image": second(rt.Image(alice, nginx)),
			"Pull":  rt.Pull(alice, nginx, workload.Secret{}, nil),
			"Start": second(rt.Start(t.Context(), runtime.PodConfig{ID: "p1"}, runtime.ContainerConfig{Container: workload.Container{Image: nginx}})),
		} {
			if !errors.Is(err, runtime.ErrNotFound) {
				t.Errorf("%s returned %v", call, err)
			}
		}
		testkit.Must(t, rt.Pull(runtime.WithWorkload(t.Context(), workload.Key{Account: "bob"}), nginx, workload.Secret{}, nil))

		changes := watch(t, rt)
		script(t, rt)
		testkit.Must(t, second(rt.Image(alice, nginx)))
		if !slices.Contains(changes(), runtime.Change{Images: true}) {
			t.Errorf("the changes are %v", changes())
		}
	})
}

func TestMetersFollowTheScriptWithinTheLimits(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		run := start(t, rt, shop, "p1", workload.Container{Limits: workload.Limits{CPUs: 2, MemoryBytes: 100}})
		for _, step := range []struct {
			scripts []sim.Script
			cpu     time.Duration
			memory  int64
		}{
			{nil, 0, 0},
			{[]sim.Script{{CPUs: 1, MemoryBytes: 100}, {CPUs: 0.5}}, 5 * time.Second, 100},
			{[]sim.Script{{CPUs: 8}}, 25 * time.Second, 0},
			{nil, 25 * time.Second, 0},
		} {
			script(t, rt, step.scripts...)
			time.Sleep(10 * time.Second)
			if stats, err := rt.Stats(t.Context(), run.ID); err != nil || stats.CPU != step.cpu || stats.MemoryBytes != step.memory {
				t.Errorf("under %+v the stats are %+v, %v", step.scripts, stats, err)
			}
		}
		script(t, rt, sim.Script{MemoryBytes: 101})
		if run := latest(t, rt, "p1"); !run.OutOfMemory || run.ExitCode != 137 {
			t.Errorf("past its limit the run is %+v", run)
		}
	})
}

func TestBadScriptsAreAllNamedAndChangeNothing(t *testing.T) {
	rt := sim.New()
	good := sim.Script{FailProbes: []workload.ProbeRole{workload.Readiness}}
	script(t, rt, good)
	err := rt.SetScripts(shop.Account, []sim.Script{
		{Image: "No Such", FailProbes: []workload.ProbeRole{"ready"}},
		{Crash: &sim.Crash{ExitCode: 256}, CPUs: -1, MemoryBytes: -1},
	})
	for _, path := range []string{"[0].image", "[0].failProbes", "[1].crash.exitCode", "[1].cpus", "[1].memoryBytes"} {
		if err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s is not named in: %v", path, err)
		}
	}
	if diff := cmp.Diff([]sim.Script{good}, rt.Scripts(shop.Account)); diff != "" {
		t.Error(diff)
	}
}

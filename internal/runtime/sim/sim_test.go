package sim_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	goruntime "runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/runtimetest"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var (
	nginx = workload.Image{Repository: "docker.io/library/nginx", Tag: "1.27"}
	shop  = workload.Key{Account: "alice", ID: "shop"}
)

func TestSuite(t *testing.T) {
	add := func(t *testing.T, rt runtime.Runtime, account string, script sim.Script) {
		simulated := rt.(*sim.Runtime)
		testkit.Must(t, simulated.SetScripts(account, append(simulated.Scripts(account), script)))
	}
	runtimetest.Run(t, runtimetest.Subject{
		New:   func(*testing.T) runtime.Runtime { return sim.New() },
		Image: func(*testing.T) workload.Image { return nginx },
		Container: func(t *testing.T, rt runtime.Runtime, pod runtime.PodConfig, name string, behavior runtimetest.Behavior) workload.Container {
			script := map[runtimetest.Behavior]sim.Script{
				runtimetest.Exits:       {Crash: &sim.Crash{ExitCode: runtimetest.ExitCode, Log: runtimetest.LastLine}},
				runtimetest.Busy:        {CPUs: 1, MemoryBytes: runtimetest.BusyBytes},
				runtimetest.Overeats:    {Crash: &sim.Crash{OutOfMemory: true}},
				runtimetest.CannotStart: {StartError: "no such program"},
			}[behavior]
			script.Pod, script.Container = pod.ID, name
			add(t, rt, pod.Workload.Account, script)
			return workload.Container{Image: nginx}
		},
		MissingImage: func(t *testing.T, rt runtime.Runtime, key workload.Key) workload.Image {
			add(t, rt, key.Account, sim.Script{Image: "missing", ImageMissing: true})
			return workload.Image{Repository: "docker.io/library/missing", Tag: "1"}
		},
		TagImage: func(_ *testing.T, rt runtime.Runtime) { rt.(*sim.Runtime).MoveTag(nginx) },
		KillSandbox: func(t *testing.T, rt runtime.Runtime, pod string, _ runtime.Run) {
			testkit.Must(t, rt.(*sim.Runtime).KillSandbox(pod))
		},
		Fetch: func(t *testing.T, rt runtime.Runtime, pod, url string) (string, error) {
			return runtimetest.Get(t.Context(), url, func(ctx context.Context, address string) (net.Conn, error) {
				return rt.(*sim.Runtime).Call(ctx, pod, address)
			})
		},
		Knows: func(t *testing.T, rt runtime.Runtime, pod, name string) bool {
			_, err := rt.(*sim.Runtime).Call(t.Context(), pod, name+":1")
			return errors.Is(err, syscall.ECONNREFUSED)
		},
	})
}

func TestAnOutageFailsEveryCallAndSparesThePods(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		ctx := t.Context()
		run := start(t, rt, shop, "p1", workload.Container{})
		watch := make(chan error)
		go func() { watch <- rt.Watch(ctx, func(runtime.Change) {}) }()
		synctest.Wait()

		rt.SetAway(true)
		for call, err := range map[string]error{
			"open Watch":   <-watch,
			"Watch":        rt.Watch(ctx, nil),
			"Ping":         rt.Ping(ctx),
			"Close":        rt.Close(ctx),
			"Image":        second(rt.Image(ctx, nginx)),
			"Images":       second(rt.Images(ctx)),
			"Pull":         rt.Pull(ctx, nginx, workload.Secret{}, nil),
			"CreatePod":    second(rt.CreatePod(ctx, runtime.PodConfig{ID: "p2"})),
			"Pod":          second(rt.Pod(ctx, "p1")),
			"PodIDs":       second(rt.PodIDs(ctx)),
			"RemovePod":    rt.RemovePod(ctx, "p1"),
			"Dial":         second(rt.Dial(ctx, "p1", "tcp", 80)),
			"Forward":      second(rt.Forward(ctx, "p1", 80)),
			"Start":        second(rt.Start(ctx, runtime.PodConfig{ID: "p1"}, runtime.ContainerConfig{})),
			"Stop":         rt.Stop(ctx, "p1", "app", 0),
			"Logs":         rt.Logs(ctx, run.ID, nil),
			"Stats":        second(rt.Stats(ctx, run.ID)),
			"Exec":         second(rt.Exec(ctx, run.ID, runtime.Command{})),
			"VolumeUsage":  second(rt.VolumeUsage(ctx, nil)),
			"RemoveVolume": rt.RemoveVolume(ctx, "v"),
		} {
			if !errors.Is(err, workload.ErrRuntimeAway) {
				t.Errorf("%s returned %v", call, err)
			}
		}

		rt.SetAway(false)
		if got := latest(t, rt, "p1"); got != run {
			t.Errorf("after the outage the run is %+v, was %+v", got, run)
		}
	})
}

func TestCrashEndsOneRun(t *testing.T) {
	bubble(t, func(t *testing.T, rt *sim.Runtime) {
		start(t, rt, shop, "p1", workload.Container{})
		changes := watch(t, rt)
		testkit.Must(t, rt.Crash("p1", "app", 2))
		if run := latest(t, rt, "p1"); run.Running || run.ExitCode != 2 || !slices.Contains(changes(), runtime.Change{Pod: "p1"}) {
			t.Errorf("the run is %+v, and the changes %v", run, changes())
		}
		if err := rt.Crash("p1", "app", 2); !errors.Is(err, runtime.ErrNotFound) {
			t.Errorf("crashing it again returned %v", err)
		}
		if !start(t, rt, shop, "p1", workload.Container{}).Running {
			t.Error("the next run crashed too")
		}
	})
}

func TestAnImageKeepsItsIDUntilItsTagMoves(t *testing.T) {
	id := func(rt *sim.Runtime, image workload.Image) string {
		info, err := rt.Image(t.Context(), image)
		testkit.Must(t, err)
		return info.ID
	}
	rt := sim.New()
	before := id(rt, nginx)
	if id(sim.New(), nginx) != before || id(rt, workload.Image{Repository: nginx.Repository, Tag: "1.28"}) == before {
		t.Error("the ID does not follow from the reference")
	}
	rt.MoveTag(nginx)
	if id(rt, nginx) == before {
		t.Error("the tag did not move")
	}
}

func TestAnAccountIsNotShownAnothersImages(t *testing.T) {
	rt := sim.New()
	testkit.Must(t, second(rt.Image(runtime.WithWorkload(t.Context(), shop), nginx)))
	for account, want := range map[string]int{shop.Account: 1, "bob": 0} {
		if images, err := rt.Images(runtime.WithWorkload(t.Context(), workload.Key{Account: account})); err != nil || len(images) != want {
			t.Errorf("%s is shown %v, %v", account, images, err)
		}
	}
}

func TestExecSaysWhatToDoInstead(t *testing.T) {
	rt := sim.New()
	_, err := rt.Exec(t.Context(), start(t, rt, shop, "p1", workload.Container{}).ID, runtime.Command{Args: []string{"sh"}})
	if err == nil || !strings.Contains(err.Error(), "--runtime docker") {
		t.Errorf("Exec returned %v", err)
	}
}

func TestAMountedVolumeCannotBeRemoved(t *testing.T) {
	rt := sim.New()
	start(t, rt, shop, "p1", workload.Container{Mounts: []workload.Mount{{Volume: "v1", Path: "/data"}}})
	if err := rt.RemoveVolume(t.Context(), "v1"); err == nil {
		t.Error("it was removed")
	}
}

func TestIdlePodsHaveDistinctAddressesAndNoGoroutines(t *testing.T) {
	const pods = 2000
	rt, addresses := sim.New(), map[string]bool{}
	before := goruntime.NumGoroutine()
	for i := range pods {
		start(t, rt, shop, fmt.Sprint("p", i), workload.Container{})
		pod, err := rt.Pod(t.Context(), fmt.Sprint("p", i))
		testkit.Must(t, err)
		addresses[pod.IP] = true
	}
	if grown := goruntime.NumGoroutine() - before; grown > 0 || len(addresses) != pods {
		t.Errorf("%d pods have %d goroutines and %d addresses", pods, grown, len(addresses))
	}
}

func BenchmarkStartPod(b *testing.B) {
	rt := sim.New()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		pod := fmt.Sprint("p", i)
		start(b, rt, shop, pod, workload.Container{})
		testkit.Must(b, rt.RemovePod(b.Context(), pod))
	}
}

// bubble runs a test under synctest, which also fails it if Close leaves a goroutine.
func bubble(t *testing.T, test func(*testing.T, *sim.Runtime)) {
	synctest.Test(t, func(t *testing.T) {
		rt := sim.New()
		test(t, rt)
		testkit.Must(t, rt.Close(t.Context()))
	})
}

// start runs a container, by default "app" of nginx, in a pod that it makes if need be.
func start(t testing.TB, rt *sim.Runtime, key workload.Key, pod string, container workload.Container) runtime.Run {
	t.Helper()
	if container.Name == "" {
		container.Name = "app"
	}
	if container.Image.Repository == "" {
		container.Image = nginx
	}
	config := runtime.PodConfig{ID: pod, Workload: key, Name: "My shop", Region: "DE"}
	testkit.Must(t, second(rt.CreatePod(t.Context(), config)))
	run, err := rt.Start(t.Context(), config, runtime.ContainerConfig{Container: container})
	testkit.Must(t, err)
	return run
}

func latest(t *testing.T, rt *sim.Runtime, id string) runtime.Run {
	t.Helper()
	pod, err := rt.Pod(t.Context(), id)
	testkit.Must(t, err)
	return pod.Containers["app"]
}

// watch returns a function that gives the changes so far. It needs a bubble.
func watch(t *testing.T, rt *sim.Runtime) func() []runtime.Change {
	var changes []runtime.Change
	go func() {
		if err := rt.Watch(t.Context(), func(c runtime.Change) { changes = append(changes, c) }); !errors.Is(err, context.Canceled) {
			t.Errorf("Watch returned %v", err)
		}
	}()
	synctest.Wait()
	return func() []runtime.Change {
		synctest.Wait()
		return changes
	}
}

func second[T any](_ T, err error) error { return err }

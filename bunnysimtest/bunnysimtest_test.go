package bunnysimtest_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"

	"github.com/bunnysim/bunnysim/bunnysimtest"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
)

func web(name, tag string) string { return bunnysimtest.AppJSON(name, "nginx:"+tag, 80) }

func missDeadline(t testing.TB) {
	sim := bunnysimtest.Start(t)
	app := sim.CreateApp(web("web", "1"))
	old := sim.Wait("web", bunnysimtest.Active).Status.Pods[0].ID
	sim.SetScripts(bunnysimtest.Script{Image: "nginx:2", ImageMissing: true})
	sim.Call(http.MethodPut, "/mc/apps/"+app.ID, web("web", "2"))
	sim.WaitEvent("web", bunnysimtest.ReasonPullFailed)

	sim.Advance(7 * time.Minute)
	if early := sim.App("web"); early.Phase != bunnysimtest.Progressing {
		t.Fatalf("after seven minutes the app is %s: %s", early.Phase, early.Message)
	}
	sim.Advance(3 * time.Minute)
	if late := sim.Wait("web", bunnysimtest.Failing); !strings.Contains(late.Message, "timed out") {
		t.Errorf("the cause is %q", late.Message)
	}
	if page := sim.Get(app.URLs[0]); page.Header.Get("X-Bunnysim-Pod") != old {
		t.Errorf("the old pod %s did not answer: %+v", old, page)
	}
}

func useUpRestarts(t testing.TB) {
	sim := bunnysimtest.Start(t)
	sim.SetScripts(bunnysimtest.Script{Crash: &bunnysimtest.Crash{ExitCode: 3}})
	sim.CreateApp(web("web", "1"))
	for event := range sim.FollowEvents(bunnysimtest.Filter{App: "web"}) {
		if event.Reason == bunnysimtest.ReasonGaveUp {
			break
		}
		if event.Reason == bunnysimtest.ReasonExited || event.Reason == bunnysimtest.ReasonBackOff {
			sim.Advance(5 * time.Minute)
		}
	}
	if app := sim.Wait("web", bunnysimtest.Failing); app.Restarts != 10 || *app.Status.Pods[0].Containers[0].ExitCode != 3 {
		t.Errorf("gave up after %d restarts: %s", app.Restarts, app.Message)
	}
}

func TestClockReachesTheRolloutDeadline(t *testing.T) { missDeadline(t) }
func TestClockReachesTheTenthRestart(t *testing.T)    { useUpRestarts(t) }

// Each iteration is a whole test, with its server's start and stop.
func BenchmarkWholeTest(b *testing.B) {
	for name, test := range map[string]func(testing.TB){
		"deadline": missDeadline,
		"restarts": useUpRestarts,
		"start":    func(t testing.TB) { bunnysimtest.Start(t) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				t := &scoped{TB: b, exampleT: newT()}
				test(t)
				t.exampleT.end()
			}
		})
	}
}

// scoped runs its cleanups before its benchmark ends.
type scoped struct {
	testing.TB
	exampleT *exampleT
}

func (s *scoped) Cleanup(cleanup func()) { s.exampleT.Cleanup(cleanup) }

// keepsToItself gives every tenant an app of the same name, and something of its own of each kind.
func keepsToItself(t *testing.T, sim *bunnysimtest.Server, n int) {
	tag := fmt.Sprint("v", n)
	sim.SetScripts(bunnysimtest.Script{Image: fmt.Sprint("nginx:v", n+1), ImageMissing: true})
	sim.AddFault(bunnysimtest.Fault{Method: "GET", Path: "/mc/apps", Status: 500 + n, Count: 1})
	if n%2 == 0 {
		sim.RegionDown("DE")
		sim.RegionUp("DE")
	}
	id := sim.CreateApp(web("web", tag)).ID
	app := sim.Wait("web", bunnysimtest.Active)

	if page := sim.Get(app.URLs[0]); !strings.HasSuffix(page.Header.Get("X-Bunnysim-Simulated"), ":"+tag) {
		t.Errorf("another's pod answered: %+v", page)
	}
	if got := sim.Call(http.MethodGet, "/mc/apps", "").Status; got != 500+n {
		t.Errorf("got %d, and not this account's fault", got)
	}
	if apps, requests := sim.Apps(), sim.Requests(bunnysimtest.RequestFilter{}); len(apps) != 1 || len(requests) != 2 {
		t.Errorf("there are %d apps and %d requests", len(apps), len(requests))
	}
	for _, event := range sim.Events(bunnysimtest.Filter{}) {
		if event.Workload.ID != id {
			t.Errorf("another's event: %+v", event)
		}
	}
	if sim.Reset(); len(sim.Apps()) != 0 {
		t.Error("the reset left an app")
	}
}

// fifty runs all at once, which t.Parallel would not on a small machine.
func fifty(t *testing.T, open func(*testing.T) *bunnysimtest.Server) {
	var tests, opened sync.WaitGroup
	opened.Add(50)
	for n := range 50 {
		tests.Go(func() {
			arrive := sync.OnceFunc(opened.Done)
			defer arrive()
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				sim := open(t)
				arrive()
				opened.Wait()
				keepsToItself(t, sim, n)
			})
		})
	}
	tests.Wait()
}

func TestFiftyServersDoNotSeeEachOther(t *testing.T) {
	fifty(t, func(t *testing.T) *bunnysimtest.Server { return bunnysimtest.Start(t) })
}

func TestFiftyAccountsDoNotSeeEachOther(t *testing.T) {
	shared := bunnysimtest.Start(t)
	fifty(t, func(t *testing.T) *bunnysimtest.Server { return shared.Account(t) })
}

func TestConnectOpensAnAccountBehindAKeyAndEmptiesIt(t *testing.T) {
	s := servertest.Sim(t, func(c *server.Config) { c.AccessKey = "right" })
	t.Run("tenant", func(t *testing.T) {
		sim := bunnysimtest.Connect(t, s.BaseURL, "right").Account(t)
		sim.CreateApp(web("web", "1"))
		sim.Wait("web", bunnysimtest.Active)
	})
	if pods, err := s.Runtime.PodIDs(t.Context()); len(pods) != 0 || err != nil {
		t.Errorf("these pods are left: %v, %v", pods, err)
	}
}

func TestFailureGivesTheCause(t *testing.T) {
	for want, misuse := range map[string]func(*bunnysimtest.Server){
		`No app has the ID or name "wbe"`: func(sim *bunnysimtest.Server) { sim.Wait("wbe", bunnysimtest.Active) },
		"name is required":                func(sim *bunnysimtest.Server) { sim.CreateApp(web("", "1")) },
		"No fault has the ID":             func(sim *bunnysimtest.Server) { sim.DeleteFault("") },
		"DE is down": func(sim *bunnysimtest.Server) {
			sim.RegionDown("DE")
			sim.CreateApp(web("web", "1"))
			for event := range sim.FollowEvents(bunnysimtest.Filter{}) {
				if event.Warning {
					break
				}
			}
			sim.Timeout = time.Millisecond
			sim.Wait("web", bunnysimtest.Active)
		},
	} {
		t.Run(want, func(t *testing.T) {
			inner := newT()
			defer inner.end()
			defer func() {
				if got, _ := recover().(failure); !strings.Contains(string(got), want) {
					t.Errorf("the test failed with %q", got)
				}
			}()
			misuse(bunnysimtest.Start(inner))
		})
	}
}

func TestHTTPClientTakesAnyNameToTheServer(t *testing.T) {
	sim := bunnysimtest.Start(t)
	sim.CreateApp(web("web", "1"))
	host := sim.Wait("web", bunnysimtest.Active).Routes[0].Hosts[0]
	// Nothing listens on port 1, and the server's port speaks no TLS.
	if page := sim.Get("https://" + host + ":1/"); page.Status != http.StatusOK {
		t.Errorf("%s: %+v", host, page)
	}
}

func TestSeedStartsFromASnapshot(t *testing.T) {
	first := bunnysimtest.Start(t)
	id := first.CreateApp(web("web", "1")).ID
	file := filepath.Join(t.TempDir(), "seed.json")
	if err := os.WriteFile(file, first.SnapshotWithSecrets(), 0o600); err != nil {
		t.Fatal(err)
	}
	sim := bunnysimtest.Start(t, bunnysimtest.Seed(file), bunnysimtest.Plan("trial"), bunnysimtest.TimeScale(2))
	pod := sim.Wait(id, bunnysimtest.Active).Status.Pods[0].ID
	if info := sim.Info(); info.Plan != "trial" || info.TimeScale != 2 {
		t.Errorf("the options were lost: %+v", info)
	}
	sim.KillPod(id, pod)
	sim.WaitFor(id, func(app bunnysimtest.App) bool { return app.Ready == 1 && app.Status.Pods[0].ID != pod })
}

func TestDockerRunsTheImageAndLeavesNothing(t *testing.T) {
	image := testimage.App(t)
	var data string
	t.Run("test", func(t *testing.T) {
		sim := bunnysimtest.Start(t, bunnysimtest.Docker(), bunnysimtest.Pull("never"))
		sim.CreateApp(servertest.AppJSON(
			[]string{servertest.ContainerJSON("web", image, servertest.CDN, servertest.Args("-tcp", "7000", "-sigterm", "ignore"), `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`)},
			`"volumes": [{"name": "data", "size": 1}]`))
		app := sim.Wait("test", bunnysimtest.Active)
		data = app.Status.Volumes[0].ID
		if code := sim.Exec("test", bunnysimtest.Command{Args: []string{testimage.Entrypoint, "-write", "/data/a=hello", "-exit", "0"}}); code != 0 {
			t.Errorf("the command exited with %d", code)
		}
		if page := sim.Get(app.URLs[0] + "/files/data/a"); page.Body != "hello" {
			t.Errorf("got %+v", page)
		}
		conn := sim.Dial("test", 7000)
		fmt.Fprint(conn, "echo")
		if got, err := io.ReadAll(io.LimitReader(conn, 4)); string(got) != "echo" {
			t.Errorf("got %q, %v", got, err)
		}
		if !hasVolume(t, data) {
			t.Fatalf("Docker has no volume %s", data)
		}
	})
	if hasVolume(t, data) {
		t.Errorf("the volume %s was left behind", data)
	}
}

func hasVolume(t *testing.T, id string) bool {
	t.Helper()
	list, err := testimage.Docker(t).VolumeList(t.Context(), volume.ListOptions{Filters: filters.NewArgs(filters.Arg("label", "bunnysim.volume="+id))})
	if err != nil {
		t.Fatal(err)
	}
	return len(list.Volumes) > 0
}

package control_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAppIsFoundByIDOrByANameOfItsOwn(t *testing.T) {
	r := onSim(t)
	anycast := `"endpoints": [{"displayName": "db", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 45432}]}}]`
	first := r.deploy(r.web(variable))
	if got := testkit.Value(r.c.Describe(r.ctx, "test", false))(t); got.ID != first.ID || got.URLs[0] != "http://"+r.App(got.ID).Endpoints()[0].PublicHost {
		t.Errorf("got %+v", got.Summary)
	}
	second := r.deploy(r.web(anycast))
	if len(second.Ports) != 1 || second.Ports[0].Address != r.App(second.ID).Endpoints()[0].PublicHost {
		t.Errorf("the ports are %+v", second.Ports)
	}
	r.refused(errOf(r.c.Describe(r.ctx, "test", false)), http.StatusConflict, second.ID)
	r.refused(errOf(r.as("test-other").c.Describe(r.ctx, first.ID, false)), http.StatusNotFound, first.ID)

	for query, shown := range map[string]bool{"": false, "?secrets=false": false, "?secrets=true": true} {
		if body := r.Call(http.MethodGet, "/_sim/apps/"+first.ID+query, "").Body; strings.Contains(body, "hidden-value") != shown {
			t.Errorf("%q: %s", query, body)
		}
	}
}

func TestWaitGivesTheCauseOfWhatDoesNotCome(t *testing.T) {
	r := onSim(t)
	r.ok(r.c.SetScripts(r.ctx, sim.Script{ImageMissing: true}))
	app := r.Create(servertest.AppJSON([]string{r.web()}))
	app.Wait("the pull to fail", func(o servertest.Overview) bool {
		return len(o.Pods()) > 0 && strings.Contains(o.Pods()[0].Message, "example/web")
	})
	r.refused(errOf(r.c.Wait(r.ctx, "test", workload.Active, time.Millisecond)), http.StatusRequestTimeout, "example/web")
	r.refused(errOf(r.c.Wait(r.ctx, "test", "ready", time.Second)), http.StatusBadRequest, "status must be active")

	r.ok(r.c.SetScripts(r.ctx))
	r.ok(r.c.Advance(r.ctx, time.Minute))
	r.wait("test", workload.Active)
	r.ok(r.c.SetScripts(r.ctx, sim.Script{Workload: "test", Image: "example/web:2", ImageMissing: true}))
	app.Call(http.MethodPut, "", strings.Replace(servertest.AppJSON([]string{r.web()}), `"imageTag":"1"`, `"imageTag":"2"`, 1)).Want(http.StatusOK)
	r.ok(r.c.Advance(r.ctx, 10*time.Minute))
	r.refused(errOf(r.c.Wait(r.ctx, "test", workload.Active, time.Hour)), http.StatusConflict, "timed out")

	r.ok(r.c.DeleteApp(r.ctx, app.ID))
	r.wait(app.ID, control.Gone)
	if pods := testkit.Value(r.Runtime.PodIDs(r.ctx))(t); len(pods) > 0 {
		t.Errorf("the app is gone, but not %v", pods)
	}
}

func TestEachActionReplacesThePod(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		app := r.deploy(r.web())
		watch := testkit.Value(r.c.Watch(r.ctx, "test"))(t)
		defer watch.Close()
		for name, act := range map[string]func(pod string) error{
			"restart":  func(string) error { return r.c.Restart(r.ctx, "test") },
			"redeploy": func(string) error { return r.c.Redeploy(r.ctx, "test") },
			"recreate": func(pod string) error { return r.c.RecreatePod(r.ctx, "test", pod) },
			"kill":     func(pod string) error { return r.c.KillPod(r.ctx, "test", pod) },
		} {
			old := app.Status.Pods[0].ID
			r.ok(act(old))
			app = until(t, watch, func(l control.List[control.App]) bool {
				now := l.Items[0]
				return now.Phase == workload.Active && len(now.Status.Pods) == 1 && now.Status.Pods[0].ID != old
			}).Items[0]
			if visited := testkit.Value(r.c.Visit(r.ctx, "test", control.Visit{}))(t); visited[0].Status != http.StatusOK || visited[0].Pod != app.Status.Pods[0].ID {
				t.Errorf("after %s: %+v", name, visited)
			}
		}
		r.refused(r.c.KillPod(r.ctx, "test", "none"), http.StatusNotFound, `no pod "none"`)

		r.ok(r.c.DeleteApp(r.ctx, app.ID))
		until(t, watch, func(l control.List[control.App]) bool { return len(l.Items) == 0 })
		if _, err := watch.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("the watch of a deleted app ended with %v", err)
		}
	})
}

func TestWatchTellsOfANewHostName(t *testing.T) {
	r := onSim(t)
	app := r.Create(servertest.AppJSON([]string{r.web()}))
	r.ok(r.c.Undeploy(r.ctx, app.ID))
	watch := testkit.Value(r.c.Watch(r.ctx, ""))(t)
	defer watch.Close()
	until(t, watch, func(l control.List[control.App]) bool { return len(l.Items[0].Status.Pods) == 0 })
	r.Call(http.MethodPost, "/pullzone/"+app.Endpoints()[0].PullZoneID+"/addHostname", `{"Hostname": "www.example.test"}`).Want(http.StatusNoContent)
	until(t, watch, func(l control.List[control.App]) bool {
		return strings.Contains(strings.Join(l.Items[0].Routes[0].Hosts, " "), "www.example.test")
	})
}

func TestVisitorsOfARegionThatIsDownGoElsewhere(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		r.deploy(r.web(), `"regionSettings": {"requiredRegionIds": ["DE", "NY"]}`)
		servedFrom := func(want string) {
			t.Helper()
			answers := testkit.Value(r.c.Visit(r.ctx, "test", control.Visit{Region: "ny", Path: "/a?b", Count: 3}))(t)
			for _, answer := range answers {
				if answer.Region != want || answer.Status != http.StatusOK || answer.Body == "" || len(answers) != 3 {
					t.Errorf("want three answers from %s, got %+v", want, answer)
				}
			}
		}
		servedFrom("NY")
		r.ok(r.c.RegionDown(r.ctx, "ny"))
		if down := testkit.Value(r.c.Info(r.ctx))(t).RegionsDown; len(down) != 1 || down[0] != "NY" {
			t.Errorf("down are %v", down)
		}
		r.wait("test", workload.Progressing)
		servedFrom("DE")
		r.ok(r.c.RegionUp(r.ctx, "NY"))
		r.wait("test", workload.Active)
		servedFrom("NY")
		testkit.Eventually(t, "the visits to be counted", func() bool {
			r.ok(r.c.Advance(r.ctx, 5*time.Second))
			var requests int64
			for _, moment := range testkit.Value(r.c.Metrics(r.ctx, "test"))(t) {
				requests += moment.Requests
			}
			return requests == 9
		})
	})
}

func TestAnAppsRoutesHoldNoSettingsOfItsPullZone(t *testing.T) {
	r := onSim(t)
	if routes := r.deploy(r.web()).Routes; len(routes) != 1 || routes[0].Config != nil {
		t.Errorf("got %+v", routes)
	}
}

func TestStableURLOutlastsItsApp(t *testing.T) {
	r := onSim(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Value(r.c.CA(r.ctx))(t))
	r.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	want := strings.Replace(r.BaseURL, "http://127.0.0.1", "https://my-shop.localhost", 1)
	for range 2 {
		app := r.deploy(r.web(), `"name": "My Shop"`)
		if app.StableURL != want {
			t.Fatalf("got %q, want %s", app.StableURL, want)
		}
		visitor := r.Client
		visitor.BaseURL = app.StableURL
		if pod := visitor.Visit(http.MethodGet, "", "/").Want(http.StatusOK).Header.Get("X-Bunnysim-Pod"); pod != app.Status.Pods[0].ID {
			t.Errorf("the pod %q answered", pod)
		}
		r.ok(r.c.DeleteApp(r.ctx, app.ID))
	}
}

func TestEveryVendorsRegionsCanBeFailed(t *testing.T) {
	r := onSim(t)
	for _, region := range []string{"de", "westeurope", "US-EAST-1"} {
		r.Call("POST", "/_sim/regions/"+region+"/down", "").Want(204)
	}
	down := testkit.Value(r.c.Info(r.ctx))(t).RegionsDown
	if slices.Sort(down); !slices.Equal(down, []string{"DE", "us-east-1", "westeurope"}) {
		t.Errorf("the regions that are down are %q", down)
	}
}

func TestResetLeavesNothingOfItsAccountAndAllOfAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, shared rig) {
		r := shared.as("test-mine")
		kept := shared.deploy(shared.web())
		mine := r.deploy(r.web(mount, servertest.Args("-sigterm", "ignore")), volumes, `"terminationGracePeriodSeconds": 300`)
		r.ok(r.c.RegionDown(r.ctx, "NY"))
		r.Call(http.MethodPost, "/_sim/faults", `{"status": 503}`).Want(http.StatusCreated)
		if r.Simulator() != nil {
			r.ok(r.c.SetScripts(r.ctx, sim.Script{CPUs: 1}))
		} else {
			r.refused(r.c.SetScripts(r.ctx, sim.Script{CPUs: 1}), http.StatusConflict, "--runtime sim")
		}

		r.ok(r.c.Reset(r.ctx))
		if pods := testkit.Value(r.Runtime.PodIDs(r.ctx))(t); slices.Contains(pods, mine.Status.Pods[0].ID) || !slices.Contains(pods, kept.Status.Pods[0].ID) {
			t.Errorf("the pods are %v", pods)
		}
		lists := []string{"apps", "faults", "requests", "events", "logs"}
		if r.Simulator() != nil {
			lists = append(lists, "scripts")
		} else if left := servertest.DockerObjects(t, r.Store.Instance()).Volumes; len(left) > 0 {
			t.Errorf("%d volumes are left", len(left))
		}
		for _, list := range lists {
			if body := r.Call(http.MethodGet, "/_sim/"+list, "").Body; strings.TrimSpace(body) != `{"items":[]}` {
				t.Errorf("%s: %s", list, body)
			}
		}
		if taken, info := testkit.Value(r.c.Snapshot(r.ctx, true))(t), testkit.Value(r.c.Info(r.ctx))(t); !strings.Contains(string(taken), `"tables": {}`) || len(info.RegionsDown) > 0 {
			t.Errorf("left are %s and %v", taken, info.RegionsDown)
		}
		if len(testkit.Value(shared.c.Requests(r.ctx, client.RequestFilter{}))(t)) != 1 {
			t.Error("another account lost its journal")
		}
	})
}

func TestResetSaysWhenPodsCannotGo(t *testing.T) {
	testkit.Slow(t)
	r := onSim(t)
	r.deploy(r.web())
	r.Simulator().SetAway(true)
	defer r.Simulator().SetAway(false)
	r.Call(http.MethodPost, "/_sim/reset?timeout=20ms", "").Want(http.StatusRequestTimeout)
}

func TestBadInputIsRefusedWithItsField(t *testing.T) {
	r := onSim(t)
	r.deploy(r.web())
	for _, bad := range []struct{ method, path, body, reason string }{
		{"POST", "/faults", `{"stauts": 503}`, "stauts is not known; there are after, count"},
		{"POST", "/faults", `{"status": "bad"}`, "status must be a whole number"},
		{"POST", "/faults", `{"status": 200}`, "status must be from 400"},
		{"POST", "/faults", `{"path": "/mc/apps"}`, "status is required"},
		{"POST", "/faults", `{"status": 500, "path": "/_sim/reset"}`, "path must not be under /_sim"},
		{"POST", "/faults", `{"status": 500} {}`, "goes on"},
		{"PUT", "/scripts", `{}`, "items is required"},
		{"PUT", "/scripts", `{"items": [{"failProbes": ["ready"]}]}`, "items[0].failProbes"},
		{"PUT", "/scripts", `{"items": [{}, {"crash": true}]}`, "items[1].crash must be an object"},
		{"GET", "/requests?path=mc/apps", ``, "path must start with /"},
		{"GET", "/requests?method=CREATE", ``, "method must be"},
		{"POST", "/clock/advance", `{"by": "-1s"}`, "by must be a duration"},
		{"POST", "/regions/XX/down", ``, "region must be"},
		{"POST", "/apps/test/visit", `{"path": "@example.test"}`, "path must be"},
		{"POST", "/apps/test/visit", `{"count": 1001}`, "count must be"},
		{"GET", "/logs?last=-1", ``, "last must be"},
		{"GET", "/logs?previous=true&follow=true", ``, "previous cannot"},
		{"GET", "/snapshot?secrets=yes", ``, "secrets must be true or false"},
	} {
		if answer := r.Call(bad.method, "/_sim"+bad.path, bad.body); answer.Status != http.StatusBadRequest || !strings.Contains(answer.Body, bad.reason) {
			t.Errorf("%+v: got %d %s", bad, answer.Status, answer.Body)
		}
	}
}

func TestAMisspeltParameterIsRefused(t *testing.T) {
	r := onSim(t)
	r.deploy(r.web())
	for _, path := range []string{"/apps/test/wait?state=gone", "/apps/test/wait?status=%zz", "/requests?methd=POST", "/snapshot?secret=true"} {
		r.Call(http.MethodGet, "/_sim"+path, "").Want(http.StatusBadRequest)
	}
	for _, route := range r.API.Routes() {
		if path := strings.ReplaceAll(route.Path, ":app", "test"); strings.HasPrefix(path, "/_sim") && !route.Keyless {
			if answer := r.Call(route.Method, path+"?id=1", ""); !strings.Contains(answer.Body, "id is no parameter") {
				t.Errorf("%s %s: got %d %s", route.Method, path, answer.Status, answer.Body)
			}
		}
	}
	r.Call(http.MethodPost, "/_sim/apps/test/visit", `{"path": "/?a#%zz"}`).Want(http.StatusBadRequest)
}

func TestAWrongMethodIsToldTheRightOnes(t *testing.T) {
	r := onSim(t)
	if allowed := r.Call(http.MethodPost, "/_sim/scripts", "").Want(http.StatusMethodNotAllowed).Header.Get("Allow"); allowed != "DELETE, GET, PUT" {
		t.Errorf("Allow is %q", allowed)
	}
	r.Call(http.MethodGet, "/_sim/apps/test/restart", "").Want(http.StatusMethodNotAllowed)
	r.Call(http.MethodGet, "/_sim/apps/test/none", "").Want(http.StatusNotFound)
	r.as("").Call(http.MethodHead, "/_sim/health", "").Want(http.StatusOK)
}

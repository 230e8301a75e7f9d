package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// report is what the test app says of itself.
type report struct {
	Version, Hostname, WorkDir string
	Args                       []string
	Env                        map[string]string
}

// testApp is the image of fixtures/testapp. The simulated runtime takes any name.
func testApp(t *testing.T, s *servertest.Server) workload.Image {
	t.Helper()
	if s.Simulator() != nil {
		return workload.Image{Repository: "docker.io/example/web", Tag: "1"}
	}
	return testimage.App(t)
}

// web is a container of the test app behind a CDN endpoint.
func web(t *testing.T, s *servertest.Server, members ...string) string {
	t.Helper()
	return servertest.ContainerJSON("web", testApp(t, s), append([]string{servertest.CDN}, members...)...)
}

func deploy(s *servertest.Server, containers ...string) servertest.App {
	return s.Create(servertest.AppJSON(containers))
}

func podNames(o servertest.Overview) (names []string) {
	for _, pod := range o.Pods() {
		names = append(names, pod.Name)
	}
	return names
}

func appContainers(t *testing.T, s *servertest.Server, app servertest.App) int {
	t.Helper()
	return len(servertest.DockerObjects(t, s.Store.Instance(), "bunnysim.app="+app.ID).Containers)
}

func TestAppRunsInEachRequiredRegionUntilItIsUndeployed(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		app := s.Create(servertest.AppJSON([]string{web(t, s)}, `"regionSettings": {"requiredRegionIds": ["DE", "NY"]}`))
		app.WaitStatus("active")
		regions := []string{}
		for range 2 {
			regions = append(regions, app.Visit("GET", "/").Want(http.StatusOK).Header.Get("X-Bunnysim-Region"))
		}
		if slices.Sort(regions); !slices.Equal(regions, []string{"DE", "NY"}) {
			t.Errorf("two requests were answered in %v, want DE and NY", regions)
		}

		app.Call("POST", "/undeploy", "").Want(http.StatusOK)
		if page := app.Visit("GET", "/").Want(http.StatusServiceUnavailable).Body; !strings.Contains(page, "not deployed") {
			t.Errorf("the error page gives no reason: %s", page)
		}
		app.Wait("its pods to go", func(o servertest.Overview) bool { return o.Status == "inactive" && len(o.Pods()) == 0 })

		app.Call("POST", "/deploy", "").Want(http.StatusOK)
		app.WaitStatus("active")
		app.Visit("GET", "/").Want(http.StatusOK)
	})
}

func TestContainerGetsItsCommandVariablesAndMetadata(t *testing.T) {
	s := servertest.Docker(t)
	app := deploy(s,
		web(t, s,
			`"entryPoint": {"command": "/testapp", "arguments": "-version v7 'two words' $HOME", "workingDirectory": "/srv"}`,
			`"environmentVariables": [{"name": "GREETING", "value": "a=b c"}]`),
		servertest.ContainerJSON("sidecar", testApp(t, s), servertest.Args("-http", "9000", "-version", "sidecar")))
	pod := app.WaitStatus("active").Pods()[0].Name

	got := servertest.JSON[report](app.Visit("GET", "/").Want(http.StatusOK))
	if got.Version != "v7" || got.WorkDir != "/srv" || !slices.Contains(got.Args, "two words") || !slices.Contains(got.Args, "$HOME") {
		t.Errorf("the app reports %+v", got)
	}
	ip := s.Engine.Status(keyOf(app)).Pods[0].IP
	for name, want := range map[string]string{
		"GREETING":                     "a=b c",
		"BUNNYNET_MC_APPID":            app.ID,
		"BUNNYNET_MC_PODID":            pod,
		"BUNNYNET_MC_PODIP":            ip,
		"BUNNYNET_MC_REGION":           "DE",
		"BUNNYNET_MC_PUBLIC_ENDPOINTS": app.Endpoints()[0].PublicHost,
		"PORT":                         "",
	} {
		if got.Env[name] != want {
			t.Errorf("%s is %q, want %q", name, got.Env[name], want)
		}
	}
	if got.Env["BUNNYNET_MC_ZONE"] == "" || got.Env["BUNNYNET_MC_HOSTIP"] == "" {
		t.Errorf("the zone or the host's address is missing from %v", got.Env)
	}
	if sibling := servertest.JSON[report](app.Visit("GET", "/fetch?url=http://localhost:9000/").Want(http.StatusOK)); sibling.Version != "sidecar" {
		t.Errorf("localhost:9000 is %+v, want the sidecar", sibling)
	}

	app.Call("DELETE", "", "").Want(http.StatusOK)
	testkit.Eventually(t, "its containers to go", func() bool { return appContainers(t, s, app) == 0 })
}

func TestChangedSpecReplacesThePod(t *testing.T) {
	s := servertest.Docker(t)
	app := deploy(s, web(t, s))
	before := podNames(app.WaitStatus("active"))

	app.Call("PUT", "", servertest.AppJSON([]string{web(t, s, servertest.Args("-version", "v2"))})).Want(http.StatusOK)
	if status := app.Overview().Status; status != "progressing" {
		t.Errorf("the first read after the change says %s", status)
	}
	app.WaitStatus("active")
	if got := servertest.JSON[report](app.Visit("GET", "/")); got.Version != "v2" || got.Hostname == before[0] {
		t.Errorf("after the rollout %+v answers; the old pod was %s", got, before)
	}
}

func TestStopSendsSIGTERMAndKillsAfterTheGracePeriod(t *testing.T) {
	s := servertest.Docker(t)
	app := s.Create(servertest.AppJSON([]string{
		web(t, s),
		servertest.ContainerJSON("stubborn", testApp(t, s), servertest.Args("-http", "0", "-sigterm", "ignore")),
	}, `"terminationGracePeriodSeconds": 2`))
	app.WaitStatus("active")
	app.Call("POST", "/undeploy", "").Want(http.StatusOK)
	app.Wait("its pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })

	want := map[string][]string{"web": {"listening", "got SIGTERM", "stopped"}, "stubborn": {"listening", "got SIGTERM"}}
	if diff := cmp.Diff(want, logsByContainer(s, app)); diff != "" {
		t.Errorf("the containers' logs (-want +got):\n%s", diff)
	}
}

func TestAppIsBackWithItsIDsAndURLAfterACleanStop(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		app := deploy(s, web(t, s))
		identity := func() string {
			return fmt.Sprint(podNames(app.WaitStatus("active")), app.Endpoints())
		}
		before := identity()

		s.Stop()
		if s.Simulator() == nil {
			servertest.CheckAndClear(t, s.Store.Instance())
		}
		s.Start()
		if after := identity(); after != before {
			t.Errorf("the app was %s and is now %s", before, after)
		}
		app.Visit("GET", "/").Want(http.StatusOK)
		if restarts := app.Overview().Pods()[0].Containers[0].NumberOfRestarts; restarts != 0 {
			t.Errorf("the stop counted as %d restarts", restarts)
		}
	})
}

func TestSimulatedServerSaysSoEverywhere(t *testing.T) {
	s := servertest.Sim(t)
	app := deploy(s, web(t, s))
	app.WaitStatus("active")
	s.WaitLog("simulated")
	for what, text := range map[string]string{
		`"simulated":true`: s.Call("GET", "/_sim/health", "").Want(http.StatusOK).Body,
		"simulated":        app.Visit("GET", "/").Want(http.StatusOK).Body,
	} {
		if !strings.Contains(text, what) {
			t.Errorf("%s is missing from %s", what, text)
		}
	}
}

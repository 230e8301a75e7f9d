package mc_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestAnUpdateNamesAllThatItRemoves(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	r.ok("PUT "+app, largeApp)
	volume := r.get(app + "/volumes").text("items.0.id")
	r.ok("PATCH "+app+"/volumes/"+volume, `{"name": "renamed"}`)
	r.ok("PATCH "+app+"/volumes/"+volume, `{"name": "cache"}`)
	if len(r.engine.notes) > 0 {
		t.Fatalf("nothing was removed, but got %+v", r.engine.notes)
	}
	r.ok("PUT "+app, with(smallApp, "containerTemplates.0.name", `"api"`, "containerTemplates.0.endpoints.0.displayName", `"edge"`,
		"containerTemplates.0.environmentVariables", `[{"name": "Z"}]`, "volumes", `[{"name": "cache", "size": 1}]`))
	want := "The update removes the startup probe, the readiness probe, the liveness probe, the variable A, the mount /srv/uploads, " +
		"the mount /srv/cache/ of api; the container store; the endpoint game; the endpoint inside; the volume uploads, with its data."
	if notes := r.engine.notes; len(notes) != 1 || notes[0].Message != want {
		t.Errorf("got %+v", notes)
	}
}

// zeroes calls try with the path of each member of a JSON value, and the zero of its type.
func zeroes(path string, value any, try func(path, zero string)) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			zeroes(strings.TrimPrefix(path+"."+name, "."), member, try)
		}
	case []any:
		try(path, "[]")
		for i, item := range value {
			zeroes(path+"."+strconv.Itoa(i), item, try)
		}
	case string:
		try(path, `""`)
	case float64:
		try(path, "0")
	case bool:
		try(path, "false")
	}
}

func TestAZeroReadsBackOrIsRefused(t *testing.T) {
	r, accepted := newRig(t, "unlimited"), 0
	whole := with(largeApp, "containerTemplates.0.packageId", `"p"`, "repositorySettings", `{"owner": "o", "repositoryName": "n", "templateRepository": "t"}`,
		"containerTemplates.0.probes.liveness", `{"periodSeconds": 1, "timeoutSeconds": 1, "failureThreshold": 1, "successThreshold": 1, "grpc": {"request": {"portNumber": 1, "serviceName": "s"}}}`,
		"containerTemplates.0.endpoints.0.cdn.portMappings.0", `{"containerPort": 1, "exposedPort": 2, "protocols": ["Tcp"]}`)
	// An answer has an endpoint's members beside its name.
	inAnswer := strings.NewReplacer(".cdn.", ".", ".anycast.", ".", ".internalIp.", ".")
	zeroes("", doc(whole).value(), func(path, zero string) {
		status, answer := r.send("POST /mc/apps", with(whole, path, zero))
		if status == http.StatusBadRequest {
			return
		}
		if accepted++; string(r.get("/mc/apps/"+answer.text("id")).at(inAnswer.Replace(path))) != zero {
			t.Errorf("%s was sent as %s, and reads back as %s", path, zero, r.get("/mc/apps/"+answer.text("id")).at(inAnswer.Replace(path)))
		}
	})
	if accepted < 20 {
		t.Errorf("only %d zeroes were accepted", accepted)
	}
}

func TestRollbackBringsBackTheContainersAndKeepsTheRest(t *testing.T) {
	s := servertest.Sim(t)
	version := func(n int, members ...string) string {
		return servertest.AppJSON([]string{servertest.ContainerJSON("web", testImage(t, s), servertest.CDN, variables(fmt.Sprint("V=", n)))}, members...)
	}
	app := s.Create(version(1))
	host := app.Endpoints()[0].PublicHost
	s.Call(http.MethodPost, "/_sim/apps/test/rollback", "").Want(http.StatusConflict)
	s.Call(http.MethodPost, "/_sim/apps/nobody/rollback", "").Want(http.StatusNotFound)
	app.Call(http.MethodPut, "", version(2)).Want(http.StatusOK)
	app.Call(http.MethodPut, "", version(2, twoPods)).Want(http.StatusOK)
	s.Stop()
	s.Start()
	for _, want := range []string{"1", "2"} {
		s.Call(http.MethodPost, "/_sim/apps/test/rollback", "").Want(http.StatusNoContent)
		got := doc(app.Call(http.MethodGet, "", "").Body)
		if got.text("containerTemplates.0.environmentVariables.0.value") != want || got.at("autoScaling.min") != "2" || app.Endpoints()[0].PublicHost != host {
			t.Errorf("want V=%s, got %s", want, got)
		}
	}
}

func TestRestartNeedsAContainerAndStartsNoUndeployedApp(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	r.ok("POST "+app+"/undeploy", "")
	r.ok("POST "+app+"/restart", "")
	if !r.spec().Stopped || len(r.engine.commands) > 0 || len(r.engine.events) != 1 {
		t.Errorf("the engine was told %q, and the user %v", r.engine.commands, r.engine.events)
	}
	r.expect(http.StatusConflict, "POST "+r.create(with(smallApp, "containerTemplates", "null"))+"/restart", "")
}

func TestOverviewAndLimitsHaveTheNewerFields(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", testImage(t, s), servertest.CDN, mount)}, volume))
	s.Call(http.MethodPut, "/_sim/scripts", `{"items": [{"memoryBytes": 1234}]}`).Want(http.StatusOK)
	app.WaitStatus("active")
	app.Visit(http.MethodGet, "/").Want(http.StatusOK)
	var overview doc
	testkit.Eventually(t, "the pod's use", func() bool {
		s.Clock.Advance(5 * time.Second)
		overview = doc(app.Call(http.MethodGet, "/overview", "").Body)
		return overview.at("regions.0.pods.0.ramUsageBytes") == "1234" && overview.at("regions.0.pods.0.outboundBandwidthBytesPerSecond") != "0"
	})
	r := &rig{t: t}
	r.equal(overview.at("limits"), `{"cpuCores": 8, "ramBytes": 34359738368, "outboundBandwidthBytesPerSecond": 125000000}`)
	id := doc(app.Call(http.MethodGet, "/volumes", "").Body).text("items.0.id")
	r.equal(overview.at("regions.0.pods.0.volumes"), `[{"id": "`+id+`", "usageBytes": 0, "sizeBytes": 1073741824, "name": "data", "usedBytes": 0}]`)
	r.equal(doc(s.Call(http.MethodGet, "/mc/limits", "").Body).at("maxCpuMilliCoresPerPod"), "8000")
}

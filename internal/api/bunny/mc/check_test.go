package mc_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// fieldOf turns a test's path into the API's: a.0.b into a[0].b.
func fieldOf(path string) string { return regexp.MustCompile(`\.(\d+)`).ReplaceAllString(path, "[$1]") }

func TestEachBadValueIsRefusedByItsPathAndChangesNothing(t *testing.T) {
	const (
		first   = "containerTemplates.0."
		cdn     = first + "endpoints.0.cdn."
		anycast = first + "endpoints.1.anycast."
	)
	long := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	r := newRig(t, "standard")
	app := r.create(largeApp)
	before := r.get(app)
	for _, test := range []struct{ path, value, blamed string }{
		{path: "name", value: "null"},
		{path: "name", value: `"under_score"`},
		{path: "name", value: long(101)},
		{path: "name", value: "7"},
		{path: "runtimeType", value: "null"},
		{path: "runtimeType", value: `"dedicated"`},
		{path: "terminationGracePeriodSeconds", value: "0"},
		{path: "terminationGracePeriodSeconds", value: "301"},
		{path: "autoScaling", value: "null"},
		{path: "autoScaling", value: "[]"},
		{path: "autoScaling.min", value: "0"},
		{path: "autoScaling.min", value: "3"},
		{path: "autoScaling.max", value: "1001"},
		{path: "autoScaling.max", value: `"many"`},
		{"regionSettings", "null", "regionSettings.requiredRegionIds"},
		{path: "regionSettings.allowedRegionIds.0", value: `"ams"`},
		{path: "regionSettings.allowedRegionIds.2", value: `"DE"`},
		{path: "regionSettings.requiredRegionIds.0", value: `"SG"`},
		{path: "regionSettings.maxAllowedRegions", value: "0"},
		{path: "containerTemplates", value: "[]"},
		{path: "containerTemplates.1", value: "null"},
		{path: "containerTemplates.1.name", value: `"api"`},
		{path: first + "name", value: long(51)},
		{path: first + "imageName", value: `"api:1"`},
		{path: first + "imageNamespace", value: "null"},
		{path: first + "imageTag", value: `"` + someDigest + `"`},
		{path: first + "imageTag", value: `"1.0\n"`},
		{path: first + "imageDigest", value: `"sha256:abc"`},
		{path: first + "imageRegistryId", value: `"42"`},
		{path: first + "imageRegistryId", value: "null"},
		{path: first + "imagePullPolicy", value: `"never"`},
		{path: first + "entryPoint.command", value: `"sh -c 'open"`},
		{path: first + "entryPoint.arguments", value: `"\"open"`},
		{path: first + "probes.startup.initialDelaySeconds", value: "0"},
		{path: first + "probes.startup.periodSeconds", value: "3601"},
		{path: first + "probes.startup.timeoutSeconds", value: "-1"},
		{path: first + "probes.startup.failureThreshold", value: "1001"},
		{path: first + "probes.startup.successThreshold", value: "0"},
		{path: first + "probes.startup.httpGet.request.portNumber", value: "null"},
		{path: first + "probes.startup.httpGet.request.path", value: `"/%zz"`},
		{path: first + "probes.startup.httpGet.response.expectedStatusCode", value: `"Fine"`},
		{path: first + "probes.startup.httpGet.response.expectedStatusCode", value: "600"},
		{path: first + "probes.readiness.tcpSocket.request.portNumber", value: "65536"},
		{path: first + "probes.liveness.grpc.request.portNumber", value: "0"},
		{path: first + "probes.liveness", value: "{}"},
		{first + "probes.liveness.tcpSocket.request.portNumber", "1", first + "probes.liveness"},
		{path: first + "environmentVariables.0.name", value: `""`},
		{path: first + "environmentVariables.0.name", value: `"A=B"`},
		{path: first + "environmentVariables.0.value", value: `"\u0000"`},
		{path: first + "environmentVariables.0.value", value: "8080"},
		{path: first + "endpoints.0.displayName", value: `" "`},
		{path: "containerTemplates.1.endpoints.0.displayName", value: `"edge"`},
		{path: first + "endpoints.0.cdn", value: "null"},
		{first + "endpoints.0.internalIp", "{}", first + "endpoints.0.cdn"},
		{first + "endpoints.1.internalIp", "{}", first + "endpoints.1.anycast"},
		{path: cdn + "portMappings", value: "[]"},
		{path: cdn + "portMappings", value: `[{"containerPort": 1}, {"containerPort": 2}]`},
		{path: cdn + "stickySessions.sessionHeaders", value: "[]"},
		{path: cdn + "stickySessions.sessionHeaders", value: `["a", "b", "c", "d"]`},
		{path: cdn + "stickySessions.sessionHeaders.0", value: `"two words"`},
		{path: anycast + "type", value: "null"},
		{path: anycast + "type", value: `"IPv6"`},
		{path: anycast + "portMappings.0.protocols.0", value: `"icmp"`},
		{path: anycast + "portMappings.1.containerPort", value: "70000"},
		{path: anycast + "portMappings.1.exposedPort", value: "0"},
		{path: anycast + "portMappings.1.exposedPort", value: "19001"},
		{path: first + "volumeMounts.0.name", value: `"undeclared"`},
		{path: first + "volumeMounts.0.mountPath", value: `"relative"`},
		{path: first + "volumeMounts.0.mountPath", value: `"/"`},
		{path: first + "volumeMounts.0.mountPath", value: `"/."`},
		{path: first + "volumeMounts.0.mountPath", value: `"/a/../b"`},
		{path: first + "volumeMounts.0.mountPath", value: `"/a//b"`},
		{path: first + "volumeMounts.0.mountPath", value: `"/a b"`},
		{path: first + "volumeMounts.1.mountPath", value: `"/srv/uploads/"`},
		{path: "volumes.0.size", value: "101"},
		{path: "volumes.0.size", value: "1.5"},
	} {
		t.Run(test.path, func(t *testing.T) {
			r.t = t
			if test.blamed == "" {
				test.blamed = test.path
			}
			for _, request := range []string{"POST /mc/apps", "PUT " + app} {
				r.refuses(request, with(largeApp, test.path, test.value), fieldOf(test.blamed))
			}
		})
	}
	r.t = t
	r.equal(r.get(app), string(before))
	if specs, routes := stored(r, state.Workloads), stored(r, state.Routes); len(specs) != 1 || len(routes) != 3 {
		t.Errorf("there are %d workloads and %d routes", len(specs), len(routes))
	}
}

func TestOneAnswerListsEveryProblem(t *testing.T) {
	r := newRig(t, "standard")
	r.refuses("POST /mc/apps", "{}", "name", "runtimeType", "autoScaling", "regionSettings.requiredRegionIds")
	r.refuses("POST /mc/apps",
		with(smallApp, "name", "[]", "autoScaling.max", "11", "containerTemplates.0.imageTag", `"a b"`,
			"volumes", `[{"name": "v", "size": 0}, {"name": "v", "size": 1}]`),
		"name", "autoScaling.max", "containerTemplates[0].imageTag", "volumes[0].size", "volumes[1].name")
	r.refuses("POST /mc/apps", "not JSON", "")
}

func TestPlansLimitWhatAnAppMayHave(t *testing.T) {
	volumes := func(sizes ...string) string {
		for i, size := range sizes {
			sizes[i] = `{"name": "v` + strings.Repeat("x", i) + `", "size": ` + size + `}`
		}
		return "[" + strings.Join(sizes, ",") + "]"
	}
	const allowed = "regionSettings.allowedRegionIds"
	rigs := map[string]*rig{"trial": newRig(t, "trial"), "standard": newRig(t, "standard"), "unlimited": newRig(t, "unlimited")}
	for _, test := range []struct {
		plan    string
		edits   []string
		refused []string
	}{
		{"trial", []string{"autoScaling.max", "3", "volumes", volumes("30")}, nil},
		{"trial", []string{allowed, `["DE", "UK", "NY", "LA"]`, "regionSettings.maxAllowedRegions", "3"}, nil},
		{"trial", []string{"autoScaling.max", "4"}, []string{"autoScaling.max"}},
		{"trial", []string{"autoScaling.max", "2", allowed, `["DE", "UK"]`}, []string{"autoScaling.max"}},
		{"trial", []string{allowed, `["DE", "UK", "NY", "LA"]`}, []string{allowed, "autoScaling.max"}},
		{"trial", []string{"volumes", volumes("31", "1")}, []string{"volumes", "volumes[0].size"}},
		{"standard", []string{"autoScaling.max", "10", allowed, `["DE", "UK", "NY", "LA"]`, "volumes", volumes("100", "100")}, nil},
		{"standard", []string{"autoScaling.max", "11", "volumes", volumes("1", "1", "1")}, []string{"autoScaling.max", "volumes"}},
		{"unlimited", []string{"autoScaling.max", "1000", "volumes", volumes("1", "1", "1")}, nil},
	} {
		if r, body := rigs[test.plan], with(smallApp, test.edits...); test.refused == nil {
			r.ok("DELETE "+r.create(body), "")
		} else {
			r.refuses("POST /mc/apps", body, test.refused...)
		}
	}
}

func TestPlansLimitTheNumberOfApps(t *testing.T) {
	trial := newRig(t, "trial")
	trial.create(smallApp)
	trial.expect(http.StatusConflict, "POST /mc/apps", smallApp)
	trial.equal(trial.get("/mc/limits"), `{"maxCpuMilliCoresPerPod": 1000, "maxMemoryBytesPerPod": 4294967296,
		"maxNumberOfApplications": 1, "existingNumberOfApplications": 1, "maxNumberOfRegionsPerApplication": 3,
		"maxNumberOfInstancesPerRegion": 3, "maxNumberOfInstancesPerApplication": 3, "maxNumberOfVolumesPerApplication": 1, "maxVolumeSize": 30}`)
	if got := trial.template().Containers[0].Limits; got != (workload.Limits{CPUs: 1, MemoryBytes: 4 << 30}) {
		t.Errorf("a trial's container may use %+v", got)
	}

	standard := newRig(t, "standard")
	for range 20 {
		standard.create(smallApp)
	}
	standard.expect(http.StatusConflict, "POST /mc/apps", smallApp)
	standard.equal(standard.get("/mc/limits"), `{"maxCpuMilliCoresPerPod": 8000, "maxMemoryBytesPerPod": 34359738368,
		"maxNumberOfApplications": 20, "existingNumberOfApplications": 20, "maxNumberOfRegionsPerApplication": null,
		"maxNumberOfInstancesPerRegion": 10, "maxNumberOfInstancesPerApplication": null, "maxNumberOfVolumesPerApplication": 2, "maxVolumeSize": 100}`)

	if _, err := mc.PlanNamed("gold"); err == nil {
		t.Error("there is a gold plan")
	}
}

func TestAnAppThatOutgrewItsPlanCanBeStoppedAndDeleted(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	r.api.Plan, _ = mc.PlanNamed("trial")
	r.refuses("PATCH "+app, "{}", "autoScaling.max", "volumes")
	r.ok("POST "+app+"/undeploy", "")
	r.ok("DELETE "+app, "")
}

func TestDoubtfulRequestsAreAcceptedWithOneWarning(t *testing.T) {
	const first = "containerTemplates.0."
	for want, edit := range map[string][2]string{
		"containerTemplates[0].probes.readyness": {first + "probes.readyness", "{}"},
		"example/api:2.0 is ignored":             {first + "image", `"example/api:2.0"`},
		"capital letters":                        {first + "imageNamespace", `"Example"`},
		"registry's host":                        {first + "imageNamespace", `"ghcr.io/example"`},
		"SCTP":                                   {first + "endpoints.1.anycast.portMappings.1.protocols", `["Sctp"]`},
		"set by the platform":                    {first + "environmentVariables.0.name", `"BUNNYNET_MC_REGION"`},
		"pullZoneId 7 is ignored":                {first + "endpoints.0.cdn.pullZoneId", "7"},
	} {
		r := newRig(t, "standard")
		app := r.create(largeApp)
		r.refuses("PUT "+app, with(largeApp, edit[0], edit[1], "name", "null"), "name")
		r.ok("PUT "+app, with(largeApp, edit[0], edit[1]))
		r.ok("PATCH "+app, `{"name": "later"}`)
		events := r.engine.events
		if len(events) != 1 || !strings.Contains(events[0].Message, want) {
			t.Fatalf("want one warning of %q, got %+v", want, events)
		}
		if e := events[0]; !e.Warning || e.Reason != workload.ReasonConfig || e.Workload != r.spec().Key || e.Name != "large" {
			t.Errorf("got %+v", e)
		}
	}
}

func TestAnImageThatIsSentBackBesideANewTagIsNoDoubt(t *testing.T) {
	r := newRig(t, "standard")
	container := r.container(r.create(smallApp), 0)
	r.equal(r.ok("PATCH "+container, `{"image": "library/httpd:2", "imageTag": "3"}`).at("image"), `"library/httpd:3"`)
	if len(r.engine.events) > 0 {
		t.Errorf("got the warnings %v", r.engine.events)
	}
}

func TestAnEndpointThatIsSentBackAsItWasReadIsToldItsShape(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	for request, path := range map[string]string{"PUT " + app: app, "PATCH " + r.container(app, 0): r.container(app, 0)} {
		if detail := r.expect(http.StatusBadRequest, request, string(r.get(path))).text("detail"); !strings.Contains(detail, "must have them under cdn") {
			t.Errorf("%s: %s", request, detail)
		}
	}
}

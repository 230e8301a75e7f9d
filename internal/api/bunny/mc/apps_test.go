package mc_test

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAnAppReadsBackWithThePlatformsDefaultsAndIDs(t *testing.T) {
	r := newRig(t, "standard")
	got := r.get(r.create(smallApp))
	id, endpoint := got.text("id"), got.at("containerTemplates.0.endpoints.0")
	for value, pattern := range map[string]string{
		id:                                  `^[A-Za-z0-9]{15}$`,
		got.text("containerTemplates.0.id"): `^` + id + `-[A-Za-z0-9]{4}$`,
		endpoint.text("id"):                 `^` + id + `-www-[A-Za-z0-9]{10}$`,
		endpoint.text("pullZoneId"):         `^[0-9]{7}$`,
		endpoint.text("publicHost"):         `^mc-[a-z0-9]{10}\.localhost:28669$`,
	} {
		if !regexp.MustCompile(pattern).MatchString(value) {
			t.Errorf("%s does not match %s", value, pattern)
		}
	}
	r.equal(got, fmt.Sprintf(`{
		"id": %q, "name": "small", "status": "progressing", "runtimeType": "shared",
		"displayEndpoint": {"id": %[3]s, "address": %[4]s, "type": "cdn"},
		"regionSettings": {"allowedRegionIds": ["DE"], "requiredRegionIds": ["DE"], "maxAllowedRegions": null, "provisioningType": "static"},
		"autoScaling": {"min": 1, "max": 1}, "containerInstances": [], "volumes": [],
		"terminationGracePeriodSeconds": 30, "rollingUpdateFailurePolicy": "rollback",
		"networkSettings": {"ingressBandwidthLimit": 1000000000, "egressBandwidthLimit": 1000000000},
		"repositorySettings": {"templateRepository": null, "repositoryName": null, "owner": null},
		"containerTemplates": [{
			"id": %[2]s, "name": "web", "packageId": "d2c1b95e-65e7-42a3-adb3-d27d9d1a4f72", "image": "library/httpd:2",
			"imageRegistryId": "1155", "imageNamespace": "library", "imageName": "httpd", "imageTag": "2", "imageDigest": "",
			"imagePullPolicy": "ifNotPresent", "environmentVariables": [], "volumeMounts": [],
			"entryPoint": {"command": "", "commandArray": [], "arguments": "", "argumentsArray": [], "workingDirectory": ""},
			"probes": {"startup": null, "readiness": null, "liveness": null},
			"endpoints": [{
				"id": %[3]s, "displayName": "www", "publicHost": %[4]s, "type": "cdn", "isSslEnabled": false, "pullZoneId": %[5]s,
				"portMappings": [{"containerPort": 80, "exposedPort": null, "protocols": ["tcp"]}],
				"stickySessions": null, "internalIpAddresses": [], "publicIpAddresses": []
			}]
		}]
	}`, id, got.at("containerTemplates.0.id"), endpoint.at("id"), endpoint.at("publicHost"), endpoint.at("pullZoneId")))
	r.equal(r.get("/apps"), fmt.Sprintf(`{"meta": {"totalItems": 1}, "cursor": null, "items": [
		{"id": %q, "name": "small", "description": "", "status": "progressing", "displayEndpoint": %s}]}`, id, got.at("displayEndpoint")))
}

func TestWhatKnownClientsSendIsTakenWithoutAWarning(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create("\ufeff" + with(smallApp,
		"runtimeType", `"SHARED"`, "volumes", "null", "status", `"active"`, "regionSettings.provisioningType", `"static"`,
		"regionSettings.allowedRegionIds", "null",
		"containerTemplates.0.imageRegistryId", "1155",
		"containerTemplates.0.image", `"docker.io/library/httpd:2"`,
		"containerTemplates.0.packageId", `"mine"`,
		"containerTemplates.0.endpoints.0.cdn.portMappings.0", `{"containerPort": "80", "exposedPort": 443, "protocols": ["Tcp"]}`))
	container := r.get(r.container(app, 0))
	r.equal(container.at("imageRegistryId"), `"1155"`)
	r.equal(container.at("packageId"), `"mine"`)
	r.equal(container.at("endpoints.0.portMappings"), `[{"containerPort": 80, "exposedPort": 443, "protocols": ["tcp"]}]`)
	r.equal(r.get(app).at("regionSettings.allowedRegionIds"), `["DE"]`)
	if len(r.engine.events) > 0 {
		t.Errorf("got the warnings %v", r.engine.events)
	}
}

func TestAnExpectedStatusIsUnderstoodAndKeepsItsSpelling(t *testing.T) {
	const field = "containerTemplates.0.probes.startup.httpGet.response.expectedStatusCode"
	r := newRig(t, "standard")
	app := r.create(largeApp)
	for spelling, code := range map[string]int{
		`"OK"`: 200, `"ok"`: 200, `"200"`: 200, `200`: 200, `"NoContent"`: 204, `"IMUsed"`: 226, `"multiStatus"`: 207, `"Unused"`: 306,
		`"RequestUriTooLong"`: 414, `"UnprocessableEntity"`: 422, `"nonAuthoritativeInformation"`: 203, `null`: 0, `""`: 0,
	} {
		r.ok("PUT "+app, with(largeApp, field, spelling))
		r.equal(r.get(app).at(field), spelling)
		if got := r.template().Containers[0].Probes.Startup.HTTP.Status; got != code {
			t.Errorf("%s means %d, want %d", spelling, got, code)
		}
	}
}

func TestPutReplacesAllAndKeepsTheIDsOfWhatStays(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	before, volumes := r.get(app), r.get(app+"/volumes")
	r.ok("PUT "+app, with(largeApp, "id", string(before.at("id")),
		"containerTemplates.0.id", string(before.at("containerTemplates.0.id")), "containerTemplates.0.name", `"renamed"`))
	after := r.get(app)
	r.equal(after.at("containerTemplates.0.id"), string(before.at("containerTemplates.0.id")))
	r.equal(after.at("containerTemplates.0.endpoints"), string(before.at("containerTemplates.0.endpoints")))
	r.equal(after.at("containerTemplates.1.endpoints"), string(before.at("containerTemplates.1.endpoints")))
	r.equal(r.get(app+"/volumes"), with(string(volumes), "items.0.mounts.0.containerName", `"renamed"`, "items.1.mounts.0.containerName", `"renamed"`,
		"items.0.mounts.1.containerId", string(after.at("containerTemplates.1.id"))))
	if after.text("containerTemplates.1.id") == before.text("containerTemplates.1.id") {
		t.Error("a container that was sent without its ID kept it")
	}

	r.ok("PUT "+app, smallApp)
	r.equal(r.get(app).at("volumes"), `[]`)
	r.equal(r.get(app).at("regionSettings.maxAllowedRegions"), `null`)
	r.refuses("PUT "+app, with(smallApp, "id", `"another"`), "id")
	r.refuses("PUT "+app, with(smallApp, "containerTemplates", "null"), "containerTemplates")
}

func TestPatchKeepsWhatIsLeftOutAndReplacesListedContainersWhole(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	before := r.get(app)
	r.ok("PATCH "+app, `{"name": "new", "autoScaling": {"max": 3}, "volumes": null}`)
	r.equal(r.get(app), with(string(before), "name", `"new"`, "autoScaling.max", "3"))

	id := string(before.at("containerTemplates.0.id"))
	r.ok("PATCH "+app, with(`{"volumes": [{"name": "cache", "size": 2}]}`,
		"containerTemplates", string(doc(smallApp).at("containerTemplates")), "containerTemplates.0.id", id))
	after := r.get(app)
	r.equal(after.at("volumes"), `[{"name": "cache", "size": 2}]`)
	r.equal(after.at("containerTemplates.0.id"), id)
	r.equal(after.at("containerTemplates.0.environmentVariables"), `[]`)
	if n := len(r.template().Containers); n != 1 {
		t.Errorf("%d containers are left", n)
	}
}

func TestFiftyConcurrentPatchesLoseNothing(t *testing.T) {
	r := newRig(t, "standard")
	var containers []string
	for i := range 25 {
		containers = append(containers, with(string(doc(smallApp).at("containerTemplates.0")), "name", fmt.Sprintf(`"c%d"`, i), "endpoints", "[]"))
	}
	app := r.create(with(smallApp, "containerTemplates", "["+strings.Join(containers, ",")+"]"))
	var patches sync.WaitGroup
	for i := range containers {
		request := "PATCH " + r.container(app, i)
		for _, body := range []string{`{"imageTag": "v%d"}`, `{"entryPoint": {"workingDirectory": "/%d"}}`} {
			patches.Go(func() {
				if status, answer := r.send(request, fmt.Sprintf(body, i)); status != http.StatusOK {
					t.Errorf("got %d %s", status, answer)
				}
			})
		}
	}
	patches.Wait()
	for i, running := range r.template().Containers {
		read := r.get(r.container(app, i))
		got := []string{read.text("imageTag"), read.text("entryPoint.workingDirectory"), running.Image.Tag, running.WorkDir}
		if tag, dir := fmt.Sprint("v", i), fmt.Sprint("/", i); !slices.Equal(got, []string{tag, dir, tag, dir}) {
			t.Errorf("container %d has %q", i, got)
		}
	}
}

func TestADeletedAppIsGoneAtOnceAndItsZoneStays(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	zone := r.get(app).text("containerTemplates.0.endpoints.0.pullZoneId")
	r.ok("DELETE "+app, "")
	r.equal(r.expect(http.StatusNotFound, "GET "+app, ""),
		`{"title": "Not Found", "status": 404, "detail": "Application not found.", "instance": "/v3/apps/`+path.Base(app)+`"}`)
	r.expect(http.StatusNotFound, "DELETE "+app, "")
	r.get("/pullzone/" + zone)
	if specs, routes := stored(r, state.Workloads), stored(r, state.Routes); len(specs) != 0 || len(routes) != 1 || len(routes[0].Targets) != 0 {
		t.Errorf("left are the workloads %v and the routes %v", specs, routes)
	}
}

func TestAnUndeployedAppIsDeployedByAnUpdateOfTheWholeUnlessToldNot(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	for _, step := range []struct {
		request, body string
		stopped       bool
	}{
		{"POST " + app + "/deploy", "", false},
		{"POST " + app + "/undeploy", "", true},
		{"PUT " + app, with(smallApp, "deploy", "false"), true},
		{"PATCH " + app, `{"deploy": false}`, true},
		{"PUT " + app + "/autoscaling", `{"min": 2, "max": 2}`, true},
		{"POST " + app + "/deploy", "", false},
		{"POST " + app + "/undeploy", "", true},
		{"PUT " + app, smallApp, false},
		{"POST " + app + "/undeploy", "", true},
		{"PATCH " + app, `{"deploy": true}`, false},
	} {
		if r.ok(step.request, step.body); r.spec().Stopped != step.stopped {
			t.Errorf("after %s: stopped is %v", step.request, !step.stopped)
		}
	}
	if retry := "retry " + path.Base(app); !slices.Equal(r.engine.commands, []string{retry, retry}) {
		t.Errorf("the engine was told %q", r.engine.commands)
	}
}

func TestAnAppWithoutContainersWaitsForItsFirst(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(with(smallApp, "containerTemplates", "null"))
	r.equal(r.get(app).at("displayEndpoint"), "null")
	r.expect(http.StatusConflict, "POST "+app+"/deploy", "")
	waited := r.spec().Stopped
	r.expect(http.StatusCreated, "POST "+app+"/containers", string(doc(smallApp).at("containerTemplates.0")))
	if !waited || r.spec().Stopped {
		t.Errorf("stopped went from %v to %v", waited, r.spec().Stopped)
	}
}

func TestRestartAndRecreateReachTheEngine(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	r.ok("POST "+app+"/restart", "")
	r.ok("POST "+app+"/pods/p1/recreate", "")
	r.expect(http.StatusNotFound, "POST /mc/apps/unknown/restart", "")
	if id := path.Base(app); !slices.Equal(r.engine.commands, []string{"restart " + id, "recreate " + id + " p1"}) {
		t.Errorf("the engine was told %q", r.engine.commands)
	}
	for refusal, status := range map[error]int{workload.ErrNoPod: 404, workload.ErrPodStopping: 409, workload.ErrNoWorkload: 404} {
		r.engine.refusal = refusal
		r.expect(status, "POST "+app+"/pods/p1/recreate", "")
	}
}

func TestReadsShowThePodsThatRun(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	r.engine.status = workload.Status{Phase: workload.Active, Pods: []workload.PodStatus{
		{ID: "p1", Region: "DE", IP: "10.0.0.2", HostIP: "10.0.0.1", Containers: []workload.ContainerStatus{{Name: "api", RunID: "ab"}, {Name: "store"}}},
		{ID: "p2", Region: "NY", Phase: workload.PodUnscheduled},
	}}
	got := r.get(app)
	r.equal(got.at("status"), `"active"`)
	r.equal(got.at("containerInstances"),
		`[{"id": "docker:ab", "podId": "p1", "nodeIpAddress": "10.0.0.1", "templateId": `+string(got.at("containerTemplates.0.id"))+`}]`)
	inside := got.at("containerTemplates.1.endpoints.0")
	r.equal(inside.at("type"), `"publicIp"`)
	r.equal(inside.at("internalIpAddresses"), `[{"address": "10.0.0.2", "region": "DE"}]`)
}

func TestSettingsAreReplacedOnTheirOwn(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	r.ok("PUT "+app+"/autoscaling", `{"min": 2, "max": 2}`)
	r.equal(r.get(app+"/autoscaling"), `{"min": 2, "max": 2}`)
	r.ok("PUT "+app+"/region-settings", `{"allowedRegionIds": ["SG", "LA"]}`)
	r.equal(r.get(app+"/region-settings"),
		`{"allowedRegionIds": ["SG", "LA"], "requiredRegionIds": [], "maxAllowedRegions": null, "provisioningType": "dynamic"}`)
	revision := r.spec().Revisions[0]
	if revision.Scale != (workload.Scale{Min: 2, Max: 2}) || !slices.Equal(revision.Placement.Required, []string{"SG"}) {
		t.Errorf("got %+v and %+v", revision.Scale, revision.Placement)
	}
	r.refuses("PUT "+app+"/autoscaling", `{"min": 3}`, "max")
	r.refuses("PUT "+app+"/region-settings", `{"requiredRegionIds": ["XX"]}`, "requiredRegionIds[0]")
}

func TestTestKeysSeeOnlyTheirOwnApps(t *testing.T) {
	r := newRig(t, "trial")
	app := r.create(smallApp)
	if status, _ := r.send("GET "+app, "", "AccessKey", "test-a"); status != http.StatusNotFound {
		t.Errorf("another account's app: got %d", status)
	}
	if status, answer := r.send("POST /mc/apps", smallApp, "AccessKey", "test-a"); status != http.StatusCreated {
		t.Errorf("the account's first app: got %d %s", status, answer)
	}
	r.equal(r.get("/mc/apps").at("meta.totalItems"), "1")
}

func TestPublicHostTakesTheProductionFormOnRequest(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	zone, _, _ := strings.Cut(r.get(app).text("displayEndpoint.address"), ".")
	direct := r.handler
	r.handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		direct.ServeHTTP(w, req.WithContext(api.WithIntercepted(req.Context())))
	})
	r.equal(r.get(app).at("displayEndpoint.address"), `"`+zone+`.bunny.run"`)
}

func TestAllRegionsAreListedAndCanBeLocated(t *testing.T) {
	r := newRig(t, "standard")
	places := map[[2]float64]bool{}
	for cursor := `""`; cursor != "null"; {
		page := r.get("/mc/regions?nextCursor=" + doc(cursor).value().(string))
		for i := range page.at("items").value().([]any) {
			if lat, lon, ok := mc.Locate(page.text(fmt.Sprintf("items.%d.id", i))); ok {
				places[[2]float64{lat, lon}] = true
			}
		}
		cursor = string(page.at("cursor"))
	}
	if _, _, ok := mc.Locate("XX"); ok || len(places) != 41 {
		t.Errorf("found %d places, and XX: %v", len(places), ok)
	}
	r.equal(r.get("/mc/regions/optimal"), `{"region": {"id": "DE", "name": "DE", "group": "EU", "hasAnycastSupport": true, "hasCapacity": true, "gpuTypes": []}}`)
	r.equal(r.get("/mc/regions/optimal?cdnServerToken=HK1-885"),
		`{"region": {"id": "HK", "name": "HK", "group": "APAC", "hasAnycastSupport": false, "hasCapacity": true, "gpuTypes": []}}`)
}

func TestNodesNeedNoKey(t *testing.T) {
	r := newRig(t, "standard")
	for _, test := range [][3]string{
		{"/mc/nodes", "", `{"items":["127.0.0.1"],"meta":{"totalItems":1},"cursor":null}`},
		{"/mc/nodes/plain", "*/*", "127.0.0.1"},
		{"/mc/nodes/plain", "application/json", `["127.0.0.1"]`},
	} {
		if _, got := r.send("GET "+test[0], "", "AccessKey", "", "Accept", test[1]); string(got) != test[2]+"\n" {
			t.Errorf("%s as %q: got %s", test[0], test[1], got)
		}
	}
}

// BenchmarkOneAppAmongMany shows that the cost of a read and of an update does not follow the number of apps.
func BenchmarkOneAppAmongMany(b *testing.B) {
	for _, count := range []int{200, 2000} {
		r := newRig(b, "unlimited")
		var app string
		for range count {
			app = r.create(smallApp)
		}
		container := r.container(app, 0)
		b.Run(fmt.Sprint("read/", count), func(b *testing.B) {
			for b.Loop() {
				r.get(app)
			}
		})
		b.Run(fmt.Sprint("update/", count), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				r.ok("PATCH "+container, fmt.Sprintf(`{"imageTag": "%d"}`, i))
			}
		})
	}
}

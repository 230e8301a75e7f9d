package bunny_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const drivenApp = `{
	"name": "driven", "runtimeType": "shared", "autoScaling": {"min": 1, "max": 2},
	"regionSettings": {"allowedRegionIds": ["DE", "NY", "SG"], "requiredRegionIds": ["DE", "NY"], "maxAllowedRegions": 2},
	"containerTemplates": [{
		"name": "web", "imageRegistryId": "1155", "imageNamespace": "library", "imageName": "bunnysim-driven", "imageTag": "2",
		"probes": {
			"startup": {"failureThreshold": 1000, "httpGet": {"request": {"path": "/", "portNumber": 80}, "response": {"expectedStatusCode": "OK"}}},
			"readiness": {"httpGet": {"request": {"path": "/", "portNumber": 80}}},
			"liveness": {"failureThreshold": 1000, "tcpSocket": {"request": {"portNumber": 80}}}
		},
		"environmentVariables": [{"name": "A", "value": "b"}],
		"endpoints": [
			{"displayName": "www", "cdn": {"stickySessions": {"enabled": true, "sessionHeaders": ["X-Session"]}, "portMappings": [{"containerPort": 80}]}},
			{"displayName": "game", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 80, "exposedPort": 19001}]}},
			{"displayName": "inside", "internalIp": {"portMappings": [{"containerPort": 80}]}}
		],
		"volumeMounts": [{"name": "data", "mountPath": "/data"}]
	}],
	"volumes": [{"name": "data", "size": 5}]
}`

const plainContainer = `{"name": "side", "imageRegistryId": "1155", "imageNamespace": "library", "imageName": "redis", "imageTag": "7"}`

func TestEveryOperationAnswersAsTheDocumentSays(t *testing.T) {
	testkit.Slow(t)
	servertest.OnBoth(t, driveAll, servertest.TimeScale(10))
}

func driveAll(t *testing.T, server *servertest.Server) {
	if server.Simulator() == nil {
		testimage.Variant(t, "bunnysim-driven:2", testimage.Config{Env: []string{"TESTAPP_HTTP=80"}, Expose: []string{"80/tcp"}})
		defer server.Stop() // before its image goes
	}
	d := newDriver(t, server)
	d.driveAccount()
	d.driveRegistries()

	d.fails(http.StatusBadRequest, "POST /apps", `{"name": 1}`)
	d.ids["appId"] = idOf(d.succeeds("POST /apps", drivenApp))
	app := d.server.App(d.ids["appId"])
	d.succeeds("POST /apps/{appId}/deploy", "")
	app.WaitStatus("active")
	app.Visit(http.MethodGet, "/").Want(http.StatusOK)
	d.driveReads()
	d.driveChanges(app)
	d.driveContainers()
	d.driveLogForwarding()
	d.driveVolumes(app)

	d.succeeds("PUT /apps/{appId}", servertest.AppJSON([]string{plainContainer}))
	d.succeeds("GET /apps", "")
	d.succeeds("DELETE /apps/{appId}", "")
	d.fails(http.StatusNotFound, "GET /apps/{appId}", "")
	d.finish()
}

func idOf(answer servertest.Answer) string {
	return strings.Trim(string(servertest.JSON[struct{ ID json.RawMessage }](answer).ID), `"`)
}

func (d *driver) driveAccount() {
	for _, path := range []string{"/limits", "/nodes", "/nodes/plain", "/regions", "/regions/optimal"} {
		d.succeeds("GET "+path, "")
	}
	d.fails(http.StatusBadRequest, "GET /regions?limit=0", "")
}

func (d *driver) driveRegistries() {
	const registry = `{"displayName": "mine", "type": "gitHub", "passwordCredentials": {"userName": "me", "password": "made-up"}}`
	d.ids["registryId"] = idOf(d.succeeds("POST /registries", registry))
	d.succeeds("PUT /registries/{registryId}", registry)
	d.succeeds("GET /registries/{registryId}", "")
	d.succeeds("GET /registries", "")

	// No registry is contacted. The simulated runtime has every image that it has been asked about.
	const image = `{"registryId": "1155", "imageNamespace": "library", "imageName": "bunnysim-driven", "tag": "2", "prefix": "bunnysim-dr"}`
	for _, lookUp := range []string{"digest", "tags", "images", "public-images/search", "image-config", "config-suggestions"} {
		if answer := d.succeeds("POST /registries/"+lookUp, image); strings.TrimSpace(answer.Body) == "[]" {
			d.t.Errorf("%s found nothing to check", lookUp)
		}
	}
	d.fails(http.StatusUnprocessableEntity, "POST /registries/images", `{"registryId": "1"}`)
	d.succeeds("DELETE /registries/{registryId}", "")
}

func (d *driver) driveReads() {
	d.succeeds("GET /apps", "")
	from := time.Now().UTC().Add(-5 * time.Minute).Format(time.RFC3339)
	for _, path := range []string{"", "/overview", "/summary", "/statistics?granularity=Minute&fromDate=" + from, "/autoscaling", "/region-settings", "/endpoints"} {
		d.succeeds("GET /apps/{appId}"+path, "")
	}
}

func (d *driver) driveChanges(app servertest.App) {
	d.ids["podId"] = app.Overview().Pods()[0].Name
	d.succeeds("POST /apps/{appId}/pods/{podId}/recreate", "")
	d.succeeds("GET /apps/{appId}/overview", "")
	d.succeeds("POST /apps/{appId}/restart", "")
	d.succeeds("PATCH /apps/{appId}", `{"name": "renamed"}`)
	d.succeeds("PUT /apps/{appId}/autoscaling", `{"min": 1, "max": 1}`)
	d.succeeds("PUT /apps/{appId}/region-settings", `{"allowedRegionIds": ["DE", "NY"], "requiredRegionIds": ["DE", "NY"]}`)
}

func (d *driver) driveContainers() {
	const container, endpoint = "/apps/{appId}/containers/{containerId}", "/apps/{appId}/endpoints/{endpointId}"
	d.ids["containerId"] = idOf(d.succeeds("POST /apps/{appId}/containers", plainContainer))
	d.succeeds("PATCH "+container, `{"probes": {"readiness": {"grpc": {"request": {"portNumber": 9090}}}}}`)
	d.succeeds("PUT "+container+"/env", `{"A": "b"}`)
	d.ids["endpointId"] = idOf(d.succeeds("POST "+container+"/endpoints", `{"displayName": "more", "cdn": {"portMappings": [{"containerPort": 81}]}}`))
	d.succeeds("PUT "+endpoint, `{"displayName": "other", "cdn": {"portMappings": [{"containerPort": 82}]}}`)
	d.succeeds("GET "+container, "")
	d.succeeds("DELETE "+endpoint, "")
	d.succeeds("DELETE "+container, "")
}

func (d *driver) driveLogForwarding() {
	config := fmt.Sprintf(`{"app": %q, "type": "SyslogUdp", "endpoint": "127.0.0.1", "port": 514, "format": "SyslogRfc5424", "enabled": false}`, d.ids["appId"])
	d.succeeds("POST /log/forwarding", config)
	d.succeeds("PUT /log/forwarding/{appId}", config)
	d.succeeds("GET /log/forwarding/{appId}", "")
	d.succeeds("GET /log/forwarding", "")
	d.succeeds("DELETE /log/forwarding/{appId}", "")
}

func (d *driver) driveVolumes(app servertest.App) {
	const volume = "/apps/{appId}/volumes/{volumeId}"
	app.WaitStatus("active")
	listed := servertest.JSON[mc.VolumeList](d.succeeds("GET /apps/{appId}/volumes", "")).Items[0]
	d.ids["volumeId"], d.ids["instanceId"] = listed.ID, listed.Instances[0].ID
	d.succeeds("PATCH "+volume, `{"size": 6}`)
	d.fails(http.StatusBadRequest, "DELETE "+volume, "")

	d.succeeds("POST "+volume+"/detach", "")
	d.succeeds("POST /apps/{appId}/undeploy", "")
	app.Wait("the pods to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })
	d.succeeds("GET /apps/{appId}", "")
	d.succeeds("DELETE "+volume+"/instances/{instanceId}", "")
	if left := servertest.JSON[mc.DeletedInstances](d.succeeds("DELETE "+volume, "")).IDs; len(left) != len(listed.Instances)-1 {
		d.t.Errorf("of %d instances, one was deleted and then %q", len(listed.Instances), left)
	}
}

func TestEveryStatusNameOfTheDocumentIsUnderstood(t *testing.T) {
	last := 0
	for _, name := range loadDocument(t).Components.Schemas["HttpStatusCode"].Value.Enum {
		// The document lists them in the order of their numbers.
		code := mc.StatusCode{Text: name.(string)}.Code()
		if code <= last {
			t.Errorf("%s is %d, after %d", name, code, last)
		}
		last = code
	}
}

func TestTheManualListsEveryOperation(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range operationsOf(loadDocument(t)) {
		if !strings.Contains(string(manual), "| `"+name+"` |") {
			t.Errorf("docs/reference/api.md has no row for %s", name)
		}
	}
}

package azure

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// furnished deploys an app with a record in each of the API's tables, and returns its host.
func (c cloud) furnished() string {
	c.t.Helper()
	c.provision(http.MethodPut, groupPath+"/providers/Microsoft.OperationalInsights/workspaces/logs", `{"location": "westeurope"}`)
	c.call(http.MethodPut, environmentPath+"/storages/files", `{"properties": {"azureFile": {"accountName": "a", "shareName": "b"}}}`).want(http.StatusOK)
	c.deploy(`"secrets": [{"name": "old", "value": "gone"}]`, c.web(`"env": [{"name": "A", "secretRef": "old"}]`))
	host := c.deploy(ingress+`, "secrets": [{"name": "pull", "value": "hush"}],
		"registries": [{"server": "registry.example", "username": "ci", "passwordSecretRef": "pull"}]`, c.version("v1"))
	testkit.Eventually(c.t, "the first revision to be stored as replaced", func() bool {
		return strings.Contains(c.own(http.MethodGet, "/snapshot", "").body, "lastActive")
	})
	return host
}

func TestResetEmptiesTheAccountAndASnapshotBringsItBack(t *testing.T) {
	c := simulated(t)
	host := c.furnished()
	taken := c.own(http.MethodGet, "/snapshot?secrets=true", "").want(http.StatusOK).body

	c.own(http.MethodPost, "/reset", "").want(http.StatusNoContent)
	c.call(http.MethodGet, groupPath, "").want(http.StatusNotFound)
	c.visit(host, "/").want(http.StatusNotFound)

	c.own(http.MethodPut, "/snapshot", taken).want(http.StatusOK).has("notes", "[]")
	c.visit(host, "/").want(http.StatusOK)
	c.post(appPath+"/listSecrets").has("value.0.value", "hush")
	if again := c.own(http.MethodGet, "/snapshot?secrets=true", "").body; again != taken {
		t.Errorf("the snapshot went from %s to %s", taken, again)
	}
}

func TestSnapshotBringsBackTheRevisionThatServedForOneThatFailed(t *testing.T) {
	c := simulated(t)
	host := c.deploy(ingress, c.version("v1"))
	broken := sim.Script{Image: "example/broken", Crash: &sim.Crash{ExitCode: 1}}
	c.script(broken)
	c.await(c.call(http.MethodPut, appPath, appJSON(ingress, `"containers": [{"name": "web", "image": "example/broken:1"}]`))).has("status", "Succeeded")
	taken := c.own(http.MethodGet, "/snapshot", "").body

	c.own(http.MethodPost, "/reset", "").want(http.StatusNoContent)
	testkit.Eventually(t, "the engine to forget the app", func() bool { return len(c.Engine.Workloads("default")) == 0 })
	c.script(broken)
	c.own(http.MethodPut, "/snapshot", taken).want(http.StatusOK)
	c.visit(host, "/").want(http.StatusOK)
	c.awaitRevision(appPath+"/revisions/shop--v1", "RunningAtMaxScale").has("properties.active", "true", "properties.healthState", "Healthy")
}

func TestCopyInAnotherAccountHasHostsOfItsOwn(t *testing.T) {
	c := simulated(t)
	host, other := c.furnished(), c.as("test-other")
	c.send(http.MethodPut, c.BaseURL+"/_sim/snapshot", c.own(http.MethodGet, "/snapshot", "").body, "AccessKey", "test-other").want(http.StatusOK)
	copied := other.get(appPath).text("properties.configuration.ingress.fqdn")
	if c.visit(copied, "/").want(http.StatusOK).text("pod") == c.visit(host, "/").text("pod") {
		t.Errorf("%s and %s lead to one replica", host, copied)
	}
	other.post(appPath+"/listSecrets").has("value", "[map[name:pull]]")
}

func TestEditedSnapshotIsCheckedAndSendsNoPasswordElsewhere(t *testing.T) {
	c := simulated(t)
	c.furnished()
	taken := c.own(http.MethodGet, "/snapshot", "").body
	load := func(old, edited string) answer {
		return c.own(http.MethodPut, "/snapshot", strings.ReplaceAll(taken, old, edited))
	}
	load(`"targetPort": 8080`, `"targetPort": -1`).want(http.StatusBadRequest, "targetPort")
	load(`"latestRevision": true`, `"latestRevision": false`).want(http.StatusBadRequest, "revisionName")
	load(`"shareName": "b"`, `"shareName": ""`).want(http.StatusBadRequest, "shareName")

	load("8080", "8081").want(http.StatusOK)
	c.post(appPath+"/listSecrets").has("value.0.value", "hush")
	load("registry.example", "other.example").want(http.StatusOK)
	c.post(appPath+"/listSecrets").has("value.0.value", "<nil>")
}

func TestEnvironmentKeepsWhatAnAppNeedsSoThatItsSnapshotLoads(t *testing.T) {
	c := simulated(t)
	const storage = environmentPath + "/storages/files"
	profiles := func(list string) answer {
		return c.call(http.MethodPatch, environmentPath, `{"properties": {"workloadProfiles": [`+list+`]}}`)
	}
	const consumption = `{"name": "Consumption", "workloadProfileType": "Consumption"}`
	profiles(consumption + `, {"name": "big", "workloadProfileType": "D4"}`).want(http.StatusOK)
	c.call(http.MethodPut, storage, `{"properties": {"azureFile": {"accountName": "a", "shareName": "b"}}}`).want(http.StatusOK)
	c.deploy(``, c.web(`"resources": {"cpu": 3, "memory": "6Gi"}`)+`, "revisionSuffix": "v1",
		"volumes": [{"name": "files", "storageType": "AzureFile", "storageName": "files"}]`)
	profiles(``).want(http.StatusConflict, appPath, "at most 2")
	c.provision(http.MethodPatch, appPath, `{"properties": {"workloadProfileName": "big"}}`)
	profiles(consumption).want(http.StatusConflict, appPath, "big")

	c.post(appPath + "/revisions/shop--v1/deactivate").want(http.StatusOK)
	c.call(http.MethodDelete, storage, "").want(http.StatusConflict, "shop--v1")
	c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK)
}

func TestOwnRoutesShowNoCredentialUnasked(t *testing.T) {
	c := simulated(t)
	c.deploy(`"secrets": [{"name": "db", "value": "hush-secret"}]`, c.web(`"env": [{"name": "A", "secretRef": "db"}], "probes": [
		{"type": "Liveness", "httpGet": {"port": 8080, "path": "/", "httpHeaders": [{"name": "X-Login", "value": "hush-header"}]}}]`))
	for route, hidden := range map[string]string{
		"/requests": "hush", "/apps/" + path.Base(appPath): "hush", "/events": "hush",
		"/requests?secrets=true": "hush-secret", "/snapshot": "hush-secret",
	} {
		if body := c.own(http.MethodGet, route, "").want(http.StatusOK).body; strings.Contains(body, hidden) {
			t.Errorf("%s shows %s: %s", route, hidden, body)
		}
	}
}

func TestSnapshotLoadsAnIngressThatARequestCouldNotSet(t *testing.T) {
	c := simulated(t)
	const at = "properties.configuration.ingress."
	c.deploy(multiple+`"ingress": {"transport": "tcp", "targetPort": 8080, "stickySessions": {"affinity": "none"}}`, c.version("v1"))
	tcp := c.own(http.MethodGet, "/snapshot", "").body
	for _, affinity := range []string{"Sticky", "cookie"} {
		c.own(http.MethodPut, "/snapshot", strings.Replace(tcp, `"affinity": "none"`, `"affinity": "`+affinity+`"`, 1)).want(http.StatusOK)
		c.get(appPath).has(at+"stickySessions.affinity", affinity)
		c.call(http.MethodPatch, appPath, `{}`).want(http.StatusBadRequest, "stickySessions.affinity")
	}

	c.deploy(tcpIngress(`"exposedPort": 28703`), c.version("v1"))
	c.own(http.MethodPut, "/snapshot", strings.ReplaceAll(c.own(http.MethodGet, "/snapshot", "").body, "28703", "443")).want(http.StatusOK)
	c.get(appPath).has(at+"exposedPort", "443")

	host := c.deploy(ingress, c.version("v1"))
	policy := `"corsPolicy": {"allowedOrigins": ["*"], "maxAge": "60", "exposedHeaders": ["X-Total"], "allowCredentials": "no"}, "allowInsecure"`
	c.own(http.MethodPut, "/snapshot", strings.Replace(c.own(http.MethodGet, "/snapshot", "").body, `"allowInsecure"`, policy, 1)).want(http.StatusOK)
	c.get(appPath).has(at+"corsPolicy.exposedHeaders.0", "X-Total", at+"corsPolicy.allowCredentials", "no")
	preflight := c.send(http.MethodOptions, c.urlOf(host), "", "Origin", "https://shop.example", "Access-Control-Request-Method", "GET")
	if age := preflight.header.Get("Access-Control-Max-Age"); age != "60" {
		t.Errorf("the preflight's age is %q", age)
	}
}

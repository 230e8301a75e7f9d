package azure

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestPathsMatchInAnyCaseAndNamesKeepTheirs(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodPut, "/subscriptions/sub/resourcegroups/Providers", `{"location": "West Europe"}`).want(http.StatusCreated).
		has("id", "/subscriptions/sub/resourceGroups/Providers", "location", "westeurope")
	c.get(strings.ToUpper(environmentPath)).has("id", environmentPath)
	c.call(http.MethodHead, groupPath, "").want(http.StatusNoContent)
	c.call(http.MethodGet, groupPath+"?x=1", "").want(http.StatusBadRequest).has("error.code", "MissingApiVersionParameter")
	c.call(http.MethodGet, groupPath+"/providers/Microsoft.Compute/disks/a", "").want(http.StatusNotFound).has("error.code", "ResourceNotFound")
}

func TestOverlongSubscriptionIsRefused(t *testing.T) {
	simulated(t).call(http.MethodPut, "/subscriptions/"+strings.Repeat("a", 40_000)+"/resourceGroups/rg", `{"location": "westeurope"}`).
		want(http.StatusBadRequest).has("error.code", "InvalidSubscriptionId")
}

func TestBadAppIsRefusedWithEveryCauseAndChangesNothing(t *testing.T) {
	c := simulated(t)
	c.deploy(ingress, c.version("v1"))
	before := c.get(appPath).body
	refusal := c.call(http.MethodPut, appPath, appJSON(`"activeRevisionsMode": "Both",
		"secrets": [{"name": "db", "keyVaultUrl": "https://vault.example/secrets/db"}, {"name": "new"}],
		"registries": [{"server": "r.example", "username": "u", "passwordSecretRef": "none"}],
		"ingress": {"targetPort": "http", "traffic": [{"revisionName": "shop--v9", "weight": 90, "label": "a--b"}],
			"ipSecurityRestrictions": [{"name": "a", "action": "Allow", "ipAddressRange": "::/0"}, {"name": "b", "action": "Deny", "ipAddressRange": "10.0.0.1"}]}`,
		`"revisionSuffix": "v1", "volumes": [{"name": "files", "storageType": "AzureFile", "storageName": "none"}],
		"scale": {"minReplicas": 11, "rules": [{"name": "a", "http": {"metadata": {"concurrentRequests": "many"}}}, {"name": "b"}]},
		"containers": [{"name": "Web", "image": "A B", "resources": {"cpu": 0.3, "memory": "1Gi"}, "env": [{"name": "A", "secretRef": "none"}],
			"volumeMounts": [{"volumeName": "none", "mountPath": "/"}], "probes": [{"tcpSocket": {"port": 0}}]}]`)).want(http.StatusBadRequest)
	for _, field := range []string{
		"activeRevisionsMode", "secrets[0].keyVaultUrl", "secrets[1].value", "passwordSecretRef", "targetPort", "traffic[0].revisionName",
		"traffic[0].label", "ingress.traffic", "[0].ipAddressRange", "[1].action", "revisionSuffix", "storageName", "minReplicas",
		"concurrentRequests", "rules[1]", "containers[0].name", "image", "[*].resources", "env[0].secretRef", "volumeName", "mountPath",
		"probes[0].type", "tcpSocket.port",
	} {
		if !strings.Contains(refusal.text("error.message"), field+" ") || !strings.Contains(refusal.body, field+`"}`) {
			t.Errorf("%s is not in both the message and the details of %s", field, refusal.body)
		}
	}

	for body, cause := range map[string]string{
		``:                "empty",
		`[]`:              "JSON object",
		`{"location": 1}`: "environmentId",
		appJSON(``, ``):   "at least one container",
		appJSON(``, c.web(`"resources": {"cpu": 3, "memory": "6Gi"}`)):   "ContainerAppInvalidResourceTotal",
		strings.Replace(appJSON(``, c.web()), "westeurope", "eastus", 1): "cannot move",
	} {
		c.call(http.MethodPut, appPath, body).want(http.StatusBadRequest, cause)
	}
	c.call(http.MethodPut, appsPath+"/Shop--2", appJSON(``, c.web())).want(http.StatusBadRequest, "single dashes")
	c.call(http.MethodPatch, appsPath+"/none", `{}`).want(http.StatusNotFound).has("error.code", "ResourceNotFound")
	if after := c.get(appPath).body; after != before || c.get(appsPath).count("value") != 1 {
		t.Errorf("the app went from %s to %s", before, after)
	}
}

func TestPatchKeepsWhatItLeavesOut(t *testing.T) {
	c := simulated(t)
	c.deploy(ingress+`, "secrets": [{"name": "db", "value": "kept"}]`, c.version("v1"))
	c.provision(http.MethodPatch, appPath, `{"tags": {"a": "1", "b": "2"}}`).has("properties.latestRevisionName", "shop--v1")

	patch := c.call(http.MethodPatch, appPath, `{"tags": {"a": "3"},
		"properties": {"configuration": {"ingress": null}, "template": {"scale": {"maxReplicas": 2}}}}`).want(http.StatusAccepted)
	c.await(patch)
	c.awaitReady(appPath)
	c.get(patch.header.Get("Location")).has("tags", "map[a:3]", "properties.configuration.ingress", "<nil>",
		"properties.latestReadyRevisionName", "shop--0000001", "properties.template.revisionSuffix", "v1", "properties.template.scale.minReplicas", "1")
	c.post(appPath+"/listSecrets").has("value", "[map[name:db value:kept]]")
}

func TestInitContainerWithoutASizeIsReadWithoutOneAndRunsWithTheDefault(t *testing.T) {
	c := simulated(t)
	c.deploy(``, c.web()+`, "initContainers": [{"name": "prepare", "image": "example/tools:1", "resources": {"cpu": 0, "memory": ""}}]`)
	c.get(appPath).has("properties.template.initContainers.0.resources", "map[ephemeralStorage:2Gi]", "properties.template.containers.0.resources.cpu", "0.5")
	c.own(http.MethodGet, "/apps/shop", "").has("spec.revisions.0.template.containers.0.limits.cpus", "0.5")
}

func TestWhatIsInUseIsNotDeletedButWithItsGroup(t *testing.T) {
	c := simulated(t)
	const storage = environmentPath + "/storages/files"
	c.call(http.MethodPut, storage, `{"properties": {"azureFile": {"accountName": "a", "shareName": "b"}}}`).want(http.StatusOK)
	host := c.deploy(ingress, c.web()+`, "revisionSuffix": "v1", "volumes": [{"name": "files", "storageType": "AzureFile", "storageName": "files"}]`)
	c.call(http.MethodDelete, storage, "").want(http.StatusConflict, "shop--v1")
	c.call(http.MethodDelete, environmentPath, "").want(http.StatusConflict, appPath)
	c.get(groupPath+"/resources").has("value.0.id", environmentPath, "value.1.id", appPath)

	c.call(http.MethodDelete, groupPath, "").want(http.StatusOK)
	c.call(http.MethodDelete, appPath, "").want(http.StatusNoContent)
	c.visit(host, "/").want(http.StatusNotFound)
	c.own(http.MethodGet, "/apps", "").has("items", "[]")
}

func TestWhatIsOnlyStoredIsReadBackAndToldOf(t *testing.T) {
	c := simulated(t)
	c.deploy(`"dapr": {"enabled": true, "appId": "shop"}, "ingress": {"targetPort": 80, "customDomains": [{"name": "shop.example"}]}`,
		c.web(`"volumeMounts": [{"volumeName": "tmp", "mountPath": "/tmp", "subPath": "a"}], "imagee": "x"`,
			`"probes": [{"type": "Liveness", "tcpSocket": {"host": "db.example", "port": 80}}]`)+`, "volumes": [{"name": "tmp"}],
		"scale": {"rules": [{"name": "jobs", "azureQueue": {"queueName": "jobs", "queueLength": 5}}]}`)
	c.provision(http.MethodPatch, appPath, `{"identity": {"type": "SystemAssigned"}}`).has("identity.tenantId", "tenant",
		"properties.configuration.dapr.appId", "shop", "properties.configuration.ingress.customDomains.0.name", "shop.example",
		"properties.template.scale.rules.0.azureQueue.queueLength", "5")
	c.own(http.MethodGet, "/events?app=shop", "").want(http.StatusOK,
		"Dapr is only stored", "customDomains is only stored", "subPath of /tmp", "PUT /_sim/queues/jobs", "imagee",
		"host of the Liveness probe")
	c.get(appPath).want(http.StatusOK, "no sidecar runs")
	sentBack := strings.Replace(c.get(appPath).body, `"enabled":true`, `"enabled":false`, 1)
	c.provision(http.MethodPut, appPath, sentBack).has("properties.configuration.dapr", "map[appId:shop enabled:false]")
}

func TestAppIsListedAndFaultedLikeAnyOther(t *testing.T) {
	c := simulated(t)
	host := c.deploy(ingress, c.version("v1"))
	list := c.own(http.MethodGet, "/apps", "").want(http.StatusOK, host).
		has("items.0.name", "shop", "items.0.kind", "azure-container-apps", "items.0.ready", "1", "items.0.regions", "[westeurope]")
	if list.count("items") != 1 {
		t.Errorf("the environment is listed too: %s", list.body)
	}
	c.own(http.MethodPost, "/apps/shop/visit", "{}").has("items.0.status", "200")

	c.own(http.MethodPost, "/faults", `{"path": "*/containerApps/*", "status": 429, "count": 1}`).want(http.StatusCreated)
	c.call(http.MethodGet, strings.ToLower(appPath), "").want(http.StatusTooManyRequests).has("error.code", "TooManyRequests")
	c.get(appPath)
	c.own(http.MethodPost, "/regions/westeurope/down", "").want(http.StatusNoContent)
	c.own(http.MethodGet, "/apps/shop", "").has("ready", "0")
}

func TestNoOddValueInAnAppIsAServerError(t *testing.T) {
	c := simulated(t)
	body := appJSON(`"maxInactiveRevisions": 1, "secrets": [{"name": "db", "value": "v"}], "dapr": {"enabled": true},
		"registries": [{"server": "r.example", "username": "u", "passwordSecretRef": "db"}],
		"ingress": {"targetPort": 80, "traffic": [{"latestRevision": true, "weight": 100, "label": "a"}], "additionalPortMappings": [],
			"ipSecurityRestrictions": [{"name": "a", "action": "Deny", "ipAddressRange": "10.0.0.0/8"}]}`,
		`"terminationGracePeriodSeconds": 1, "volumes": [{"name": "keys", "storageType": "Secret", "secrets": [{"secretRef": "db", "path": "a"}]}],
		"scale": {"minReplicas": 0, "maxReplicas": 1, "cooldownPeriod": 1, "rules": [{"name": "a", "custom": {"type": "cpu", "metadata": {"value": "5"}}}]},`+
			c.web(`"resources": {"cpu": 0.5, "memory": "1Gi"}, "volumeMounts": [{"volumeName": "keys", "mountPath": "/keys"}]`,
				`"probes": [{"type": "Liveness", "periodSeconds": 1, "httpGet": {"port": 80, "path": "/"}}]`))
	c.call(http.MethodPut, appPath, body).want(http.StatusCreated)
	for _, member := range regexp.MustCompile(`": `).FindAllStringIndex(body, -1) {
		var value json.RawMessage
		testkit.Must(t, json.NewDecoder(strings.NewReader(body[member[1]:])).Decode(&value))
		for _, odd := range []string{`null`, `""`, `-1`, `1e300`, `{}`, `[null]`, `[{}]`} {
			sent := body[:member[1]] + odd + body[member[1]+len(value):]
			if got := c.call(http.MethodPut, appPath, sent); got.status != http.StatusOK && got.status != http.StatusBadRequest {
				t.Fatalf("got %d %s for %s", got.status, got.body, sent)
			}
		}
	}
	c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK)
}

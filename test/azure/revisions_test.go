package azure

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const multiple = `"activeRevisionsMode": "Multiple",`

func (c cloud) script(scripts ...sim.Script) {
	c.t.Helper()
	testkit.Must(c.t, c.Simulator().SetScripts(state.DefaultAccount, scripts))
}

func revisionHost(host, name string) string { return strings.Replace(host, "shop", name, 1) }

func TestOnlyAChangedTemplateMakesARevision(t *testing.T) {
	c := simulated(t)
	c.deploy(``, c.web())
	first := c.get(appPath).text("properties.latestRevisionName")
	if !regexp.MustCompile(`^shop--[a-z0-9]{7}$`).MatchString(first) || first == "shop--0000001" {
		t.Errorf("the first revision is %s", first)
	}
	for _, step := range []struct{ configuration, template, latest string }{
		{ingress, c.web(`"env": [], "resources": {"cpu": 0.5, "memory": "1Gi", "ephemeralStorage": ""}`), first},
		{ingress, c.web(`"args": ["b"]`), "shop--0000001"},
		{ingress, c.web() + `, "revisionSuffix": "0000002"`, "shop--0000002"},
		{ingress, c.web(), "shop--0000002"},
		{`"maxInactiveRevisions": 1`, c.web(`"args": ["a"]`), "shop--0000003"},
		{`"maxInactiveRevisions": 1`, c.web(`"args": ["a"]`), "shop--0000003"},
	} {
		c.provision(http.MethodPut, appPath, appJSON(step.configuration, step.template)).has("properties.latestRevisionName", step.latest)
	}
	c.get(appPath+"/revisions").has("value.0.name", "shop--0000002", "value.0.properties.active", "false", "value.1.properties.active", "true", "value.2", "<nil>")
}

func TestWithLenientHealthAWriteFailsWithItsRevisionAndCanBeTriedAgain(t *testing.T) {
	for cause, script := range map[string]sim.Script{
		"example/web:1": {Image: "example/web", ImageMissing: true},
		"no such file":  {StartError: "no such file"},
		"code 7":        {Crash: &sim.Crash{ExitCode: 7}},
	} {
		t.Run(cause, func(t *testing.T) {
			c := simulated(t, func(c *server.Config) { c.Lenient = []string{"health"} })
			c.script(script)
			write := c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v1"))).want(http.StatusCreated)
			c.await(write).has("status", "Failed", "error.code", "ContainerAppOperationError").want(http.StatusOK, cause)

			c.script()
			c.await(c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v1")))).has("status", "Succeeded")
			c.get(appPath).has("properties.provisioningState", "Succeeded", "properties.latestReadyRevisionName", "shop--v1")
			c.await(write).has("status", "Failed")
		})
	}
}

func TestRevisionsAreActivatedDeactivatedAndRestartedOneByOne(t *testing.T) {
	c := simulated(t)
	const v1, v2 = appPath + "/revisions/shop--v1", appPath + "/revisions/shop--v2"
	host := c.deploy(ingress, c.version("v1"))
	c.deploy(ingress, c.version("v2"))
	c.awaitReplicas("shop--v1", "no replica", none)
	c.awaitGone(revisionHost(host, "shop--v1"))
	c.post(v1+"/activate").want(http.StatusBadRequest, "Single mode")

	c.deploy(multiple+ingress, c.version("v2"))
	c.get(v1).has("properties.active", "false", "properties.runningState", "Stopped")
	c.post(v1 + "/activate").want(http.StatusOK)
	first := c.visit(revisionHost(host, "shop--v1"), "/").want(http.StatusOK).text("pod")
	second := c.get(v2+"/replicas").has("value.0.properties.containers.0.ready", "true").text("value.0.name")

	c.post(v1 + "/restart").want(http.StatusOK)
	testkit.Eventually(t, "another replica to serve", func() bool { return c.visit(revisionHost(host, "shop--v1"), "/").text("pod") != first })
	c.get(v2+"/replicas/"+second).has("properties.runningState", "Running")
	c.get(v2).has("properties.trafficWeight", "100", "properties.healthState", "Healthy")

	c.post(v1 + "/deactivate").want(http.StatusOK)
	c.awaitReplicas("shop--v1", "no replica", none)
	c.visit(revisionHost(host, "shop--v1"), "/").want(http.StatusNotFound)
}

func TestStoppedAppHasNoReplicaUntilItIsStarted(t *testing.T) {
	c := simulated(t)
	host := c.deploy(ingress, c.version("v1"))
	c.post(appPath+"/stop").has("properties.runningStatus", "Stopped")
	c.awaitReplicas("shop--v1", "no replica", none)
	c.visit(host, "/").want(http.StatusServiceUnavailable)
	c.post(appPath + "/start").want(http.StatusOK)
	c.visit(host, "/").want(http.StatusOK)
}

func TestIngressAdmitsWhomItIsToldTo(t *testing.T) {
	c := simulated(t)
	host := c.deploy(ingress, c.version("v1"))
	c.send(http.MethodGet, strings.Replace(c.BaseURL, "127.0.0.1", host, 1), "").want(http.StatusMovedPermanently, c.urlOf(host))

	c.deploy(`"ingress": {"external": true, "targetPort": 8080, "allowInsecure": true,
		"ipSecurityRestrictions": [{"name": "office", "action": "Allow", "ipAddressRange": "192.0.2.0/24"}]}`, c.version("v1"))
	c.Visit(http.MethodGet, host, "/").Want(http.StatusForbidden)
	c.Visit(http.MethodGet, host, "/", "X-Bunnysim-IP", "192.0.2.7").Want(http.StatusOK)

	c.deploy(`"ingress": {"external": true, "targetPort": 8080,
		"ipSecurityRestrictions": [{"name": "here", "action": "Allow", "ipAddressRange": "127.0.0.0/8"}]}`, c.version("v1"))
	c.own(http.MethodPost, "/apps/shop/visit", "{}").has("items.0.status", "200")

	internal := c.deploy(`"ingress": {"targetPort": 8080}`, c.version("v1"))
	c.visit(internal, "/").want(http.StatusNotFound, "only pods")
}

func TestCPUAndMemoryRulesScaleOut(t *testing.T) {
	testkit.Slow(t)
	for rule, use := range map[string]sim.Script{
		`"type": "cpu", "metadata": {"type": "Utilization", "value": "50"}`:        {CPUs: 0.3},
		`"type": "memory", "metadata": {"type": "AverageValue", "value": "100Mi"}`: {MemoryBytes: 120 << 20},
	} {
		t.Run(strings.Split(rule, `"`)[3], func(t *testing.T) {
			c := simulated(t)
			c.deploy(``, c.web()+`, "revisionSuffix": "v1", "scale": {"maxReplicas": 3, "rules": [{"name": "use", "custom": {`+rule+`}}]}`)
			c.script(use)
			c.awaitReplicas("shop--v1", "three replicas", func(n int) bool { return n == 3 })
			c.script()
			c.awaitReplicas("shop--v1", "one replica", func(n int) bool { return n == 1 })
		})
	}
}

func TestInitContainerWithTheDefaultSizeIsTheSameAsOneWithNone(t *testing.T) {
	c := simulated(t)
	for _, size := range []string{`"cpu": 0.5, "memory": "1Gi"`, ``} {
		template := c.version("v1") + `, "initContainers": [{"name": "setup", "image": "example/setup:1", "resources": {` + size + `}}]`
		if put := c.call(http.MethodPut, appPath, appJSON(``, template)); put.text("properties.latestRevisionName") != "shop--v1" {
			t.Fatalf("with the size {%s}: got %d %s", size, put.status, put.body)
		}
	}
	c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK)
}

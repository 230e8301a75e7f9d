package azure

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestWriteSucceedsWhateverBecomesOfItsRevision(t *testing.T) {
	const startup = `"probes": [{"type": "Startup", "httpGet": {"port": 8080, "path": "/up"}}]`
	neverStarts := sim.Script{FailProbes: []workload.ProbeRole{workload.Startup}}
	for name, test := range map[string]struct {
		script                       sim.Script
		probes                       []string
		provisioning, running, cause string
	}{
		"crash":       {sim.Script{Crash: &sim.Crash{ExitCode: 7}}, nil, "Failed", "Failed", "code 7"},
		"start error": {sim.Script{StartError: "no such file"}, nil, "Failed", "Failed", "no such file"},
		"own probe":   {neverStarts, []string{startup}, "Failed", "Failed", "startup probe"},
		"closed port": {neverStarts, nil, "Provisioned", "Degraded", "port 8080"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := connect(t, servertest.Sim(t, servertest.TimeScale(1000))).withEnvironment()
			c.script(test.script)
			c.await(c.call(http.MethodPut, appPath, appJSON(ingress, c.web(test.probes...)+","+oneReplica))).has("status", "Succeeded")
			// Between a restart and the next failure, the details are those of the new run.
			var read answer
			testkit.Eventually(t, "the revision to be "+test.running+" because of "+test.cause, func() bool {
				read = c.get(c.latestRevision(appPath))
				return read.text("properties.runningState") == test.running && strings.Contains(read.text("properties.runningStateDetails"), test.cause)
			})
			read.has("properties.provisioningState", test.provisioning, "properties.healthState", "Unhealthy")
			c.get(appPath).has("properties.provisioningState", "Succeeded", "properties.runningStatus", "Running")

			c.script()
			c.awaitRevision(c.latestRevision(appPath), "RunningAtMaxScale").has("properties.healthState", "Healthy", "properties.provisioningError", "<nil>")
		})
	}
}

func TestWriteWithAMissingImageLeavesTheTrafficAndItsSuffixAsTheyWere(t *testing.T) {
	c := simulated(t)
	host := c.deploy(multiple+ingress, c.version("v1"))
	c.script(sim.Script{Image: "example/late", ImageMissing: true})
	const late = `"containers": [{"name": "web", "image": "example/late:1"}],` + oneReplica
	allToV2 := multiple + `"ingress": {"external": true, "targetPort": 8080, "traffic": [{"revisionName": "shop--v2", "weight": 100}]}`
	c.await(c.call(http.MethodPut, appPath, appJSON(allToV2, late+`, "revisionSuffix": "v2"`))).has("status", "Failed")
	c.get(appPath).has("properties.provisioningState", "Failed", "properties.latestRevisionName", "shop--v1")
	c.call(http.MethodGet, appPath+"/revisions/shop--v2", "").want(http.StatusNotFound)
	c.visit(host, "/").want(http.StatusOK)
	c.awaitGone(revisionHost(host, "shop--v2"))

	c.script()
	// azurerm leaves out the suffix that it has sent before.
	c.provision(http.MethodPut, appPath, appJSON(allToV2, late)).has("properties.provisioningState", "Succeeded", "properties.latestRevisionName", "shop--v2",
		"properties.configuration.ingress.traffic.0", "map[revisionName:shop--v2 weight:100]")
}

func TestWriteWithAMissingImageLeavesARevisionThatIsNotYetReadyActive(t *testing.T) {
	c := simulated(t)
	missing := sim.Script{Image: "example/missing", ImageMissing: true}
	c.script(missing, sim.Script{Image: "example/web", FailProbes: []workload.ProbeRole{workload.Startup}})
	c.await(c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v1")))).has("status", "Succeeded")
	c.await(c.call(http.MethodPut, appPath, appJSON(ingress, `"containers": [{"name": "web", "image": "example/missing:1"}]`))).has("status", "Failed")
	c.get(appPath+"/revisions/shop--v1").has("properties.active", "true")

	c.script(missing)
	c.awaitRevision(appPath+"/revisions/shop--v1", "RunningAtMaxScale")
}

func TestAnyOrderOfWritesMakesARevisionExactlyForEachNewTemplateWhoseImageIsThere(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, random := simulated(t), rand.New(rand.NewPCG(seed, 0))
			c.script(sim.Script{Image: "example/missing", ImageMissing: true}, sim.Script{Image: "example/crashing", Crash: &sim.Crash{ExitCode: 1}})
			made, lastImage := 0, ""
			for range 15 {
				image, mode := []string{"web", "other", "missing", "crashing"}[random.IntN(4)], []string{"", multiple}[random.IntN(2)]
				want := "Succeeded"
				if image == "missing" {
					want = "Failed"
				} else if image != lastImage {
					made, lastImage = made+1, image
				}
				c.await(c.call(http.MethodPut, appPath, appJSON(mode+ingress, `"containers": [{"name": "web", "image": "example/`+image+`:1"}]`))).has("status", want)
				revisions := c.get(appPath + "/revisions")
				if revisions.count("value") != made {
					t.Fatalf("after %s: want %d revisions in %s", image, made, revisions.body)
				}
				c.get(appPath).has("properties.provisioningState", want, "properties.latestRevisionName", revisions.text(fmt.Sprintf("value.%d.name", made-1)))
				c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK)
			}
		})
	}
}

func TestRefusalsHaveAzuresCodes(t *testing.T) {
	c := simulated(t)
	for _, test := range []struct{ configuration, template, code, field string }{
		{`"secrets": [{"name": "db", "value": ""}]`, c.web(), "ContainerAppSecretInvalid", "secrets[0].value"},
		{`"secrets": [{"name": "db", "value": 1}]`, c.web(), "InvalidRequestContent", "secrets[0].value"},
		{``, c.web(`"env": [{"name": "A", "secretRef": "none"}]`), "ContainerAppSecretRefNotFound", "env[0].secretRef"},
		{tcpIngress(`"external": true`), c.web(), "ContainerAppTcpRequiresVnet", "ingress.external"},
		{`"ingress": {"targetPort": 80, "additionalPortMappings": [{"external": true, "targetPort": 81}]}`, c.web(), "ContainerAppTcpRequiresVnet", "[0].external"},
		{tcpIngress(`"traffic": [{"latestRevision": true, "weight": 100, "label": "blue"}]`), c.web(), "InvalidRequestContent", "label"},
		{`"ingress": {"transport": "tcp", "exposedPort": 81}`, c.web(), "InvalidRequestContent", "targetPort"},
		{``, c.web(`"probes": [{"type": "Startup", "successThreshold": 2, "tcpSocket": {"port": 80}}]`), "InvalidRequestContent", "successThreshold"},
	} {
		refusal := c.call(http.MethodPut, appPath, appJSON(test.configuration, test.template)).want(http.StatusBadRequest).has("error.code", test.code)
		if !strings.HasSuffix(refusal.text("error.details.0.target"), test.field) {
			t.Errorf("%s is not the target of %s", test.field, refusal.body)
		}
	}
}

func TestSecretCanGoOnceNoActiveRevisionUsesIt(t *testing.T) {
	c := simulated(t)
	const secret = `"secrets": [{"name": "db", "value": "hush"}]`
	c.deploy(multiple+secret, c.version("v1"))
	c.deploy(multiple+secret, c.web()+`, "revisionSuffix": "v2",`+rules(1, `"azureQueue": {"queueName": "jobs", "auth": [{"secretRef": "db"}]}`))
	c.call(http.MethodPut, appPath, appJSON(multiple+ingress, c.version("v3"))).want(http.StatusBadRequest, "deactivate shop--v2 first")
	c.post(appPath + "/revisions/shop--v2/deactivate").want(http.StatusOK)
	c.deploy(multiple+ingress, c.version("v3"))
}

func TestSnapshotLoadsWhatAzureRefusesInARequest(t *testing.T) {
	c := simulated(t)
	c.deploy(tcpIngress(`"exposedPort": 28706`), c.web(`"probes": [{"type": "Liveness", "successThreshold": 1, "tcpSocket": {"port": 8080}}]`)+
		","+rules(1, cronRule("Etc/UTC", "0 8 * * *", "0 9 * * *", "2")))
	older := strings.NewReplacer(`"external": false`, `"external": true`, `"successThreshold": 1`, `"successThreshold": 5`, "Etc/UTC", "Nowhere")
	c.own(http.MethodPut, "/snapshot", older.Replace(c.own(http.MethodGet, "/snapshot", "").body)).want(http.StatusOK)
	c.call(http.MethodPatch, appPath, `{}`).want(http.StatusBadRequest, "ingress.external", "successThreshold", "timezone")
}

func TestTargetPortThatIsLeftOutIsFoundForEachRevision(t *testing.T) {
	c := onDocker(t)
	const anyPort = multiple + `"ingress": {"external": true}`
	c.deploy(anyPort, c.version("v1"))
	host := c.deploy(anyPort, c.web(`"args": ["-version", "v2", "-http", "4321"]`)+`, "revisionSuffix": "v2",`+oneReplica)
	c.visit(host, "/").has("version", "v2", "env.CONTAINER_APP_PORT", "<nil>")
	c.visit(revisionHost(host, "shop--v1"), "/").has("version", "v1")
	c.get(appPath).has("properties.configuration.ingress.targetPort", "0")
}

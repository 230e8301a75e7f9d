package azure

import (
	"net/http"
	"testing"
)

const firstContainer = "properties.template.containers.0."

func TestZeroFalseAndEmptyValuesReadBack(t *testing.T) {
	c := simulated(t)
	c.deploy(`"ingress": {"targetPort": 8080, "external": false}`, c.web(`"env": [{"name": "EMPTY", "value": ""}, {"name": "ABSENT"}]`,
		`"probes": [{"type": "Liveness", "initialDelaySeconds": 0, "periodSeconds": 0, "tcpSocket": {"port": 8080}}]`)+`,
		"terminationGracePeriodSeconds": 0, "scale": {"minReplicas": 0, "cooldownPeriod": 0}`)
	c.get(appPath).has(firstContainer+"env.0.value", "", firstContainer+"env.1.value", "<nil>",
		firstContainer+"probes.0.initialDelaySeconds", "0", firstContainer+"probes.0.periodSeconds", "0", firstContainer+"probes.0.timeoutSeconds", "<nil>",
		"properties.template.terminationGracePeriodSeconds", "0", "properties.template.scale.minReplicas", "0",
		"properties.template.scale.cooldownPeriod", "0", "properties.configuration.ingress.external", "false")
	c.own(http.MethodGet, "/apps/shop", "").has("spec.revisions.0.template.containers.0.probes.liveness.period", "1e+10")
}

func TestContainerWithNoCPUIsRefusedAndGetsNoDefault(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodPut, appPath, appJSON(``, c.web(`"resources": {"cpu": 0, "memory": "1Gi"}`))).want(http.StatusBadRequest, "containers[0].resources.cpu")
}

// Format 1 stored the worker without its empty variable's value and its probe's delay of 0.
func TestRequestThatWasStoredWithoutItsZerosMakesNoRevisionWhenSentAgain(t *testing.T) {
	c := fromFormat1(t)
	c.provision(http.MethodPut, appsPath+"/worker", appJSON(``, c.web(`"args": ["-version", "v1"], "env": [{"name": "EMPTY", "value": ""}]`,
		`"probes": [{"type": "Liveness", "initialDelaySeconds": 0, "tcpSocket": {"port": 8080}}]`)+`, "revisionSuffix": "v1", `+oneReplica)).
		has("properties.latestRevisionName", "worker--v1", firstContainer+"env.0.value", "")
	c.get(appsPath+"/worker/revisions/worker--v1/replicas").has("value.0.name", "worker--v1-x1PqGAniaWumQx", "value.1", "<nil>")
}

package azure

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// play sends the requests of a file in testdata/cases, with the test app for its image. It
// waits for each but the last to be ready, and returns the last answer and the path of its app.
func (c cloud) play(name string) (last answer, path string) {
	c.t.Helper()
	var file struct {
		Steps []struct {
			Method, Path string
			Body         json.RawMessage
		}
	}
	ours := strings.NewReplacer("00000000-0000-0000-0000-000000000001", "sub", "acme/web:1", c.image())
	testkit.Must(c.t, json.Unmarshal([]byte(ours.Replace(string(testkit.Value(os.ReadFile("testdata/cases/"+name+".json"))(c.t)))), &file))
	for _, step := range file.Steps[:len(file.Steps)-1] {
		c.provision(step.Method, step.Path, string(step.Body))
	}
	step := file.Steps[len(file.Steps)-1]
	return c.call(step.Method, step.Path, string(step.Body)), step.Path
}

func (c cloud) latestRevision(app string) string {
	c.t.Helper()
	return app + "/revisions/" + c.get(app).text("properties.latestRevisionName")
}

func TestCasesThatAzureRefuses(t *testing.T) {
	c := simulated(t)
	c.provision(http.MethodPatch, environmentPath, `{"properties": {"workloadProfiles": [{"name": "d4", "workloadProfileType": "D4"}]}}`)
	for name, want := range map[string]struct{ code, text string }{
		"liveness-success-5":       {"InvalidRequestContent", "successThreshold must be 1"},
		"put-secret-without-value": {"ContainerAppSecretInvalid", "secrets[0].value"},
		"secret-in-use":            {"ContainerAppSecretInUse", "must keep s, which active revisions use: deactivate a3--"},
		"too-big-for-d4":           {"ContainerAppContainersInvalidCpu", "at most 4 on a D4"},
	} {
		refusal, _ := c.play(name)
		refusal.want(http.StatusBadRequest, want.text).has("error.code", want.code)
	}
}

// The test app has no /bin/sh, so its start fails where the case's image would exit.
func TestCaseCrashOnUpdateFailsOnlyTheRevision(t *testing.T) {
	c := onDocker(t)
	write, app := c.play("crash-on-update")
	c.await(write).has("status", "Succeeded")
	failure := c.awaitRevision(app+"/revisions/crash--0000001", "Failed").
		has("properties.provisioningState", "Failed", "properties.healthState", "Unhealthy", "properties.active", "true", "properties.trafficWeight", "100")
	for _, member := range []string{"provisioningError", "runningStateDetails"} {
		if !strings.Contains(failure.text("properties."+member), "/bin/sh") {
			t.Errorf("%s lacks the cause in %s", member, failure.body)
		}
	}
	read := c.get(app).has("properties.provisioningState", "Succeeded", "properties.runningStatus", "Running", "properties.latestRevisionName", "crash--0000001")
	older := read.text("properties.latestReadyRevisionName")
	c.get(app+"/revisions/"+older).has("properties.active", "true", "properties.trafficWeight", "0", "properties.runningState", "RunningAtMaxScale")
	c.visit(read.text("properties.configuration.ingress.fqdn"), "/").has("env.CONTAINER_APP_REVISION", older)
}

func TestCaseMissingImageFailsTheWriteAndMakesNoRevision(t *testing.T) {
	c := simulated(t)
	c.script(sim.Script{Image: "acme/absent", ImageMissing: true})
	write, app := c.play("missing-image")
	c.await(write.want(http.StatusCreated)).has("status", "Failed", "error.code", "ContainerAppOperationError").want(http.StatusOK, "acme/absent:1")
	c.get(app).has("properties.provisioningState", "Failed").want(http.StatusOK, `"latestRevisionName":null`, `"latestRevisionFqdn":null`)
	c.get(app+"/revisions").has("value", "[]")
	c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK)
	c.get(app).has("properties.provisioningState", "Failed")
}

func TestCaseWrongPortSucceedsAndTheRevisionStaysActivating(t *testing.T) {
	c := onDocker(t)
	write, app := c.play("wrong-port")
	c.await(write).has("status", "Succeeded")
	testkit.Eventually(t, "the revision to name both ports", func() bool {
		read := c.get(c.latestRevision(app)).has("properties.provisioningState", "Provisioned", "properties.runningState", "Activating", "properties.healthState", "None")
		details := read.text("properties.runningStateDetails")
		return strings.Contains(details, "port 8000: the pod listens on") && strings.Contains(details, ":8080")
	})
	c.get(app).has("properties.provisioningState", "Succeeded", "properties.runningStatus", "Running", "properties.latestReadyRevisionName", "")
}

func TestCaseCronRuleRunsThreeReplicasInsideItsWindow(t *testing.T) {
	t.Parallel()
	c := connect(t, servertest.Sim(t, servertest.TimeScale(20))).withEnvironment()
	c.advanceTo(time.UTC, 1)
	write, app := c.play("cron-rule")
	c.await(write).has("status", "Succeeded")
	testkit.Eventually(t, "three replicas", func() bool { return c.get(c.latestRevision(app)).text("properties.replicas") == "3" })
}

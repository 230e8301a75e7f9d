package mc_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestDeployFalseHoldsBackANewAppAndStopsNoRunningOne(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(with(smallApp, "deploy", "false"))
	if !r.spec().Stopped || len(r.engine.events) > 0 {
		t.Errorf("stopped is %v, with the warnings %v", r.spec().Stopped, r.engine.events)
	}
	r.ok("PATCH "+app, `{}`)
	r.ok("PATCH "+app, `{"deploy": false}`)
	if r.spec().Stopped || len(r.engine.events) != 1 {
		t.Errorf("stopped is %v, with the warnings %v", r.spec().Stopped, r.engine.events)
	}
}

func TestAGPUIsCheckedAndWarnedOfOnce(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	hash := r.template().Hash()
	r.refuses("PATCH "+app, `{"gpu": {"count": 0}}`, "gpu.type", "gpu.count")
	r.ok("PATCH "+app, `{"gpu": {"type": "large", "count": 2}}`)
	r.ok("PATCH "+app, `{"name": "renamed"}`)
	if events := r.engine.events; len(events) != 1 || !strings.Contains(events[0].Message, `GPU "large"`) || r.template().Hash() != hash {
		t.Errorf("the pods were replaced, or the warnings are %v", events)
	}
	r.equal(r.get("/mc/regions?gpuType=large&gpuCount=2").at("items"), `[]`)
}

func TestTheFailurePolicyReadsBackAndReplacesNoPod(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	hash := r.template().Hash()
	r.refuses("PATCH "+app, `{"rollingUpdateFailurePolicy": "pause"}`, "rollingUpdateFailurePolicy")
	r.ok("PATCH "+app, `{"rollingUpdateFailurePolicy": "Complete"}`)
	r.ok("PATCH "+app, `{"name": "renamed"}`)
	if r.equal(r.get(app).at("rollingUpdateFailurePolicy"), `"complete"`); r.template().Hash() != hash {
		t.Error("the pods were replaced")
	}
	r.ok("PUT "+app, smallApp)
	r.equal(r.get(app).at("rollingUpdateFailurePolicy"), `"rollback"`)
}

// failRollout updates an active app to an image that is missing, and lets the deadline pass.
func failRollout(t *testing.T, s *servertest.Server, app servertest.App) {
	t.Helper()
	app.WaitStatus("active")
	setScript(t, s, sim.Script{Image: "httpd:broken", ImageMissing: true})
	container := doc(app.Call(http.MethodGet, "", "").Body).text("containerTemplates.0.id")
	app.Call(http.MethodPatch, "/containers/"+container, `{"imageTag": "broken"}`).Want(http.StatusOK)
	s.WaitLog("ImagePullBackOff")
	s.Clock.Advance(10 * time.Minute)
	app.WaitStatus("failing")
}

func TestTheFailurePolicyDecidesWhichPodsAreLeft(t *testing.T) {
	for policy, image := range map[string]string{"rollback": "httpd:2", "complete": "httpd:broken"} {
		t.Run(policy, func(t *testing.T) {
			s := servertest.Sim(t)
			app := s.Create(simulatedApp(servertest.CDN, `"rollingUpdateFailurePolicy": "`+policy+`"`))
			failRollout(t, s, app)
			testkit.Eventually(t, "one pod on "+image, func() bool {
				pods := doc(app.Call(http.MethodGet, "/overview", "").Body).at("regions.0.pods")
				return len(pods.value().([]any)) == 1 && pods.text("0.containers.0.imageDisplay") == image
			})
			setScript(t, s, sim.Script{})
			app.Call(http.MethodPost, "/deploy", "").Want(http.StatusOK)
			app.WaitStatus("active")
		})
	}
}

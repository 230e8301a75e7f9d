package control

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

func of[T any]() reflect.Type { return reflect.TypeFor[T]() }

// serverRoutes say what the server is.
func (r routes) serverRoutes() []api.ControlRoute {
	return []api.ControlRoute{
		{
			Route: "GET ", ID: "info", Handler: r.info, Answer: of[Info](),
			Summary: "What the server is, and the caller's account",
		},
		{
			Route: "GET /health", ID: "health", Handler: r.health, Answer: of[Health](), Keyless: true,
			Summary: "200 once the API serves, with whether the runtime is reachable",
		},
		{
			Route: "HEAD /health", ID: "healthHead", Handler: r.health, Status: http.StatusOK, Keyless: true,
			Summary: "200 once the API serves",
		},
		{
			Route: "GET /ca.pem", ID: "certificate", Handler: r.certificate, Media: "application/x-pem-file", Keyless: true,
			Summary: "The certificate of the local CA",
		},
		{
			Route: "GET /openapi.json", ID: "openAPI", Handler: r.openAPI, Answer: of[map[string]any](),
			Summary: "This document",
		},
	}
}

// readRoutes show apps and what they do.
func (r routes) readRoutes() []api.ControlRoute {
	return []api.ControlRoute{
		{
			Route: "GET /apps", ID: "listApps", Handler: r.listApps, Answer: of[List[Summary]](),
			Summary: "The apps of all vendors, by name",
		},
		{
			Route: "GET /apps/{app}", ID: "getApp", Handler: r.getApp, Params: params("app secrets"), Answer: of[App](),
			Summary: "An app's spec, status and routes",
		},
		{
			Route: "GET /apps/{app}/wait", ID: "wait", Handler: r.wait, Params: params("app status timeout"), Answer: of[App](),
			Summary: "Wait for a status; 204 for gone, 408 after the timeout, 409 if an app that should become active is failing",
		},
		{
			Route: "GET /apps/{app}/metrics", ID: "metrics", Handler: r.metrics,
			Params: params("app"), Answer: of[List[telemetry.Moment]](),
			Summary: "The latest samples, oldest first",
		},
		{
			Route: "GET /watch", ID: "watch", Handler: r.watch, Params: params("app secrets"), Streamed: of[List[App]](),
			Summary: "The apps in full, at once and after each change",
		},
		{
			Route: "GET /changes", ID: "changes", Handler: r.changes, Params: params("app secrets"), Streamed: of[[]Operation](),
			Summary: "As /watch, but each message is a JSON Patch for an object of the apps by ID; the first replaces the whole",
		},
		{
			Route: "GET /findings", ID: "listFindings", Handler: r.listFindings, Answer: of[List[Finding]](),
			Summary: "How the apps will misbehave in production, by app",
		},
		{
			Route: "GET /events", ID: "events", Handler: r.events,
			Params: params("app region pod container after last follow"), Answer: of[List[telemetry.Event]](), Streamed: of[telemetry.Event](),
			Summary: "Events, by their first time; in a stream or after a seq, by their latest repeat",
		},
		{
			Route: "GET /logs", ID: "logs", Handler: r.logs,
			Params: params("app region pod container previous after last follow"), Answer: of[List[telemetry.Line]](), Streamed: of[telemetry.Line](),
			Summary: "Log lines, oldest first",
		},
		{
			Route: "GET /requests", ID: "requests", Handler: r.requests,
			Params: params("method path secrets after last follow"), Answer: of[List[api.Exchange]](), Streamed: of[api.Exchange](),
			Summary: "The journal of requests to vendors' APIs",
		},
	}
}

// steerRoutes act on apps, regions and the clock.
func (r routes) steerRoutes() []api.ControlRoute {
	return []api.ControlRoute{
		{
			Route: "POST /apps/{app}/restart", ID: "restart", Handler: r.onApp(r.Engine.Restart), Params: params("app"),
			Summary: "Replace the pods, on the images that they run now",
		},
		{
			Route: "POST /apps/{app}/redeploy", ID: "redeploy", Handler: r.onApp(r.Engine.Redeploy), Params: params("app"),
			Summary: "Replace the pods, and look up the images' tags again",
		},
		{
			Route: "POST /apps/{app}/pods/{pod}/recreate", ID: "recreatePod", Handler: r.onPod(r.Engine.RecreatePod),
			Params:  params("app pod"),
			Summary: "Stop a pod gracefully; another takes its place",
		},
		{
			Route: "POST /apps/{app}/pods/{pod}/kill", ID: "killPod", Handler: r.onPod(r.Engine.KillPod), Params: params("app pod"),
			Summary: "Kill a pod at once; another takes its place",
		},
		{
			Route: "POST /apps/{app}/visit", ID: "visit", Handler: r.visit,
			Params: params("app"), Body: of[Visit](), Answer: of[List[Visited]](),
			Summary: "Send requests through the edge, and say who answered",
		},
		{
			Route: "POST /apps/{app}/exec", ID: "exec", Handler: r.exec,
			Params: params("app"), Body: of[Exec](), Status: http.StatusSwitchingProtocols,
			Summary: "Run a command in a container; needs Upgrade: bunnysim, after which frames follow",
		},
		{
			Route: "POST /apps/{app}/port-forward", ID: "portForward", Handler: r.portForward,
			Params: params("app"), Body: of[PortForward](), Status: http.StatusSwitchingProtocols,
			Summary: "Connect to a pod's TCP port; needs Upgrade: bunnysim, after which the port's bytes follow",
		},
		{
			Route: "POST /regions/{region}/down", ID: "regionDown", Handler: r.setRegion(true), Params: params("region"),
			Summary: "Fail a region for this account",
		},
		{
			Route: "POST /regions/{region}/up", ID: "regionUp", Handler: r.setRegion(false), Params: params("region"),
			Summary: "Bring a region back",
		},
		{
			Route: "POST /clock/advance", ID: "advance", Handler: r.advance, Body: of[Advance](),
			Summary: "Move the platform's clock ahead, for all accounts",
		},
	}
}

// testRoutes set up and tear down a test.
func (r routes) testRoutes() []api.ControlRoute {
	return []api.ControlRoute{
		{
			Route: "GET /faults", ID: "listFaults", Handler: r.listFaults, Answer: of[List[api.Fault]](),
			Summary: "The faults, with their hits",
		},
		{
			Route: "POST /faults", ID: "addFault", Handler: r.addFault,
			Body: of[api.Fault](), Answer: of[api.Fault](), Status: http.StatusCreated,
			Summary: "Make requests to a vendor's API fail or wait",
		},
		{
			Route: "DELETE /faults", ID: "clearFaults", Handler: r.clearFaults,
			Summary: "Delete all faults",
		},
		{
			Route: "DELETE /faults/{fault}", ID: "deleteFault", Handler: r.deleteFault, Params: params("fault"),
			Summary: "Delete a fault",
		},
		{
			Route: "GET /scripts", ID: "listScripts", Handler: r.ifScripted(r.listScripts), Answer: of[List[sim.Script]](),
			Summary: "The scripts of simulated containers",
		},
		{
			Route: "PUT /scripts", ID: "setScripts", Handler: r.ifScripted(r.putScripts),
			Body: of[List[sim.Script]](), Answer: of[List[sim.Script]](),
			Summary: "Replace the scripts; they act at once",
		},
		{
			Route: "DELETE /scripts", ID: "clearScripts", Handler: r.ifScripted(r.clearScripts),
			Summary: "Delete all scripts",
		},
		{
			Route: "GET /snapshot", ID: "getSnapshot", Handler: r.getSnapshot, Params: params("secrets"), Answer: of[snapshot.Snapshot](),
			Summary: "The account's configuration",
		},
		{
			Route: "PUT /snapshot", ID: "putSnapshot", Handler: r.putSnapshot, Body: of[snapshot.Snapshot](), Answer: of[Loaded](),
			Summary: "Replace the account's configuration, or refuse it whole",
		},
		{
			Route: "POST /reset", ID: "reset", Handler: r.reset, Params: params("timeout"),
			Summary: "Empty the account, and wait until its pods and volumes are gone",
		},
	}
}

// params describes the parameters of these names, which have spaces between.
func params(names string) (described []api.Param) {
	known := map[string]struct{ kind, text string }{
		"app":       {"string", "An app's ID or name"},
		"region":    {"string", "A region's ID, in either letter case"},
		"pod":       {"string", "A pod's ID"},
		"container": {"string", "A container's name"},
		"fault":     {"string", "A fault's ID"},
		"method":    {"string", "An HTTP method"},
		"path":      {"string", "A path, in which * stands for any text"},
		"status":    {"string", "active (the default), progressing, inactive, failing or gone"},
		"timeout":   {"string", "Real time, such as 30s"},
		"secrets":   {"boolean", "Show variables' values; for a snapshot, include passwords and tokens"},
		"previous":  {"boolean", "Only each container's last run that ended"},
		"follow":    {"boolean", "Answer with a stream that goes on with each new item"},
		"after":     {"integer", "The seq of the last item that the reader has; the header Last-Event-ID beats it"},
		"last":      {"integer", "Only the newest so many stored items"},
	}
	for name := range strings.FieldsSeq(names) {
		described = append(described, api.Param{Name: name, Type: known[name].kind, Description: known[name].text})
	}
	return described
}

package control_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r rig) document() *openapi3.T {
	doc := testkit.Value(openapi3.NewLoader().LoadFromData([]byte(r.Call(http.MethodGet, "/_sim/openapi.json", "").Want(http.StatusOK).Body)))(r.t)
	r.ok(doc.Validate(r.ctx))
	return doc
}

func TestOpenAPIHasEveryRouteAndNoOther(t *testing.T) {
	r := onSim(t)
	served, described := map[string]bool{}, map[string]bool{}
	for _, route := range r.API.Routes() {
		if strings.HasPrefix(route.Path, "/_sim") {
			served[route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}")] = route.Keyless
		}
	}
	for path, item := range r.document().Paths.Map() {
		for method, op := range item.Operations() {
			described[method+" "+path] = len(*op.Security) == 0
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("routes, and whether they need no key (-served +described in routes.go):\n%s", diff)
	}
}

// fits checks a body against its JSON schema. An empty one needs none.
func (r rig) fits(what string, content openapi3.Content, body string) {
	r.t.Helper()
	if len(content) == 0 && body == "" {
		return
	}
	var value any
	r.ok(json.Unmarshal([]byte(body), &value))
	if err := content.Get("application/json").Schema.Value.VisitJSON(value); err != nil {
		r.t.Errorf("%s: %v", what, err)
	}
}

// exchangeFits holds a request and its answer to their operation.
func (r rig) exchangeFits(op *openapi3.Operation, method, path, body string) {
	r.t.Helper()
	answer := r.Call(method, path, body)
	ofAVendor := slices.ContainsFunc(r.API.Control.Routes(), func(route api.ControlRoute) bool { return route.ID == op.OperationID })
	if body != "" {
		r.fits("the request of "+op.OperationID, op.RequestBody.Value.Content, body)
	}
	refused := strings.Fields("exec portForward deleteFault develop syncFiles copyOut copyIn exportVolume importVolume deleteVolume")
	// These need an upgrade, or something that the test lacks: they show the shape of a refusal.
	response := op.Responses.Value(strconv.Itoa(answer.Status))
	if slices.Contains(refused, op.OperationID) || ofAVendor && answer.Status/100 == 4 {
		response = op.Responses.Default()
	}
	if response == nil {
		r.t.Fatalf("%s: got %d %s", op.OperationID, answer.Status, answer.Body)
	}
	if method == "GET" && !ofAVendor && strings.HasPrefix(answer.Body, `{"items":[]}`) {
		r.t.Errorf("%s is empty, so it shows nothing", op.OperationID)
	}
	if kind := answer.Header.Get("Content-Type"); kind == "application/json" || response.Value.Content[kind] == nil {
		r.fits("the answer of "+op.OperationID, response.Value.Content, answer.Body)
	}
}

func TestRealRequestsAndAnswersFitOpenAPI(t *testing.T) {
	testkit.Slow(t)
	r := onSim(t)
	doc := r.document()
	for _, schema := range doc.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	probe := `"probes": {"readiness": {"initialDelaySeconds": 1, "httpGet": {"request": {"path": "/", "portNumber": 8080}}}}`
	app := r.deploy(r.web(variable, mount, probe), volumes, `"autoScaling": {"min": 2, "max": 3}`)
	testkit.Eventually(t, "a sample", func() bool {
		r.Clock.Advance(5 * time.Second)
		return len(testkit.Value(r.c.Metrics(r.ctx, "test"))(t)) > 0
	})
	bodies := map[string]string{
		"addFault":    `{"method": "PUT", "path": "/mc/*", "status": 503, "count": 1, "delayMs": 1}`,
		"setScripts":  `{"items": [{"image": "other", "crash": {"outOfMemory": true}}]}`,
		"visit":       `{"region": "DE"}`,
		"advance":     `{"by": "1s"}`,
		"putSnapshot": string(testkit.Value(r.c.Snapshot(r.ctx, false))(t)),
	}
	r.Call(http.MethodPost, "/_sim/faults", bodies["addFault"])
	r.Call(http.MethodPut, "/_sim/scripts", bodies["setScripts"])
	zone := servertest.JSON[struct{ Password string }](r.Call(http.MethodPost, "/storagezone", `{"Name": "files", "Region": "DE"}`))
	r.Visit(http.MethodPut, "", "/files/a.txt", "AccessKey", zone.Password).Want(http.StatusCreated)

	// Reads come first, and then what leaves the least for others.
	paths := slices.Sorted(maps.Keys(doc.Paths.Map()))
	paths = append(slices.DeleteFunc(paths, func(path string) bool { return path == "/_sim/reset" }), "/_sim/reset")
	for _, method := range []string{"GET", "PUT", "POST", "DELETE"} {
		for _, path := range paths {
			op := doc.Paths.Value(path).GetOperation(method)
			if op == nil || op.OperationID == "watch" || op.OperationID == "changes" {
				continue
			}
			if strings.Contains(path, "{pod}") {
				app = r.wait("test", workload.Active)
			}
			filled := strings.NewReplacer("{zone}/files", "files/files", "{zone}/file", "files/file?path=a.txt",
				"{app}", "test", "{pod}", app.Status.Pods[0].ID, "{region}", "NY", "{fault}", "1").Replace(path)
			r.exchangeFits(op, method, filled, bodies[op.OperationID])
		}
	}
}

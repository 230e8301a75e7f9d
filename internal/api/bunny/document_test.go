package bunny_test

import (
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// departure is a way in which answers differ from the OpenAPI document on purpose.
type departure struct {
	// rule is the schema's keyword that is broken, or "status".
	rule string
	// places are the ends of paths into answers, or operations.
	places []string
	reason string
}

func departures() []departure {
	return []departure{
		{"status", []string{"POST /registries"}, "the Terraform provider takes only 201"},
		{"type", []string{"GET /log/forwarding"}, "the live service was seen to answer with a bare array"},
		{"nullable", []string{
			"displayEndpoint", "stickySessions", "exposedPort", "probes.startup", "probes.readiness", "probes.liveness",
			"httpGet", "tcpSocket", "grpc",
		}, "clients expect null for what is not set"},
		{"properties", []string{
			"GET /limits.maxCpuMilliCoresPerPod", "GET /limits.maxMemoryBytesPerPod", "GET /apps/{appId}/overview.limits",
			"cpuUsageCores", "ramUsageBytes", "outboundBandwidthBytesPerSecond", "pods.0.volumes",
			"GET /apps/{appId}.terminationGracePeriodSeconds", "GET /apps/{appId}.rollingUpdateFailurePolicy", "gpuTypes", "items.0.mounts",
			"POST /registries/config-suggestions.digest", "documentationPending", "documentationUrl", "sourceUrl", "source",
		}, "release v1.12.2.2 of the document has these members"},
		{"minLength", []string{"imageDigest", "cookieName"}, `the Terraform provider must read back the "" that it sent`},
		{"minLength", []string{"publicHost"}, "an endpoint has no address while no pod has one, or no port listens"},
		{"enum", []string{"expectedStatusCode"}, "what was sent is given back, or null: the Terraform provider panics on the document's"},
	}
}

// driver calls the operations of the Magic Containers document, and holds the answers to it.
type driver struct {
	t        *testing.T
	server   *servertest.Server
	undriven map[string]bool
	unused   map[[2]string]bool

	operations map[string]*openapi3.Operation
	// ids fill the parameters of paths.
	ids map[string]string
}

func loadDocument(t *testing.T) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(testkit.Spec(t, "bunny/magic-containers.json"))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// operationsOf names each operation as "GET /apps/{appId}".
func operationsOf(document *openapi3.T) map[string]*openapi3.Operation {
	operations := map[string]*openapi3.Operation{}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" "+path] = operation
		}
	}
	return operations
}

func newDriver(t *testing.T, server *servertest.Server) *driver {
	d := &driver{t: t, server: server, operations: operationsOf(loadDocument(t)), ids: map[string]string{}, undriven: map[string]bool{}, unused: map[[2]string]bool{}}
	for name := range d.operations {
		d.undriven[name] = true
	}
	for _, departure := range departures() {
		for _, place := range departure.places {
			d.unused[[2]string{departure.rule, place}] = true
		}
	}
	delete(d.unused, [2]string{"properties", "source"}) // a simulated image has no variable to suggest
	return d
}

// finish fails the test if it left out an operation, or had no need of a departure.
func (d *driver) finish() {
	if len(d.undriven) > 0 {
		d.t.Errorf("these operations were not driven to a success: %q", slices.Sorted(maps.Keys(d.undriven)))
	}
	for departure := range d.unused {
		d.t.Errorf("the departure %q was not needed", departure)
	}
}

// succeeds calls an operation, which may have a query, and checks that it works.
func (d *driver) succeeds(operation, body string) servertest.Answer {
	d.t.Helper()
	name, answer := d.call(operation, body)
	if answer.Status >= http.StatusMultipleChoices {
		d.t.Fatalf("%s: got %d %s", operation, answer.Status, answer.Body)
	}
	delete(d.undriven, name)
	return answer
}

func (d *driver) fails(status int, operation, body string) {
	d.t.Helper()
	_, answer := d.call(operation, body)
	answer.Want(status)
}

func (d *driver) call(operation, body string) (name string, answer servertest.Answer) {
	d.t.Helper()
	method, path, _ := strings.Cut(operation, " ")
	path = regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(path, func(parameter string) string { return d.ids[strings.Trim(parameter, "{}")] })
	answer = d.server.Call(method, "/mc"+path, body)

	name, _, _ = strings.Cut(operation, "?")
	responses := d.operations[name].Responses
	response := responses.Status(answer.Status)
	if response == nil {
		if !d.departs("status", name) {
			d.t.Fatalf("%s: the document has no status %d: %s", name, answer.Status, answer.Body)
		}
		response = responses.Status(http.StatusOK)
	}
	d.checkBody(name, response.Value.Content, answer)
	return name, answer
}

func (d *driver) checkBody(name string, content openapi3.Content, answer servertest.Answer) {
	d.t.Helper()
	if len(content) == 0 {
		if answer.Status < http.StatusBadRequest && answer.Body != "" {
			d.t.Errorf("%s: want no body, got %s", name, answer.Body)
		}
		return
	}
	contentType := answer.Header.Get("Content-Type")
	media := content.Get(contentType)
	if media == nil {
		d.t.Fatalf("%s: the document has no answer of the type %q", name, contentType)
	}
	var value any
	if strings.HasPrefix(contentType, "text/plain") {
		lines := []any{}
		for line := range strings.Lines(answer.Body) {
			lines = append(lines, line)
		}
		value = lines
	} else {
		value = servertest.JSON[any](answer)
	}
	for _, err := range flatten(media.Schema.Value.VisitJSON(value, openapi3.MultiErrors())) {
		broken, ok := errors.AsType[*openapi3.SchemaError](err)
		if !ok {
			d.t.Fatalf("%s: %v", name, err)
		}
		place := strings.Join(append([]string{name}, broken.JSONPointer()...), ".")
		if broken.SchemaField == "properties" {
			place += "." + strings.Split(broken.Reason, `"`)[1] // property "x" is unsupported
		}
		if !d.departs(broken.SchemaField, place) {
			d.t.Errorf("%s breaks %q: %s", place, broken.SchemaField, broken.Reason)
		}
	}
}

func (d *driver) departs(rule, place string) bool {
	for _, departure := range departures() {
		for _, allowed := range departure.places {
			if departure.rule == rule && strings.HasSuffix("."+place, "."+allowed) {
				delete(d.unused, [2]string{rule, allowed})
				return true
			}
		}
	}
	return false
}

func flatten(err error) (all []error) {
	if many, ok := errors.AsType[openapi3.MultiError](err); ok {
		for _, one := range many {
			all = append(all, flatten(one)...)
		}
	} else if err != nil {
		all = append(all, err)
	}
	return all
}

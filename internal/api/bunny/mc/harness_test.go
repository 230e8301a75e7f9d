package mc_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const smallApp = `{
	"name": "small", "runtimeType": "Shared", "autoScaling": {"min": 1, "max": 1},
	"regionSettings": {"allowedRegionIds": ["DE"], "requiredRegionIds": ["DE"]},
	"containerTemplates": [{
		"name": "web", "imageRegistryId": "1155", "imageNamespace": "library", "imageName": "httpd", "imageTag": "2",
		"endpoints": [{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 80}]}}]
	}]
}`

const someDigest = "sha256:5f8bf8e9ec22bd1e85b352dc2ef35b0e2c4568619c6d9ffacb9c10eb21c33388"

const largeApp = `{
	"name": "large", "runtimeType": "Shared", "terminationGracePeriodSeconds": 5, "autoScaling": {"min": 1, "max": 2},
	"regionSettings": {"allowedRegionIds": ["AMS", "DE", "NY"], "requiredRegionIds": ["DE"], "maxAllowedRegions": 2},
	"containerTemplates": [{
		"name": "api", "imageRegistryId": "1156", "imageNamespace": "example", "imageName": "api", "imageTag": "1.0",
		"imageDigest": "` + someDigest + `", "imagePullPolicy": "Always",
		"entryPoint": {"command": "/srv/api", "arguments": "--title \"two words\"", "workingDirectory": "/srv"},
		"probes": {
			"startup": {"initialDelaySeconds": 1, "httpGet": {"request": {"path": "/up", "portNumber": 8080}, "response": {"expectedStatusCode": "OK"}}},
			"readiness": {"periodSeconds": 5, "tcpSocket": {"request": {"portNumber": 8080}}},
			"liveness": {"grpc": {"request": {"portNumber": 9090, "serviceName": "example.Api"}}}
		},
		"environmentVariables": [{"name": "Z", "value": "last"}, {"name": "A", "value": ""}],
		"endpoints": [
			{"displayName": "edge", "cdn": {"isSslEnabled": true, "portMappings": [{"containerPort": 8443}],
				"stickySessions": {"enabled": true, "sessionHeaders": ["X-Session"], "cookieName": "sid"}}},
			{"displayName": "game", "anycast": {"type": "IPv4", "portMappings": [
				{"containerPort": 9001, "exposedPort": 19001, "protocols": ["Udp", "Tcp"]}, {"containerPort": 9000}]}}
		],
		"volumeMounts": [{"name": "uploads", "mountPath": "/srv/uploads"}, {"name": "cache", "mountPath": "/srv/cache/"}]
	}, {
		"name": "store", "imageRegistryId": "1155", "imageNamespace": "library", "imageName": "redis", "imageTag": "7",
		"entryPoint": {"command": "ignored", "commandArray": ["redis-server", "--save", ""]},
		"endpoints": [{"displayName": "inside", "internalIp": {"portMappings": [{"containerPort": 6379}]}}],
		"volumeMounts": [{"name": "cache", "mountPath": "/data"}]
	}],
	"volumes": [{"name": "cache", "size": 1}, {"name": "uploads", "size": 5}]
}`

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

// rig is the API on a real store, with an engine and an edge that the test plays.
type rig struct {
	t       failer
	handler http.Handler
	api     *mc.API
	engine  *playedEngine
}

type playedEngine struct {
	mu       sync.Mutex
	status   workload.Status
	refusal  error
	commands []string
	// events are the warnings, and notes the others.
	events, notes []workload.Event
	findings      []workload.Finding
}

func (e *playedEngine) command(words ...string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.commands = append(e.commands, strings.Join(words, " "))
	return e.refusal
}

func (e *playedEngine) record(event workload.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Warning {
		e.events = append(e.events, event)
	} else {
		e.notes = append(e.notes, event)
	}
}

func (e *playedEngine) setFindings(_ workload.Key, _ string, all []workload.Finding) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.findings = all
}

func (e *playedEngine) Status(workload.Key) workload.Status { return e.status }
func (e *playedEngine) Restart(key workload.Key) error      { return e.command("restart", key.ID) }
func (e *playedEngine) Retry(key workload.Key)              { _ = e.command("retry", key.ID) }

func (e *playedEngine) RecreatePod(key workload.Key, pod string) error {
	return e.command("recreate", key.ID, pod)
}

func (e *playedEngine) DeleteVolumeInstances(_ workload.Key, ids []string) error {
	return e.command(append([]string{"delete"}, ids...)...)
}

// Address plays an edge that found every exposed port taken.
func (e *playedEngine) Address(workload.Key) (string, bool) { return "127.0.0.1:40000", true }

func newRig(t testing.TB, planName string) *rig {
	t.Helper()
	store, err := state.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	plan, err := mc.PlanNamed(planName)
	if err != nil {
		t.Fatal(err)
	}
	engine := &playedEngine{status: workload.Status{Phase: workload.Progressing}}
	server := api.New(api.Config{})
	r := &rig{t: t, handler: server, engine: engine}
	r.api = &mc.API{Store: store, Engine: engine, Edge: engine, Plan: plan, Events: engine.record, Findings: engine.setFindings}
	routers := bunny.Mount(server)
	r.api.Register(routers.MC)
	registry.Mount(routers.MC, registry.Config{Store: store, InUse: mc.AppsUsingRegistry, Changed: mc.RegistryChanged})
	pullzone.Mount(routers.Core, store)
	return r
}

// send makes a request, given as "GET /path".
func (r *rig) send(request, body string, headers ...string) (int, doc) {
	method, path, _ := strings.Cut(request, " ")
	req := httptest.NewRequest(method, "http://localhost:28669"+path, strings.NewReader(body))
	req.Header.Set("AccessKey", "key")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, req)
	return w.Code, doc(w.Body.String())
}

func (r *rig) expect(status int, request, body string) doc {
	r.t.Helper()
	got, answer := r.send(request, body)
	if got != status {
		r.t.Fatalf("%s: got %d %s, want %d", request, got, answer, status)
	}
	return answer
}

func (r *rig) ok(request, body string) doc {
	r.t.Helper()
	return r.expect(http.StatusOK, request, body)
}

func (r *rig) get(path string) doc {
	r.t.Helper()
	return r.ok("GET "+path, "")
}

// create returns the new app's path.
func (r *rig) create(body string) string {
	r.t.Helper()
	return "/mc/apps/" + r.expect(http.StatusCreated, "POST /mc/apps", body).text("id")
}

// container returns the path of an app's nth container.
func (r *rig) container(app string, n int) string {
	r.t.Helper()
	return app + "/containers/" + r.get(app).text(fmt.Sprintf("containerTemplates.%d.id", n))
}

// refuses checks that a request is a 400 about just these fields.
func (r *rig) refuses(request, body string, fields ...string) {
	r.t.Helper()
	answer := r.expect(http.StatusBadRequest, request, body)
	var refusal bunny.MCError
	if err := json.Unmarshal([]byte(answer), &refusal); err != nil {
		r.t.Fatalf("%s: %v", answer, err)
	}
	var got []string
	for _, problem := range refusal.Errors {
		got = append(got, problem.Field)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(fields))) {
		r.t.Fatalf("%s: got %s, want problems with %q", request, answer, fields)
	}
	if !strings.HasPrefix(refusal.Detail, refusal.Errors[0].String()) {
		r.t.Errorf("the detail lacks the first problem: %s", answer)
	}
}

// equal compares JSON by value.
func (r *rig) equal(got doc, want string) {
	r.t.Helper()
	if diff := cmp.Diff(doc(want).value(), got.value()); diff != "" {
		r.t.Errorf("(-want +got):\n%s", diff)
	}
}

func stored[T any](r *rig, table state.Table[T]) (records []T) {
	r.t.Helper()
	err := r.api.Store.View(state.DefaultAccount, func(tx *state.Tx) (err error) {
		records, err = table.All(tx)
		return err
	})
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return records
}

// spec returns the only workload.
func (r *rig) spec() workload.Spec {
	r.t.Helper()
	specs := stored(r, state.Workloads)
	if len(specs) != 1 {
		r.t.Fatalf("there are %d workloads", len(specs))
	}
	return specs[0]
}

func (r *rig) template() workload.PodTemplate { return r.spec().Revisions[0].Template }

// doc is JSON text. Paths into it are keys and indexes with dots between.
type doc string

func (d doc) value() (value any) {
	if err := json.Unmarshal([]byte(d), &value); err != nil {
		panic(fmt.Sprintf("%v in %q", err, d))
	}
	return value
}

func encode(value any) doc {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return doc(data)
}

func (d doc) at(path string) doc {
	value := d.value()
	for key := range strings.SplitSeq(path, ".") {
		if i, err := strconv.Atoi(key); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(map[string]any)[key]
		}
	}
	return encode(value)
}

func (d doc) text(path string) string { return d.at(path).value().(string) }

// with returns the JSON with values put in, given as paths and JSON in turn.
func with(text string, edits ...string) string {
	value := doc(text).value()
	for i := 0; i < len(edits); i += 2 {
		value = put(value, strings.Split(edits[i], "."), doc(edits[i+1]).value())
	}
	return string(encode(value))
}

func put(into any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := into.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		list[i] = put(list[i], path[1:], value)
		return list
	}
	object, ok := into.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[path[0]] = put(object[path[0]], path[1:], value)
	return object
}

package bunny_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// write is a request that is accepted as it stands.
type write struct{ request, body string }

// FuzzRequests holds that a write is either refused and changes nothing, or
// leaves an account that can be read, and loaded from its own snapshot.
//
// Nearly all changes to a whole body's bytes only break its JSON. So the fuzzer
// picks one member of a good body, of which the first is the body itself, and gives its value.
func FuzzRequests(f *testing.F) {
	a := newAccount(f)
	for route, w := range a.writes {
		if status, answer := a.send(w.request, w.body); status >= http.StatusBadRequest {
			f.Fatalf("%s: got %d %s", w.request, status, answer)
		}
		a.load(f, a.start)
		for member, value := range []string{`{}`, `null`, `-1`, `""`, `[]`, `a.b`, `true`, `7`} {
			f.Add(uint8(route), uint8(member), value)
		}
	}
	f.Fuzz(func(t *testing.T, route, member uint8, value string) {
		w := a.writes[int(route)%len(a.writes)]
		body := withMember(w.body, int(member), value)
		status, answer := a.send(w.request, body)
		after := a.snapshot(t)
		changed := !reflect.DeepEqual(after, a.start)
		if changed {
			defer a.load(t, a.start)
		}
		if status >= http.StatusInternalServerError || status >= http.StatusBadRequest && changed {
			t.Fatalf("%s %s: got %d %s, and changed: %v", w.request, body, status, answer, changed)
		}
		if !changed {
			return
		}
		a.read(t, a.app)
		a.read(t, a.zone)
		if notes, again := a.load(t, after), a.snapshot(t); len(notes) > 0 || !reflect.DeepEqual(after, again) {
			t.Errorf("%s %s: its snapshot loads with the notes %q, and as:\n%s", w.request, body, notes, cmp.Diff(after, again))
		}
	})
}

// withMember puts a value in place of a body's nth member. One that is no JSON becomes a string.
func withMember(body string, n int, value string) string {
	var root any
	_ = json.Unmarshal([]byte(body), &root) // it has been accepted
	var setters []func(any)
	var walk func(node any, set func(any))
	walk = func(node any, set func(any)) {
		setters = append(setters, set)
		switch node := node.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(node)) {
				walk(node[key], func(v any) { node[key] = v })
			}
		case []any:
			for i := range node {
				walk(node[i], func(v any) { node[i] = v })
			}
		}
	}
	walk(root, nil)
	switch set := setters[n%len(setters)]; {
	case set == nil:
		return value
	case json.Valid([]byte(value)):
		set(json.RawMessage(value))
	default:
		set(value)
	}
	changed, _ := json.Marshal(root)
	return string(changed)
}

// account is bunny.net's APIs on a store with a record of each kind. Nothing runs.
type account struct {
	handler   http.Handler
	loader    *snapshot.Loader
	start     snapshot.Snapshot
	app, zone string
	writes    []write
}

type idle struct{ mc.Engine }

func (idle) Status(workload.Key) workload.Status { return workload.Status{} }
func (idle) Address(workload.Key) (string, bool) { return "", false }

// memoryDir is a temporary folder that is in memory if it can be: on a disk, each accepted write waits for its sync.
func memoryDir(t testing.TB) string {
	dir, err := os.MkdirTemp("/dev/shm", "bunnysim-") //nolint:usetesting // TempDir cannot be told where
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func newAccount(t testing.TB) *account {
	store, err := state.Open(memoryDir(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	server := api.New(api.Config{})
	routers := bunny.Mount(server)
	(&mc.API{Findings: func(workload.Key, string, []workload.Finding) {}, Store: store, Engine: idle{}, Edge: idle{}, Events: func(workload.Event) {}}).Register(routers.MC)
	registry.Mount(routers.MC, registry.Config{Store: store, InUse: mc.AppsUsingRegistry, Changed: mc.RegistryChanged})
	pullzone.Mount(routers.Core, store)
	dns.Mount(routers.Core, store)
	a := &account{handler: server, loader: &snapshot.Loader{
		Store: store, Recipients: registry.Recipients, Rename: pullzone.Rename,
		Rules: slices.Concat(registry.SnapshotRules(), pullzone.SnapshotRules(), mc.SnapshotRules(), dns.SnapshotRules()),
	}}
	a.fill(t)
	a.start = a.snapshot(t)
	return a
}

func (a *account) fill(t testing.TB) {
	const (
		login    = `{"displayName": "mine", "type": "oci", "hostName": "localhost:5000", "passwordCredentials": {"userName": "me", "password": "hush"}}`
		endpoint = `{"displayName": "dns", "anycast": {"type": "IPv4", "portMappings": [
			{"containerPort": 53, "exposedPort": 53, "protocols": ["udp"]}, {"containerPort": 54, "exposedPort": 53, "protocols": ["tcp"]}]}}`
		record = `{"Type": 0, "Name": "www", "Value": "192.0.2.1", "Ttl": 60, "Weight": 1, "PullZoneId": 0, "ScriptId": 0, "GeolocationLatitude": 1.5}`
	)
	create := func(method, path, body string) string {
		var created struct{ ID json.RawMessage }
		if _, answer := a.send(method+" "+path, body); json.Unmarshal([]byte(answer), &created) != nil || created.ID == nil {
			t.Fatalf("%s %s: got %s", method, path, answer)
		}
		return path + "/" + strings.Trim(string(created.ID), `"`)
	}
	a.app = create("POST", "/apps", drivenApp)
	var app mc.App
	var volumes mc.VolumeList
	if json.Unmarshal(a.read(t, a.app), &app) != nil || json.Unmarshal(a.read(t, a.app+"/volumes"), &volumes) != nil {
		t.Fatal("the app cannot be read")
	}
	container, www := a.app+"/containers/"+app.Containers[0].ID, app.Containers[0].Endpoints[0]
	origin := `"OriginType": 5, "MagicContainersAppId": "` + app.ID + `", "MagicContainersEndpointId": "` + www.ID + `"`
	dnsZone := create("POST", "/dnszone", `{"Domain": "example.test"}`)
	a.zone = "/pullzone/" + www.PullZoneID
	a.writes = []write{
		{"PUT " + a.app, drivenApp},
		{"PATCH " + a.app, `{"name": "b", "terminationGracePeriodSeconds": 5, "autoScaling": {"max": 3}, "volumes": [{"name": "data", "size": 6}], "repositorySettings": {"owner": "me"},
			"deploy": false, "gpu": {"type": "a", "count": 1}, "rollingUpdateFailurePolicy": "complete"}`},
		{"PUT " + a.app + "/autoscaling", `{"min": 1, "max": 3}`},
		{"PUT " + a.app + "/region-settings", `{"allowedRegionIds": ["DE", "NY"], "requiredRegionIds": ["DE"], "maxAllowedRegions": 2, "nodeSelectors": {"a": "b"}}`},
		{"POST " + a.app + "/containers", plainContainer},
		{"PATCH " + container, `{"name": "b", "image": "b:3", "imageTag": "3", "imageDigest": "", "imagePullPolicy": "always", "volumeMounts": [{"name": "data", "mountPath": "/a"}],
			"entryPoint": {"command": "sh -c", "argumentsArray": ["a"], "workingDirectory": "/"}, "probes": {"liveness": {"grpc": {"request": {"portNumber": 1, "serviceName": "a"}}}}}`},
		{"PUT " + container + "/env", `{"A": "b"}`},
		{"POST " + container + "/endpoints", endpoint},
		{"PUT " + a.app + "/endpoints/" + www.ID, endpoint},
		{"PATCH " + a.app + "/volumes/" + volumes.Items[0].ID, `{"name": "b", "size": 6}`},
		{"PUT " + a.app + "/volumes/" + volumes.Items[0].ID + "/mounts", `{"mounts": [{"containerId": "` + volumes.Items[0].Mounts[0].ContainerID + `", "mountPath": "/b"}]}`},
		{"POST /log/forwarding", `{"app": "` + app.ID + `", "enabled": true, "type": "SyslogTcp", "format": "SyslogRfc5424", "endpoint": "127.0.0.1", "port": 514, "token": "hush"}`},
		{"PUT " + create("POST", "/registries", login), login},
		{"POST /pullzone", `{"Name": "front", "OriginUrl": "https://origin.test", ` + origin + `}`},
		{"POST " + a.zone, `{"BlockedIps": ["192.0.2.1"], "EnableTLS1": false, "RequestLimit": 1, "AWSSigningSecret": "hush", "Unheard": 1, ` + origin + `}`},
		{"POST " + a.zone + "/addHostname", `{"Hostname": "www.example.test"}`},
		{"POST " + a.zone + "/edgerules/addOrUpdate", `{"Guid": "", "ActionType": 4, "ExtraActions": [{"ActionType": 0}], "Triggers": [{"Type": 0, "PatternMatches": ["*"]}]}`},
		{"POST /dnszone", `{"Domain": "other.test", "Records": [` + record + `]}`},
		{"POST " + dnsZone, `{"SoaEmail": "me@example.test", "LogAnonymizationType": 1}`},
		{"POST " + create("PUT", dnsZone+"/records", record), record},
	}
}

func (a *account) send(request, body string) (status int, answer string) {
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("AccessKey", "any")
	a.handler.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func (a *account) read(t testing.TB, path string) []byte {
	t.Helper()
	status, answer := a.send("GET "+path, "")
	if status != http.StatusOK {
		t.Fatalf("GET %s: got %d %s", path, status, answer)
	}
	return []byte(answer)
}

func (a *account) snapshot(t testing.TB) (taken snapshot.Snapshot) {
	t.Helper()
	err := a.loader.Store.View(state.DefaultAccount, func(tx *state.Tx) (err error) {
		taken, err = snapshot.Take(tx, true)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return taken
}

func (a *account) load(t testing.TB, s snapshot.Snapshot) (notes []string) {
	t.Helper()
	notes, err := a.loader.Load(state.DefaultAccount, s)
	if err != nil {
		t.Fatal(err)
	}
	return notes
}

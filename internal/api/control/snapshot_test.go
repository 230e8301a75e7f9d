package control_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// format1 has a record of each kind. It is never written again: users keep such files.
const format1 = "testdata/format1.json"

func fixture(t *testing.T) string { return string(testkit.Value(os.ReadFile(format1))(t)) }

func (r rig) snapshot(secrets bool) string {
	r.t.Helper()
	return string(testkit.Value(r.c.Snapshot(r.ctx, secrets))(r.t))
}

func (r rig) load(snapshot string) (notes string) {
	r.t.Helper()
	return strings.Join(testkit.Value(r.c.LoadSnapshot(r.ctx, []byte(snapshot)))(r.t), "\n")
}

func TestFormat1KeepsOpening(t *testing.T) {
	r := onSim(t)
	r.load(fixture(t))
	app := r.wait("shop", workload.Active)
	r.Visit(http.MethodGet, "www.example.test", "/").Want(http.StatusOK)
	for path, want := range map[string]string{
		"/mc/apps/" + app.ID:              "hidden-value",
		"/mc/apps/" + app.ID + "/volumes": `"data"`,
		"/mc/log/forwarding":              "log-token",
		"/mc/registries":                  "registry.example.test",
		"/dnszone":                        "192.0.2.1",
	} {
		if body := r.Call(http.MethodGet, path, "").Body; !strings.Contains(body, want) {
			t.Errorf("%s lacks %s: %s", path, want, body)
		}
	}
	if len(app.Ports) != 1 {
		t.Errorf("the ports are %+v", app.Ports)
	}
}

func TestSnapshotOfTheSameConfigurationReplacesNoPod(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		before := r.deploy(r.web(mount), volumes)
		taken := r.snapshot(false)
		extra := r.Create(servertest.AppJSON(nil, `"name": "extra"`, `"containerTemplates": null`))
		// A deleted app leaves a zone that leads nowhere.
		r.ok(r.c.DeleteApp(r.ctx, r.Create(servertest.AppJSON([]string{r.web()}, `"name": "deleted"`)).ID))
		whole := r.snapshot(true)
		if notes := r.load(whole); notes != "" || r.snapshot(true) != whole {
			t.Errorf("a round trip changed something: %s", notes)
		}
		r.load(taken)
		extra.Call(http.MethodGet, "", "").Want(http.StatusNotFound)
		if after := r.wait("test", workload.Active); after.Status.Pods[0].ID != before.Status.Pods[0].ID || after.Status.Volumes[0].ID != before.Status.Volumes[0].ID {
			t.Errorf("the pod or its volume was replaced: %+v", after.Status)
		}
	})
}

func TestSecretsAreLeftOutAndKeptOnlyForTheirOwnHost(t *testing.T) {
	r := onSim(t)
	r.load(fixture(t))
	whole, public := r.snapshot(true), r.snapshot(false)
	for _, secret := range []string{"registry-password", "log-token"} {
		if strings.Contains(public, secret) || !strings.Contains(whole, secret) {
			t.Errorf("%s is not only in the snapshot with secrets", secret)
		}
	}
	if notes := r.load(public); notes != "" {
		t.Errorf("notes: %s", notes)
	}
	if diff := cmp.Diff(whole, r.snapshot(true)); diff != "" {
		t.Error(diff)
	}
	notes := r.load(strings.ReplaceAll(public, "registry.example.test", "other.example.test"))
	if now := r.snapshot(true); strings.Contains(now, "registry-password") || !strings.Contains(now, "log-token") || !strings.Contains(notes, "set it again") {
		t.Errorf("notes: %s\n%s", notes, now)
	}
}

func TestCopyInAnotherAccountHasItsOwnPodsAndURL(t *testing.T) {
	r := onSim(t)
	original, other := r.deploy(r.web()), r.as("test-copy")
	if notes := other.load(r.snapshot(false)); !strings.Contains(notes, "another account has that name") {
		t.Errorf("notes: %s", notes)
	}
	copied := other.wait(original.ID, workload.Active)
	for account, app := range map[*rig]control.App{&r: original, &other: copied} {
		if pod := account.App(app.ID).Visit(http.MethodGet, "/").Header.Get("X-Bunnysim-Pod"); pod != app.Status.Pods[0].ID {
			t.Errorf("%s was answered by %s", app.URLs, pod)
		}
	}
	other.load(r.snapshot(false))
	if again := other.wait(original.ID, workload.Active); again.URLs[0] != copied.URLs[0] {
		t.Errorf("a second load moved the app from %s to %s", copied.URLs, again.URLs)
	}
}

func TestEditedAppIsTranslatedAnew(t *testing.T) {
	r := onSim(t)
	notes := r.load(strings.Replace(fixture(t), `"imageTag": "1"`, `"imageTag": "2"`, 1))
	if tag := r.wait("shop", workload.Active).Status.Pods[0].Containers[0].Image.Tag; tag != "2" || !strings.Contains(notes, "made anew") {
		t.Errorf("the tag is %s, and the notes are %q", tag, notes)
	}
}

func TestBadSnapshotIsRefusedWhole(t *testing.T) {
	r := onSim(t)
	r.deploy(r.web())
	before, good := r.snapshot(true), fixture(t)
	without := func(table string) string {
		var doc map[string]any
		r.ok(json.Unmarshal([]byte(good), &doc))
		tables, _ := doc["tables"].(map[string]any)
		delete(tables, table)
		return string(testkit.Value(json.Marshal(doc))(t))
	}
	for reason, bad := range map[string]string{
		"upgrade bunnysim":        `{"format": 99, "tables": []}`,
		"format is required":      `{}`,
		"tables is required":      `{"format": 1}`,
		"is damaged":              good[:len(good)/2],
		"is no table":             strings.Replace(good, `"bunny.dnszones"`, `"run.engine"`, 1),
		`unknown field "stop"`:    strings.Replace(good, `"kind":`, `"stop": true, "kind":`, 1),
		"autoScaling.min must":    strings.Replace(good, `"min": 1`, `"min": -1`, 1),
		"which is reserved":       strings.ReplaceAll(good, "www.example.test", "api.bunny.net"),
		"must be an IPv4 address": strings.Replace(good, "192.0.2.1", "nowhere", 1),
		"is missing":              without("workloads"),
		"belongs to no other":     without("bunny.apps"),
		"imageRegistryId must":    without("bunny.registries"),
	} {
		r.refused(errOf(r.c.LoadSnapshot(r.ctx, []byte(bad))), http.StatusBadRequest, reason)
		if r.snapshot(true) != before {
			t.Fatalf("the snapshot that %s changed the account", reason)
		}
	}
}

func TestSnapshotMayBeLargerThanOtherBodies(t *testing.T) {
	r := onSim(t)
	r.load(fixture(t) + strings.Repeat(" ", 2<<20))
	r.wait("shop", workload.Active)
}

// damage calls try once for each way of spoiling one value below node, and mends it afterwards.
func damage(node any, path string, try func(what string)) {
	spoil := func(path string, value any, set func(any)) {
		wrong := []any{nil}
		switch value.(type) {
		case string:
			wrong = append(wrong, "?")
		case float64:
			wrong = append(wrong, -1)
		case []any:
			wrong = append(wrong, []any{nil})
		}
		for _, w := range wrong {
			set(w)
			try(fmt.Sprintf("%s = %v", path, w))
		}
		set(value)
		damage(value, path, try)
	}
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			spoil(path+"."+key, node[key], func(v any) { node[key] = v })
		}
	case []any:
		for i := range node {
			spoil(fmt.Sprintf("%s[%d]", path, i), node[i], func(v any) { node[i] = v })
		}
	}
}

func TestNoDamageToASnapshotBreaksTheServer(t *testing.T) {
	testkit.Slow(t)
	r := onSim(t)
	var doc any
	r.ok(json.Unmarshal([]byte(fixture(t)), &doc))
	outcomes := map[int]int{}
	damage(doc, "", func(what string) {
		answer := r.Call(http.MethodPut, "/_sim/snapshot", string(testkit.Value(json.Marshal(doc))(t)))
		outcomes[answer.Status]++
		if answer.Status == http.StatusBadRequest {
			return
		}
		id := testkit.Value(r.c.ListApps(r.ctx))(t)[0].ID
		for _, path := range []string{"/mc/apps/" + id, "/mc/apps/" + id + "/overview", "/mc/apps/" + id + "/volumes", "/mc/log/forwarding", "/mc/registries", "/pullzone", "/dnszone"} {
			if read := r.Call(http.MethodGet, path, ""); answer.Status != http.StatusOK || read.Status != http.StatusOK {
				t.Fatalf("%s: got %d %s, and from %s %d %s", what, answer.Status, answer.Body, path, read.Status, read.Body)
			}
		}
	})
	if outcomes[http.StatusOK] == 0 || outcomes[http.StatusBadRequest] == 0 {
		t.Errorf("the outcomes are %v", outcomes)
	}
	r.Stop()
	r.Start()
	r.wait("shop", workload.Active)
}

func TestSeedFillsAnEmptyStateAndLeavesAnyOther(t *testing.T) {
	r := rigOf(t, servertest.Sim(t, func(c *server.Config) { c.Seed = format1 }))
	r.ok(r.c.Undeploy(r.ctx, r.wait("shop", workload.Active).ID))
	r.Stop()
	r.Start()
	r.WaitLog("the seed was not loaded")
	if apps := testkit.Value(client.New(r.BaseURL, r.Key).Apps(r.ctx))(t); apps[0].Phase != workload.Inactive {
		t.Errorf("the seed undid a change: %+v", apps)
	}
}

func TestBadSeedStopsTheStart(t *testing.T) {
	config := server.Defaults()
	config.Addr, config.Runtime, config.DataDir, config.Seed = "127.0.0.1:0", server.Sim, t.TempDir(), filepath.Join(t.TempDir(), "seed.json")
	if err := os.WriteFile(config.Seed, []byte(strings.Replace(fixture(t), `"min": 1`, `"min": 0`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := server.Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), "seed.json") || !strings.Contains(err.Error(), "autoScaling.min") {
		t.Errorf("got %v", err)
	}
}

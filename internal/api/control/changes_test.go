package control_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// patched applies a JSON Patch, as a client would.
func patched(root any, operations []control.Operation) any {
	for _, op := range operations {
		var value any
		_ = json.Unmarshal(op.Value, &value) // a remove has none
		root = patchedAt(root, strings.Split(op.Path, "/")[1:], op.Op, value)
	}
	return root
}

func patchedAt(node any, path []string, op string, value any) any {
	if len(path) == 0 {
		return value
	}
	name, removes := strings.NewReplacer("~1", "/", "~0", "~").Replace(path[0]), op == "remove" && len(path) == 1
	if object, ok := node.(map[string]any); ok {
		if object[name] = patchedAt(object[name], path[1:], op, value); removes {
			delete(object, name)
		}
		return object
	}
	list := node.([]any)
	switch i, _ := strconv.Atoi(name); {
	case name == "-":
		return append(list, value)
	case removes:
		return slices.Delete(list, i, i+1)
	default:
		list[i] = patchedAt(list[i], path[1:], op, value)
		return list
	}
}

func jsonValue(depth int) *rapid.Generator[any] {
	leaf := rapid.SampledFrom([]any{nil, true, 1.0, 2.0, "", "a"})
	if depth == 0 {
		return leaf
	}
	inner := jsonValue(depth - 1)
	return rapid.OneOf(leaf, rapid.Map(rapid.SliceOfN(inner, 0, 5), func(list []any) any { return append([]any{}, list...) }),
		rapid.MapOfN(rapid.SampledFrom([]string{"a", "", "a/b", "~1"}), inner, 0, 4).AsAny())
}

func TestAPatchTurnsOneValueIntoTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, now := jsonValue(3).Draw(t, "old"), jsonValue(3).Draw(t, "now")
		operations := control.Diff(old, now)
		if diff := cmp.Diff(now, patched(old, operations)); diff != "" {
			t.Fatalf("%s\n%s", operations, diff)
		}
	})
}

const probed = `"probes": {"readiness": {"initialDelaySeconds": 1, "httpGet": {"request": {"path": "/", "portNumber": 8080}}}}`

func TestChangesAddUpToTheApps(t *testing.T) {
	r := onSim(t)
	first := r.deploy(r.web(variable))
	stream := testkit.Value(r.c.Changes(r.ctx, ""))(t)
	defer stream.Close()
	var apps any
	catchUp := func(what string, holds func(text string) bool) {
		until(t, stream, func(operations []control.Operation) bool {
			apps = patched(apps, operations)
			text := string(testkit.Value(json.Marshal(apps))(t))
			if strings.Contains(text, "hidden-value") {
				t.Fatalf("%s: a variable is not masked", what)
			}
			return holds(text)
		})
	}
	catchUp("at first", func(text string) bool { return strings.Contains(text, first.ID) })

	r.as("test-other").deploy(r.web(), `"name": "of another account"`)
	second := r.deploy(r.web(), `"name": "second"`)
	r.Call(http.MethodDelete, "/mc/apps/"+first.ID, "").Want(http.StatusOK)
	catchUp("after a deletion", func(text string) bool { return !strings.Contains(text, first.ID) })
	r.Telemetry.Report(second.Spec.Key, workload.Finding{Code: workload.FindingSlowStart, Message: "Seen last."})
	catchUp("after a finding", func(text string) bool { return strings.Contains(text, "Seen last.") })

	want := map[string]any{second.ID: servertest.JSON[any](r.Call(http.MethodGet, "/_sim/apps/second", ""))}
	if diff := cmp.Diff(any(want), apps, cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == `["seen"]` }, cmp.Ignore())); diff != "" {
		t.Error(diff)
	}
}

func TestAProbesResultCostsFarLessThanItsApp(t *testing.T) {
	r := onSim(t)
	id := r.Create(servertest.AppJSON([]string{r.web(probed)})).ID
	lastProbe := func() (at time.Time, kept int) {
		for _, pod := range r.Engine.Status(workload.Key{Account: "default", ID: id}).Pods {
			if results := pod.Containers[0].Probes[workload.Readiness]; len(results) > 0 {
				return results[len(results)-1].Time, len(results)
			}
		}
		return at, 0
	}
	probeOnce := func() (kept int) {
		before, _ := lastProbe()
		testkit.Eventually(t, "a probe", func() bool {
			at, n := lastProbe()
			if kept = n; at.Equal(before) {
				r.Clock.Advance(10 * time.Second)
			}
			return !at.Equal(before)
		})
		return kept
	}
	for kept, before := probeOnce(), 0; kept > before; { // until the history is full, and so moves
		before, kept = kept, probeOnce()
	}
	stream := testkit.Value(r.c.Changes(r.ctx, ""))(t)
	defer stream.Close()
	size := func() int { return len(testkit.Value(json.Marshal(testkit.Value(stream.Next())(t)))(t)) }
	whole := size()
	probeOnce()
	if got := size(); got > whole/3 {
		t.Errorf("the app is %d bytes, and a probe's result cost %d", whole, got)
	}
}

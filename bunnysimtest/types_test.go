package bunnysimtest_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/bunnysimtest"
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// An alias would show its user no field in go doc.
func TestNoPublicTypeIsAnAlias(t *testing.T) {
	for _, name := range testkit.Value(filepath.Glob("*.go"))(t) {
		ast.Inspect(testkit.Value(parser.ParseFile(token.NewFileSet(), name, nil, 0))(t), func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Assign.IsValid() && spec.Name.IsExported() {
				t.Errorf("%s: %s is an alias", name, spec.Name)
			}
			return true
		})
	}
}

// fill sets everything in v that JSON carries.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fill(value)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), item)
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func survives[Public, Wire any](t *testing.T) {
	var sent, back Public
	var wire Wire
	fill(reflect.ValueOf(&sent).Elem())
	want := testkit.Value(json.MarshalIndent(sent, "", " "))(t)
	testkit.Must(t, json.Unmarshal(want, &wire))
	testkit.Must(t, json.Unmarshal(testkit.Value(json.Marshal(wire))(t), &back))
	if diff := cmp.Diff(string(want), string(testkit.Value(json.MarshalIndent(back, "", " "))(t))); diff != "" {
		t.Errorf("%T has fields that %T does not carry:\n%s", sent, wire, diff)
	}
}

func TestEveryPublicFieldIsOnTheWire(t *testing.T) {
	survives[bunnysimtest.App, control.App](t)
	survives[bunnysimtest.Info, control.Info](t)
	survives[bunnysimtest.Visit, control.Visit](t)
	survives[bunnysimtest.Visited, control.Visited](t)
	survives[bunnysimtest.Event, telemetry.Event](t)
	survives[bunnysimtest.LogLine, telemetry.Line](t)
	survives[bunnysimtest.Moment, telemetry.Moment](t)
	survives[bunnysimtest.Request, api.Exchange](t)
	survives[bunnysimtest.Fault, api.Fault](t)
	survives[bunnysimtest.Script, sim.Script](t)
}

func TestEmbeddedFieldsAndMethodsOfTheFirstReleaseWork(t *testing.T) {
	s := bunnysimtest.Start(t)
	app := s.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))
	event := s.WaitEvent("web", bunnysimtest.ReasonReady)
	if event.Event.Reason != bunnysimtest.ReasonReady || event.Event.Workload != app.Spec.Key {
		t.Errorf("got %+v", event)
	}
	for line := range s.FollowLogs(bunnysimtest.Filter{App: "web"}) {
		if line.Text == "" || line.LogLine.Text != line.Text {
			t.Errorf("got %+v", line)
		}
		break
	}
	var wire control.App
	testkit.Must(t, json.NewDecoder(strings.NewReader(s.Call("GET", "/_sim/apps/web?secrets=true", "").Body)).Decode(&wire))
	template := app.Spec.Revisions[0].Template
	if got, want := template.Hash(), wire.Spec.Revisions[0].Template.Hash(); got != want {
		t.Errorf("the hash is %s, and the server's %s", got, want)
	}
	if got := template.Containers[0].Image.String(); got != "docker.io/library/nginx:1.27" {
		t.Errorf("the image is %s", got)
	}
}

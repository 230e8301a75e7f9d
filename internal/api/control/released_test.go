package control_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// missing lists what of one JSON value another lacks. A list's items may have moved.
func missing(path string, want, got any) (lacks []string) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, member := range want {
			lacks = append(lacks, missing(path+" "+name, member, members[name])...)
		}
	case []any:
		items, _ := got.([]any)
		for _, item := range want {
			if !slices.ContainsFunc(items, func(other any) bool { return missing(path, item, other) == nil }) {
				lacks = append(lacks, fmt.Sprintf("%s lacks %v", path, item))
			}
		}
	default:
		if want != got {
			lacks = append(lacks, fmt.Sprintf("%s was %v, and is %v", path, want, got))
		}
	}
	return lacks
}

// The wire types include stored structs, so this is what stops a rename in one from reaching clients.
// testdata/released.json is the OpenAPI document of the last release, without its prose.
func TestWireFormatOnlyGrows(t *testing.T) {
	var released, current any
	testkit.Must(t, json.Unmarshal(testkit.Value(os.ReadFile("testdata/released.json"))(t), &released))
	testkit.Must(t, json.Unmarshal([]byte(onSim(t).Call(http.MethodGet, "/_sim/openapi.json", "").Body), &current))
	for _, lack := range missing("", released, current) {
		t.Error(lack)
	}
}

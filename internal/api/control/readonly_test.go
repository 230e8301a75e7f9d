package control_test

import (
	"bytes"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestGETWritesNothing(t *testing.T) {
	r := onSim(t)
	app := r.deploy(r.web(variable, mount), volumes)
	r.Call(http.MethodPost, "/mc/apps/"+app.ID+"/undeploy", "").Want(http.StatusOK)
	r.wait("test", workload.Inactive)
	r.Stop() // which saves all that was pending
	r.Start()
	r.wait("test", workload.Inactive)

	before, asked := testkit.Value(os.ReadFile(r.Store.Path()))(t), 0
	for _, route := range r.API.Routes() {
		streams := strings.HasSuffix(route.Path, "/watch") || strings.HasSuffix(route.Path, "/changes") || strings.HasSuffix(route.Path, "/wait")
		if route.Method == http.MethodGet && regexp.MustCompile(`^/(_sim|mc)\b`).MatchString(route.Path) && !streams {
			if r.Call(http.MethodGet, strings.ReplaceAll(route.Path, ":app", app.ID), "").Status == http.StatusOK {
				asked++
			}
			if !bytes.Equal(before, testkit.Value(os.ReadFile(r.Store.Path()))(t)) {
				t.Fatalf("GET %s changed the state file", route.Path)
			}
		}
	}
	if asked < 20 {
		t.Errorf("only %d routes answered", asked)
	}
}

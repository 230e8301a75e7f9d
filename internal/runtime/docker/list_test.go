package docker_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// blindEngine heeds no filter. It has objects of the instances "ours" and
// "theirs", and returns the names of those that it was asked to remove.
func blindEngine(t *testing.T) (host string, removed func() []string) {
	objects := func(field string, roles ...string) string {
		var all []string
		for _, instance := range []string{"ours", "theirs"} {
			for _, role := range roles {
				all = append(all, fmt.Sprintf(`{%q: "%s-%s", "Labels": {"bunnysim.instance": %[2]q, "bunnysim.role": %[3]q, "bunnysim.%[3]s": "x"}}`, field, instance, role))
			}
		}
		return "[" + strings.Join(all, ",") + "]"
	}
	answers := map[string]string{
		"json":     objects("Id", docker.RoleSandbox),
		"networks": objects("Id", docker.RoleNetwork),
		"volumes":  `{"Volumes": ` + objects("Name", docker.RoleVolume, docker.RoleClaim) + "}",
	}

	var mu sync.Mutex
	var names []string
	socket := socketPath(t)
	serveSocket(t, socket, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodDelete {
			names = append(names, path.Base(r.URL.Path))
		} else if strings.HasSuffix(r.URL.Path, "/images/json") {
			fmt.Fprint(w, `[{"RepoTags": ["bunnysim-pushed/theirs:1", "nginx:1"]}]`)
		} else if list, ok := answers[path.Base(r.URL.Path)]; ok && r.URL.Query().Has("filters") {
			fmt.Fprint(w, list)
		} else if strings.Contains(r.URL.Path, "/containers/") {
			w.WriteHeader(http.StatusNotFound)
		} else {
			fmt.Fprint(w, `{"Os": "linux"}`)
		}
	})
	return "unix://" + socket, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(slices.Values(names))
	}
}

func TestNothingIsRemovedOnTheWordOfAFilter(t *testing.T) {
	for _, act := range []struct {
		name string
		do   func(context.Context, *docker.Runtime) error
		want []string
	}{
		{"a new claim", func(ctx context.Context, rt *docker.Runtime) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if err := rt.Watch(ctx, func(runtime.Change) { cancel() }); ctx.Err() == nil {
				return err
			}
			return nil
		}, []string{"ours-claim"}},
		{"a stop", func(ctx context.Context, rt *docker.Runtime) error { return rt.Close(ctx) }, []string{"ours-network", "ours-sandbox"}},
		{"a prune", func(ctx context.Context, rt *docker.Runtime) error {
			return second(rt.Remove(ctx, docker.Instance{ID: "theirs"}, true))
		}, []string{"theirs-network", "theirs-sandbox", "theirs-volume"}},
	} {
		t.Run(act.name, func(t *testing.T) {
			host, removed := blindEngine(t)
			rt, err := docker.New(docker.Config{Instance: "ours", StateFile: "state.db", Host: host})
			testkit.Must(t, err)
			testkit.Must(t, act.do(t.Context(), rt))
			if got := removed(); !slices.Equal(got, act.want) {
				t.Errorf("removed %q, want %q", got, act.want)
			}
		})
	}
}

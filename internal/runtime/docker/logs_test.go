package docker_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// A burst of 40 MB rotates Docker's file several times. Lines of the burst may be lost with that, but no later one.
func TestLinesArriveInOrderAndOnceAfterABurst(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	run := r.serve(t, workload.Container{})
	var burst strings.Builder
	for i := 0; burst.Len() < 40<<20; i++ {
		fmt.Fprintf(&burst, "%08d %s\n", i, strings.Repeat("x", 200))
	}
	testkit.Value(r.request(t.Context(), http.MethodPut, "/files/tmp/burst", burst.String()))(t)

	var mu sync.Mutex
	var lines []string
	ended := make(chan error, 1)
	go func() {
		ended <- r.Logs(t.Context(), run.ID, func(line runtime.LogLine) {
			mu.Lock()
			defer mu.Unlock()
			lines = append(lines, strings.TrimRight(line.Text, "x"))
		})
	}()
	awaitLine := func(text string) {
		testkit.Eventually(t, "the line "+text, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(lines) > 0 && lines[len(lines)-1] == text
		})
	}
	awaitLine("listening")
	for _, action := range []string{"read=/tmp/burst", "log=after"} {
		testkit.Value(r.request(t.Context(), http.MethodPost, "/control?"+action, ""))(t)
	}
	awaitLine("after")
	testkit.Must(t, r.Stop(t.Context(), r.pod.ID, "app", testkit.Timeout))
	testkit.Must(t, <-ended)

	after := slices.Index(lines, "after")
	if got := lines[after:]; !slices.Equal(got, []string{"after", "got SIGTERM", "stopped"}) {
		t.Errorf("the last lines are %q", got[:min(len(got), 5)])
	}
	if numbered := lines[1:after]; len(numbered) == 0 || !slices.IsSorted(numbered) || len(slices.Compact(numbered)) != after-1 {
		t.Errorf("the %d lines of the burst are out of order, or repeated", after-1)
	}
}

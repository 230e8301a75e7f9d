package e2e

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestOneOffCommandHasTheVolumesAndNetworkOfAContainerThatKeepsCrashing(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t)
	crashing := servertest.ContainerJSON("crashing", testApp(t, s), dataMount,
		environment("TESTAPP_LOG", "a variable"), servertest.Args("-write", "/data/note=some data", "-exit", "1"))
	app := s.Create(servertest.AppJSON([]string{web(t, s, listening(8080)), crashing}, dataVolume))
	app.Wait("web to serve, and the other to have crashed", func(o servertest.Overview) bool {
		return containerNamed(o, "web").Status == "ready" && containerNamed(o, "crashing").ExitCode != nil
	})

	// It ends when it finds its port taken, by web.
	var output bytes.Buffer
	command := runtime.Command{Args: []string{testimage.Entrypoint, "-read", "/data/note"}, Stdout: &output, Stderr: &output}
	code := testkit.Value(s.Engine.RunOnce(t.Context(), keyOf(app), "", "crashing", command))(t)
	for _, want := range []string{"a variable", "some data", "address already in use"} {
		if code != 1 || !strings.Contains(output.String(), want) {
			t.Errorf("it exited with %d, and wrote %q; want 1 and %q", code, &output, want)
		}
	}
	if _, err := s.Engine.RunOnce(t.Context(), keyOf(app), "", "other", command); !errors.Is(err, workload.ErrNoContainer) {
		t.Errorf("an unknown container gave %v", err)
	}
}

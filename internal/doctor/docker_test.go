package doctor

import (
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
)

func TestTheAdviceOnGVisorFitsWhatDockerHas(t *testing.T) {
	runsc := func(args ...string) docker.OCIRuntime { return docker.OCIRuntime{Path: "/usr/bin/runsc", Args: args} }
	for want, runtimes := range map[string]map[string]docker.OCIRuntime{
		"install runsc, run `sudo runsc install": {"runc": {Path: "runc"}},
		"has runsc, but without --network=host":  {"runsc": runsc("--network=sandbox")},
		"--oci-runtime runsc-pod runs":           {"runsc": runsc(), "runsc-pod": runsc("--network=host")},
		"--oci-runtime gvisor runs":              {"gvisor": runsc("--debug", "--network", "host")},
	} {
		if found, advice := adviseOnGVisor(runtimes); !strings.Contains(found+advice, want) {
			t.Errorf("with %v doctor says %q and %q", runtimes, found, advice)
		}
	}
}

package docker_test

import (
	"testing"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/runtime/runtimetest"
)

// DialAuto is the direct way wherever the engine allows one.
func TestSuite(t *testing.T) {
	for _, mode := range []bridge.DialMode{bridge.DialAuto, bridge.DialRelay} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			runtimetest.Run(t, runtimetest.OnDocker(func(t *testing.T) runtime.Runtime {
				rt, err := docker.New(docker.Config{Instance: uuid.NewString(), Dial: mode})
				if err != nil {
					t.Fatal(err)
				}
				return rt
			}))
		})
	}
}

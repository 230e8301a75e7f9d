package runtimetest

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// OnDocker is the Subject for a runtime on the local Docker engine, with the
// test app in its containers. Each call of newRuntime must be a new instance.
func OnDocker(newRuntime func(t *testing.T) runtime.Runtime) Subject {
	return Subject{
		New: func(t *testing.T) runtime.Runtime {
			testimage.Require(t)
			return newRuntime(t)
		},
		Image: func(t *testing.T) workload.Image { return testimage.App(t) },
		Container: func(t *testing.T, _ runtime.Runtime, _ runtime.PodConfig, _ string, behavior Behavior) workload.Container {
			return testApp(testimage.App(t), behavior)
		},
		MissingImage: func(*testing.T, runtime.Runtime, workload.Key) workload.Image {
			return workload.Image{Repository: "localhost/bunnysim/missing", Tag: "never-built"}
		},
		TagImage: func(t *testing.T, _ runtime.Runtime) {
			testimage.Variant(t, "bunnysim/runtimetest:"+workload.RandomID(workload.LowerAlphanumeric, 8), testimage.Config{})
		},
		KillSandbox: func(t *testing.T, _ runtime.Runtime, _ string, run runtime.Run) {
			docker := testimage.Docker(t)
			container, err := docker.ContainerInspect(t.Context(), run.ID)
			testkit.Must(t, err)
			testkit.Must(t, docker.ContainerKill(t.Context(), container.HostConfig.NetworkMode.ConnectedContainer(), "KILL"))
		},
		Fetch: func(t *testing.T, rt runtime.Runtime, pod, url string) (string, error) {
			return askTestApp(t, rt, pod, "/fetch?url="+url)
		},
		// A look-up of a name that is missing would leave the machine.
		Knows: func(t *testing.T, rt runtime.Runtime, pod, name string) bool {
			return strings.Contains(testkit.Value(askTestApp(t, rt, pod, "/files/etc/hosts"))(t), name)
		},
	}
}

func askTestApp(t *testing.T, rt runtime.Runtime, pod, path string) (string, error) {
	return Get(t.Context(), "http://pod"+path, func(ctx context.Context, _ string) (net.Conn, error) {
		return rt.Dial(ctx, pod, "tcp", HTTPPort)
	})
}

func testApp(image workload.Image, behavior Behavior) workload.Container {
	container := workload.Container{Image: image}
	switch behavior {
	case Serves:
		container.Args = []string{fmt.Sprint("-http=", HTTPPort), fmt.Sprint("-tcp=", EchoPort), fmt.Sprint("-udp=", EchoPort)}
	case Exits:
		container.Args = []string{fmt.Sprint("-exit=", ExitCode)}
	case Busy:
		container.Args = []string{"-http=0", "-burn=1", fmt.Sprint("-alloc=", BusyBytes>>20)}
		container.Limits.CPUs = 0.25
	case Overeats:
		container.Args = []string{"-http=0", "-alloc=512"}
		container.Limits.MemoryBytes = 32 << 20
	case CannotStart:
		container.Command = []string{"/no/such/program"}
	}
	return container
}

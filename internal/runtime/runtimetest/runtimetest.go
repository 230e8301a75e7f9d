// Package runtimetest is the one suite that holds every runtime to the
// interface in package runtime. What only real processes can show (variables,
// files, signals, Exec, pulls) is left to the Docker runtime's own tests.
package runtimetest

import (
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The ports of a container that Serves.
const (
	HTTPPort = 8080
	// EchoPort echoes both TCP and UDP.
	EchoPort = 9000
)

// The details of the other behaviours.
const (
	ExitCode  = 3
	LastLine  = "exiting with code 3"
	BusyBytes = 32 << 20
)

// Behavior is what the suite wants a container to do.
type Behavior int

// The behaviours.
const (
	// Serves answers GET / with 200 on HTTPPort, echoes on EchoPort, logs a
	// line on stdout, and exits with 0 on SIGTERM.
	Serves Behavior = iota
	// Exits at once with ExitCode. Its last line is LastLine, on stderr.
	Exits
	// Busy opens no port, keeps a core busy and holds BusyBytes of memory.
	Busy
	// Overeats is killed for want of memory.
	Overeats
	// CannotStart has a command that cannot be executed.
	CannotStart
)

// Subject is a runtime under test, and the means to make things happen to it.
type Subject struct {
	// New makes a runtime for an instance of its own. The suite closes it.
	New func(t *testing.T) runtime.Runtime
	// Image returns a local image, named by a tag.
	Image func(t *testing.T) workload.Image
	// Container returns a container of that image which will behave so in the
	// given pod. The suite sets its name and mounts.
	Container func(t *testing.T, rt runtime.Runtime, pod runtime.PodConfig, name string, behavior Behavior) workload.Container
	// MissingImage returns an image that the workload cannot find.
	MissingImage func(t *testing.T, rt runtime.Runtime, key workload.Key) workload.Image
	// TagImage tags some image behind the runtime's back.
	TagImage func(t *testing.T, rt runtime.Runtime)
	// KillSandbox kills the sandbox of the pod in which run is running.
	KillSandbox func(t *testing.T, rt runtime.Runtime, pod string, run runtime.Run)
	// Fetch has a pod that Serves get a URL, and returns the body.
	Fetch func(t *testing.T, rt runtime.Runtime, pod, url string) (string, error)
	// Knows reports whether such a pod has been given a host name.
	Knows func(t *testing.T, rt runtime.Runtime, pod, name string) bool
}

// Run runs the suite. Pods are slow to make, so each group of rules shares one.
func Run(t *testing.T, subject Subject) {
	s := newSuite(t, subject)
	t.Run("Images", s.images)
	t.Run("Pods", s.pods)
	t.Run("Dial", s.dial)
	t.Run("Network", s.network)
	t.Run("Containers", s.containers)
	t.Run("Volumes", s.volumes)
	t.Run("Close", s.close)
}

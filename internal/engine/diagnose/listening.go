package diagnose

import "github.com/bunnysim/bunnysim/internal/runtime"

// Listening says where a pod listens, to follow the cause of a refused probe.
func Listening(sockets []runtime.Socket) string { return "the pod listens on " + addresses(sockets) }

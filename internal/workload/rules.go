package workload

import "time"

// Rules are how one platform treats all pods: the limits of its sandbox, and
// the ways in which it is less gentle than the engine would be. The zero value
// has none of them.
//
// They are not stored, and are no part of a template. A vendor gives them to the
// engine at each start, so an upgrade or --lenient changes them for stored
// workloads too, and replaces no pod.
type Rules struct {
	// SignalFirst sends SIGTERM as soon as a pod has left the edge, and not only once its requests have ended.
	SignalFirst bool
	// RestartDelays are the waits before the first restart in a row, the second, and so on; the
	// last one repeats. They take the place of the template's back-off.
	RestartDelays []time.Duration
	// Supervise is asked before each start of a container, and when one is adopted. It returns
	// nil unless the run's process reports to the platform. It may read the store.
	Supervise func(Run) (*Supervision, error)

	// BlockedPorts are TCP ports at which a pod can neither call nor be called.
	BlockedPorts []int
	NoRawSockets bool
	// LostAndFound puts a folder of that name into each new volume instance.
	LostAndFound bool
	// EvictAboveBytes restarts a pod when one of its containers has written more outside its volumes.
	EvictAboveBytes int64

	// Findings has the engine report what will go wrong in production. The
	// fields below are facts of the platform that only findings are made of.
	Findings bool
	// MaxConnections is the number of outbound connections that a pod may have.
	MaxConnections int
	// VolumeBytesPerSecond is how fast a volume can be written.
	VolumeBytesPerSecond int64
	// UnpromisedExits are the exit codes after which the platform does not promise a restart.
	UnpromisedExits []int
}

package workload

// PullPolicy says when a registry is asked for an image. It is the value of --pull.
type PullPolicy string

// The pull policies.
const (
	// PullMissing runs a local image if there is one, so that no pull overwrites an unpushed build.
	PullMissing PullPolicy = "missing"
	// PullByPolicy does as each container asks.
	PullByPolicy PullPolicy = "policy"
	PullNever    PullPolicy = "never"
)

// Package workload is the vendor-neutral vocabulary of bunnysim: what should
// run (Spec), how it is reached (Route), and what became of it (Status, Event).
// It is plain data.
//
// Spec, Route and Secret are stored as JSON, so their tags are part of the
// state format. A new field must be omitted when zero: that keeps old files
// opening and leaves the hash of existing pod templates alone.
package workload

import "time"

// ListeningPort stands for the TCP port that a pod listens on, in a Target or a TCPCheck. It is looked up for each connection.
const ListeningPort = 0

// Key names a workload. An ID is unique within its account.
type Key struct {
	Account string `json:"account"`
	ID      string `json:"id"`
}

// Spec is everything the engine needs to run one workload.
type Spec struct {
	Key
	Name string `json:"name"`
	// Kind says which API owns the workload. It chooses the Rules.
	Kind string `json:"kind,omitzero"`
	// Stopped workloads have no pods, and keep their volumes.
	Stopped   bool       `json:"stopped,omitzero"`
	Revisions []Revision `json:"revisions,omitempty"`
	// Exclusive runs only the last revision and, until that has been ready, the latest one that has.
	Exclusive bool          `json:"exclusive,omitzero"`
	Volumes   []Volume      `json:"volumes,omitempty"`
	Rollout   RolloutPolicy `json:"rollout,omitzero"`
	LogSink   *LogSink      `json:"logSink,omitzero"`
}

// Revision is a set of like pods. A changed Template under the same Name is
// rolled out; revisions of different names run side by side.
type Revision struct {
	Name      string      `json:"name"`
	Template  PodTemplate `json:"template"`
	Scale     Scale       `json:"scale"`
	Placement Placement   `json:"placement"`
	// Proven tells an engine that has never run the revision that it has been ready before.
	Proven bool `json:"proven,omitzero"`
}

// Scale bounds the number of pods in each running region.
type Scale struct {
	Min int `json:"min"`
	Max int `json:"max"`
	// CPU or Targets moves the number between the bounds. Without either there are Min pods.
	CPU     *CPUBand      `json:"cpu,omitzero"`
	Targets *ScaleTargets `json:"targets,omitzero"`
}

// ScaleTargets is the load that one pod should bear. There are as many pods as
// the measure that asks for the most needs; a zero measure asks for none. With
// a Min of zero the last pod goes when visitors cease, and the next one wakes it.
type ScaleTargets struct {
	// Requests and Connections are arrivals a real second, on routes that Hold.
	Requests    float64 `json:"requests,omitzero"`
	Connections float64 `json:"connections,omitzero"`
	// CPUs and MemoryBytes never take the last pod away by themselves.
	CPUs        float64 `json:"cpus,omitzero"`
	MemoryBytes int64   `json:"memoryBytes,omitzero"`
	// Window is the span that means are taken over, and the least time between two steps up.
	Window time.Duration `json:"window"`
	// Cooldown is how long fewer pods must have sufficed before any goes.
	Cooldown time.Duration `json:"cooldown"`
	// Triggers ask for pods too, by queues and by the time of day.
	Triggers *Triggers `json:"triggers,omitzero"`
}

// CPUBand is the range in which autoscaling keeps a pod's mean use, in cores.
type CPUBand struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Window is the span that the mean is taken over.
	Window time.Duration `json:"window"`
	// Quiet is how long the mean must stay under Low before a pod goes.
	Quiet time.Duration `json:"quiet"`
}

// Placement says in which regions a revision runs.
type Placement struct {
	// Required regions always run.
	Required []string `json:"required,omitempty"`
	// OnDemand regions run from their first visitor until Idle has passed without one.
	OnDemand []string      `json:"onDemand,omitempty"`
	Idle     time.Duration `json:"idle,omitzero"`
	// MaxRegions caps required and on-demand regions together. Zero is no cap.
	MaxRegions int `json:"maxRegions,omitzero"`
}

// RolloutPolicy says how the pods of a changed template replace the old ones.
type RolloutPolicy struct {
	// BatchPercent of a region's pods, and at least one, are replaced at a time.
	BatchPercent int `json:"batchPercent,omitzero"`
	// Deadline is how long a new pod may take to become ready before the last
	// good template is restored. Zero waits for ever.
	Deadline time.Duration `json:"deadline,omitzero"`
	// RetryAfter is the least time between a missed deadline and the next try.
	RetryAfter time.Duration `json:"retryAfter,omitzero"`
	// Force restores nothing: a region that misses the deadline has its old pods replaced all the same.
	Force bool `json:"force,omitzero"`
}

// Volume is storage that outlives pods. Mounts refer to it by ID, so renaming
// or growing it replaces no pod. Its data goes when it leaves the spec.
type Volume struct {
	ID    string      `json:"id"`
	Name  string      `json:"name"`
	Scope VolumeScope `json:"scope"`
	// Bytes is the provisioned size. It is reported, not enforced.
	Bytes int64 `json:"bytes,omitzero"`
}

// VolumeScope says which pods see the same data.
type VolumeScope string

// The scopes of a volume.
const (
	// PerPod gives each pod an instance of its own, tied to the pod's region.
	PerPod VolumeScope = "pod"
	// Shared gives all pods of the workload one instance.
	Shared VolumeScope = "shared"
	// Scratch gives each pod a blank instance, which goes with the pod.
	Scratch VolumeScope = "scratch"
	// AccountWide gives one instance to all of an account's workloads that
	// declare the volume's ID. It goes with the last of them.
	AccountWide VolumeScope = "account"
)

// LogSink is a syslog server that is sent every line the containers write.
type LogSink struct {
	// Network is "tcp" or "udp".
	Network string       `json:"network"`
	Address string       `json:"address"`
	Format  SyslogFormat `json:"format"`
	// Token is the ID of a Secret whose value goes with each message.
	Token string `json:"token,omitzero"`
}

// SyslogFormat is the layout of a syslog message.
type SyslogFormat string

// The syslog formats.
const (
	RFC3164 SyslogFormat = "rfc3164"
	RFC5424 SyslogFormat = "rfc5424"
)

// Secret is a password or token. Every other record refers to it by ID, so
// that it is stored once and a snapshot can leave it out.
type Secret struct {
	User  string `json:"user,omitzero"`
	Value string `json:"value"`
}

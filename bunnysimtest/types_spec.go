package bunnysimtest

import "time"

// Key names an app or a route. An ID is unique within its account.
type Key struct {
	Account string `json:"account"`
	ID      string `json:"id"`
}

// Spec is what should run, in the same terms for every vendor.
type Spec struct {
	Key
	Name string `json:"name"`
	// Kind says which API owns the app.
	Kind string `json:"kind,omitzero"`
	// Stopped apps have no pods, and keep their volumes.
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
	// Proven says that the revision has been ready before.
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

// Triggers ask for pods whatever load the pods bear, and so can start the first one.
type Triggers struct {
	Queues    []QueueTarget `json:"queues,omitempty"`
	Schedules []Schedule    `json:"schedules,omitempty"`
	// Every is the time between two looks at them.
	Every time.Duration `json:"every,omitzero"`
}

// QueueTarget asks for a pod for each PerPod of a queue's length, while that is more than Above.
// The length is the one that Server.SetQueueLength has set, or else zero.
type QueueTarget struct {
	Name   string  `json:"name"`
	PerPod float64 `json:"perPod"`
	Above  float64 `json:"above,omitzero"`
}

// Schedule asks for Pods from each Start until the End that follows it.
type Schedule struct {
	// Start and End are cron expressions of five fields, in the IANA time zone Zone.
	Start string `json:"start"`
	End   string `json:"end"`
	Zone  string `json:"zone"`
	Pods  int    `json:"pods"`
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

// VolumeScope says which pods see the same data: "pod" (each its own), "shared" (all of
// the app's), "scratch" (each its own, which goes with it) or "account".
type VolumeScope string

// LogSink is a syslog server that is sent every line the containers write.
type LogSink struct {
	// Network is "tcp" or "udp".
	Network string       `json:"network"`
	Address string       `json:"address"`
	Format  SyslogFormat `json:"format"`
	// Token is the ID of a stored secret whose value goes with each message.
	Token string `json:"token,omitzero"`
}

// SyslogFormat is "rfc3164" or "rfc5424".
type SyslogFormat string

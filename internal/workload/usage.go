package workload

import "time"

// Usage is what a container or a pod was measured to use.
type Usage struct {
	// CPUs is the mean number of cores kept busy since the sample before.
	CPUs        float64 `json:"cpus"`
	MemoryBytes int64   `json:"memoryBytes"`
}

// Sample is a workload's use at one moment. The engine takes one every few
// seconds while the workload has pods or volume instances.
type Sample struct {
	Workload Key
	Time     time.Time
	// Span is the real time that the sample stands for.
	Span      time.Duration
	Pods      []PodUsage
	Volumes   []VolumeUsage
	Instances []InstanceUsage
}

// PodUsage is the sum over a running pod's containers.
type PodUsage struct {
	Pod    string
	Region string
	Usage
	// WrittenBytes is what they hold outside volumes, or nil if that is not measured.
	WrittenBytes *int64
}

// VolumeUsage is the sum over a volume's instances.
type VolumeUsage struct {
	Name             string
	UsedBytes        int64
	ProvisionedBytes int64
}

// InstanceUsage is one instance of a volume.
type InstanceUsage struct {
	VolumeInstance
	ProvisionedBytes int64
}

// Release is the end of a rollout in one region. Its time is wall-clock time.
type Release struct {
	Time   time.Time `json:"time"`
	Region string    `json:"region"`
	// RolledBack says that the rollout was given up.
	RolledBack bool `json:"rolledBack,omitzero"`
	// Images are those that the region runs from then on.
	Images []ReleaseImage `json:"images"`
}

// ReleaseImage is a container's image in a Release.
type ReleaseImage struct {
	Container  string `json:"container"`
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitzero"`
	Digest     string `json:"digest,omitzero"`
}

// Traffic is one HTTP request, or a stretch of one TCP or UDP flow, that the
// edge passed to a pod.
type Traffic struct {
	Workload Key
	Region   string
	Pod      string
	// HTTP is set for a request. Latency is then the time to its response's headers.
	HTTP    bool
	Latency time.Duration
	// BytesIn came from the visitor, and BytesOut went back.
	BytesIn  int64
	BytesOut int64
}

package workload

import (
	"errors"
	"time"
)

// Why the engine turns down a command.
var (
	ErrNoWorkload     = errors.New("no such workload")
	ErrNoPod          = errors.New("no such pod")
	ErrNoContainer    = errors.New("no such container")
	ErrPodStopping    = errors.New("the pod is already stopping")
	ErrNoVolume       = errors.New("no such volume instance")
	ErrVolumeAttached = errors.New("the volume instance is attached to a pod")
)

// Status is what has become of a spec. Its times are wall-clock times.
type Status struct {
	Phase Phase `json:"phase"`
	// Message says why the phase is not Active.
	Message   string           `json:"message,omitzero"`
	Revisions []RevisionStatus `json:"revisions,omitempty"`
	Regions   []RegionStatus   `json:"regions,omitempty"`
	Pods      []PodStatus      `json:"pods,omitempty"`
	Volumes   []VolumeInstance `json:"volumes,omitempty"`
}

// Phase sums up a workload, or one of its regions.
type Phase string

// The phases of a workload.
const (
	// Progressing lasts until the wanted pods of the current spec are ready and no others serve.
	Progressing Phase = "progressing"
	Active      Phase = "active"
	// Inactive workloads are stopped.
	Inactive Phase = "inactive"
	// Failing means that restarts were given up, or that a rollout missed its deadline.
	Failing Phase = "failing"
)

// RevisionStatus is one of the spec's revisions. A status lists them in the spec's order.
type RevisionStatus struct {
	Name string `json:"name"`
	// Phase is Inactive if the workload is stopped, or is exclusive and has moved on.
	Phase   Phase  `json:"phase"`
	Message string `json:"message,omitzero"`
	// Proven is set once all its pods have been ready, and Latest on the last such revision.
	Proven bool `json:"proven,omitzero"`
	Latest bool `json:"latest,omitzero"`
}

// RegionStatus is one revision in a region where it has or should have pods.
type RegionStatus struct {
	Revision string `json:"revision"`
	Region   string `json:"region"`
	Required bool   `json:"required"`
	Desired  int    `json:"desired"`
	Ready    int    `json:"ready"`
	Phase    Phase  `json:"phase"`
}

// PodStatus is one pod. A status lists the oldest first.
type PodStatus struct {
	ID       string   `json:"id"`
	Revision string   `json:"revision"`
	Region   string   `json:"region"`
	Phase    PodPhase `json:"phase"`
	// Outdated pods run another template than the spec's.
	Outdated bool `json:"outdated,omitzero"`
	// Message says why the pod is not ready.
	Message string    `json:"message,omitzero"`
	IP      string    `json:"ip,omitzero"`
	HostIP  string    `json:"hostIp,omitzero"`
	Created time.Time `json:"created"`
	// Seen is when the runtime last showed the pod running.
	Seen       time.Time         `json:"seen,omitzero"`
	Containers []ContainerStatus `json:"containers"`
	// WrittenBytes is as in PodUsage.
	WrittenBytes *int64 `json:"-"`
}

// PodPhase is where a pod is in its life.
type PodPhase string

// The phases of a pod.
const (
	PodUnscheduled PodPhase = "unscheduled"
	PodScheduled   PodPhase = "scheduled"
	PodReady       PodPhase = "ready"
	PodStopping    PodPhase = "stopping"
)

// ContainerStatus is one container of a pod.
type ContainerStatus struct {
	Name  string         `json:"name"`
	Phase ContainerPhase `json:"phase"`
	// Reason and Message say why the container is not ready, in a word and in full.
	Reason  Reason `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
	Image   Image  `json:"image"`
	// ImageID is what Image resolved to.
	ImageID string `json:"imageId,omitzero"`
	// RunID is the runtime's name for the latest run: 64 hex digits.
	RunID string `json:"runId,omitzero"`
	// Run is the latest run's number, as in a LogLine. Running says that it has not ended.
	Run      int  `json:"run,omitzero"`
	Running  bool `json:"running,omitzero"`
	Restarts int  `json:"restarts"`
	// ExitCode is that of the last run that ended.
	ExitCode *int `json:"exitCode,omitzero"`
	// ExitReason says why it ended, or could not start.
	ExitReason Reason `json:"exitReason,omitzero"`
	Usage      Usage  `json:"usage"`
	Limits     Limits `json:"limits,omitzero"`
	// Probes holds the recent results of each probe, oldest first.
	Probes map[ProbeRole][]ProbeResult `json:"probes,omitempty"`
}

// ContainerPhase is how far a container has come.
type ContainerPhase string

// The phases of a container.
const (
	ContainerWaiting ContainerPhase = "waiting"
	// ContainerStarted has passed its startup probe, and not its readiness probe.
	ContainerStarted ContainerPhase = "started"
	ContainerReady   ContainerPhase = "ready"
	// ContainerFinished has ended and, by its role, is not run again.
	ContainerFinished ContainerPhase = "finished"
)

// VolumeInstance is the data of one volume, for one pod at a time or for all.
type VolumeInstance struct {
	// ID is a UUID.
	ID     string `json:"id"`
	Volume string `json:"volume"`
	// Region is empty for a shared volume.
	Region string `json:"region,omitzero"`
	// Pods hold the instance now. Without any it is detached.
	Pods []string `json:"pods,omitempty"`
	// UsedBytes is the latest measurement.
	UsedBytes int64 `json:"usedBytes"`
}

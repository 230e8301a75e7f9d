package bunnysimtest

import "time"

// Summary is an app in a list.
type Summary struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Kind says which API owns the app, such as "magic-containers".
	Kind  string `json:"kind"`
	Phase Phase  `json:"phase"`
	// Message says why the phase is not Active.
	Message string `json:"message,omitzero"`
	// Ready and Desired count pods, and Restarts those of their containers.
	Ready    int      `json:"ready"`
	Desired  int      `json:"desired"`
	Restarts int      `json:"restarts"`
	Regions  []string `json:"regions,omitempty"`
	// URLs has one for each HTTP endpoint, and Ports one for each other.
	URLs  []string `json:"urls,omitempty"`
	Ports []Port   `json:"ports,omitempty"`
	// StableURL is made from the app's name, and so is the same after the app is deleted and created again.
	// It is empty if the app has no public HTTP endpoint, or something else has that name.
	StableURL string `json:"stableUrl,omitzero"`
	// Errors and Warnings count the app's findings.
	Errors   int `json:"errors,omitzero"`
	Warnings int `json:"warnings,omitzero"`
}

// Port is where a TCP or UDP endpoint really listens.
type Port struct {
	Name    string `json:"name,omitzero"`
	Address string `json:"address"`
	// Networks holds "tcp", "udp" or both.
	Networks []string `json:"networks"`
	// ContainerPort is where it leads.
	ContainerPort int `json:"containerPort"`
}

// App is an app in full.
type App struct {
	Summary
	// Spec is what should run, and Status what has become of it.
	Spec   Spec    `json:"spec"`
	Status Status  `json:"status"`
	Routes []Route `json:"routes,omitempty"`
	// Findings say how the app will misbehave in production, the errors first.
	Findings []Finding `json:"findings,omitempty"`
}

// Finding says that an app will misbehave in production.
type Finding struct {
	// Code is stable, such as "sibling-hostname". docs/reference/findings.md lists them.
	Code string `json:"code"`
	// Severity is "error" if it will break the app, and "warning" if it is a risk.
	Severity string `json:"severity"`
	// Container is empty if the finding is about the whole app.
	Container string `json:"container,omitzero"`
	// Message says what was seen, and Fix what to do.
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Phase sums up an app, or one of its regions.
type Phase string

// The phases of an app.
const (
	// Progressing lasts until the wanted pods of the current spec are ready, and no others serve.
	Progressing Phase = "progressing"
	Active      Phase = "active"
	// Inactive apps are undeployed.
	Inactive Phase = "inactive"
	// Failing means that restarts were given up, or that a rollout missed its deadline.
	Failing Phase = "failing"
	// Gone can only be waited for: the app is deleted, and so are its pods and volumes.
	Gone Phase = "gone"
)

// Status is what has become of a Spec.
type Status struct {
	Phase Phase `json:"phase"`
	// Message says why the phase is not Active.
	Message   string           `json:"message,omitzero"`
	Revisions []RevisionStatus `json:"revisions,omitempty"`
	Regions   []RegionStatus   `json:"regions,omitempty"`
	// Pods has the oldest first.
	Pods    []Pod            `json:"pods,omitempty"`
	Volumes []VolumeInstance `json:"volumes,omitempty"`
}

// RevisionStatus is what has become of one Revision.
type RevisionStatus struct {
	Name    string `json:"name"`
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
	// Desired and Ready count pods.
	Desired int   `json:"desired"`
	Ready   int   `json:"ready"`
	Phase   Phase `json:"phase"`
}

// Pod is a set of containers that share a network and a life cycle.
type Pod struct {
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
}

// PodPhase is "unscheduled", "scheduled", "ready" or "stopping".
type PodPhase string

// ContainerStatus is one container of a Pod.
type ContainerStatus struct {
	Name  string         `json:"name"`
	Phase ContainerPhase `json:"phase"`
	// Reason and Message say why the container is not ready, in a word and in full.
	Reason  Reason `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
	Image   Image  `json:"image"`
	// ImageID is what Image resolved to.
	ImageID string `json:"imageId,omitzero"`
	// RunID is the runtime's name for the latest run, such as Docker's ID of the container.
	RunID string `json:"runId,omitzero"`
	// Run is the latest run's number, as in a LogLine. Running says that it has not ended.
	Run      int  `json:"run,omitzero"`
	Running  bool `json:"running,omitzero"`
	Restarts int  `json:"restarts"`
	// ExitCode is that of the last run that ended.
	ExitCode *int   `json:"exitCode,omitzero"`
	Usage    Usage  `json:"usage"`
	Limits   Limits `json:"limits,omitzero"`
	// Probes holds the recent results of each probe, oldest first.
	Probes map[ProbeRole][]ProbeResult `json:"probes,omitempty"`
}

// ContainerPhase is "waiting", "started" (past its startup probe), "ready" or "finished".
type ContainerPhase string

// Usage is what a container was measured to use.
type Usage struct {
	// CPUs is the mean number of cores kept busy since the sample before.
	CPUs        float64 `json:"cpus"`
	MemoryBytes int64   `json:"memoryBytes"`
}

// ProbeRole says what a probe decides.
type ProbeRole string

// The roles of a probe.
const (
	Startup   ProbeRole = "startup"
	Readiness ProbeRole = "readiness"
	Liveness  ProbeRole = "liveness"
)

// ProbeResult is the outcome of one check.
type ProbeResult struct {
	Role   ProbeRole `json:"role"`
	Time   time.Time `json:"time"`
	Passed bool      `json:"passed"`
	// Cause says what was asked and what went wrong. It is empty on a pass.
	Cause string `json:"cause,omitzero"`
	// Count is the number of like results in a row, and Threshold the number
	// of them that changes the probe's verdict.
	Count     int `json:"count"`
	Threshold int `json:"threshold"`
}

// VolumeInstance is the data of one volume, for one pod at a time or for all.
type VolumeInstance struct {
	ID string `json:"id"`
	// Volume is the ID of one of the spec's volumes.
	Volume string `json:"volume"`
	// Region is empty for a shared volume.
	Region string `json:"region,omitzero"`
	// Pods hold the instance now. Without any it is detached.
	Pods      []string `json:"pods,omitempty"`
	UsedBytes int64    `json:"usedBytes"`
}

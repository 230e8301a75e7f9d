package workload

import "time"

// Event is something that happened to a workload, told for its user.
type Event struct {
	Workload Key `json:"workload"`
	// Name is the workload's name at the time.
	Name      string    `json:"name"`
	Time      time.Time `json:"time"`
	Warning   bool      `json:"warning,omitzero"`
	Reason    Reason    `json:"reason"`
	Message   string    `json:"message"`
	Region    string    `json:"region,omitzero"`
	Pod       string    `json:"pod,omitzero"`
	Container string    `json:"container,omitzero"`
	// Topic is equal in events that repeat one another although their messages
	// differ, as in a count. When it is empty the message is the topic.
	Topic string `json:"-"`
}

// Reason is the kind of an event, or of a container's wait.
type Reason string

// The reasons that the engine gives.
const (
	ReasonScheduled     Reason = "Scheduled"
	ReasonUnschedulable Reason = "Unschedulable"
	ReasonRuntimeAway   Reason = "RuntimeUnreachable"
	ReasonAdopted       Reason = "Adopted"
	ReasonPodLost       Reason = "PodLost"
	ReasonPulling       Reason = "Pulling"
	ReasonPulled        Reason = "Pulled"
	ReasonLocalImage    Reason = "LocalImage"
	ReasonImageWarning  Reason = "ImageWarning"
	ReasonPullFailed    Reason = "ImagePullBackOff"
	ReasonCreating      Reason = "ContainerCreating"
	ReasonWaiting       Reason = "WaitingForContainer"
	ReasonFinished      Reason = "Completed"
	ReasonStarted       Reason = "Started"
	ReasonStartFailed   Reason = "StartError"
	ReasonStarting      Reason = "Starting"
	ReasonProbeFailed   Reason = "ProbeFailed"
	ReasonReady         Reason = "Ready"
	ReasonNotReady      Reason = "NotReady"
	ReasonUnhealthy     Reason = "Unhealthy"
	ReasonExited        Reason = "Exited"
	ReasonOutOfMemory   Reason = "OOMKilled"
	ReasonBackOff       Reason = "CrashLoopBackOff"
	ReasonRestarted     Reason = "Restarted"
	ReasonGaveUp        Reason = "RestartLimitReached"
	ReasonStopping      Reason = "Stopping"
	ReasonSlowStop      Reason = "SlowStop"
	ReasonKilled        Reason = "Killed"
	ReasonEvicted       Reason = "Evicted"
	ReasonStopped       Reason = "Stopped"
	ReasonUpdated       Reason = "UpdatedInPlace"
	ReasonRolledOut     Reason = "RolledOut"
	ReasonRolloutFailed Reason = "RolloutTimedOut"
	ReasonRolloutRetry  Reason = "RolloutRetried"
	ReasonScaled        Reason = "Scaled"
	ReasonVolume        Reason = "Volume"
	// ReasonRequestsDropped tells of a pod that failed requests while other programs took its place.
	ReasonRequestsDropped Reason = "RequestsDropped"
	// ReasonConfig is an API's remark on a request that it accepted.
	ReasonConfig Reason = "Config"
)

// LogLine is one line that a container wrote, without its line end.
type LogLine struct {
	Workload  Key       `json:"workload"`
	Time      time.Time `json:"time"`
	Region    string    `json:"region"`
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	// Run counts the container's starts in this pod, from 1.
	Run    int    `json:"run"`
	Stderr bool   `json:"stderr,omitzero"`
	Text   string `json:"text"`
	// Replayed lines were written before their container was adopted. An earlier process may have had them.
	Replayed bool `json:"-"`
}

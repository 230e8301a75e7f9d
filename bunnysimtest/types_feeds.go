package bunnysimtest

import "time"

// Filter selects events or log lines. The zero Filter selects all of the account's.
type Filter struct {
	App, Region, Pod, Container string
	// Previous keeps only the log lines of each container's last run that ended.
	Previous bool
	// After is the Seq of the last item that the reader has.
	After uint64
	// Last keeps only the newest so many stored items. Zero keeps all, and a negative number none.
	Last int
}

// Event is something that happened to an app, with its repeats folded in.
type Event struct {
	// Workload is the app, and Name its name at the time.
	Workload Key    `json:"workload"`
	Name     string `json:"name"`
	// Time and Message are those of the latest repeat.
	Time      time.Time `json:"time"`
	Warning   bool      `json:"warning,omitzero"`
	Reason    Reason    `json:"reason"`
	Message   string    `json:"message"`
	Region    string    `json:"region,omitzero"`
	Pod       string    `json:"pod,omitzero"`
	Container string    `json:"container,omitzero"`
	// ID orders events by their first time, and Seq by their latest repeat.
	Seq uint64 `json:"seq"`
	ID  uint64 `json:"id"`
	// Count is how often it happened since First.
	Count int       `json:"count"`
	First time.Time `json:"first"`
	// Finding is what a ReasonFinding or ReasonFindingResolved is about.
	Finding Finding `json:"finding,omitzero"`

	// Deprecated: Event repeats fields that are above.
	Event eventFields `json:"-"`
	// Deprecated: Topic is always empty.
	Topic string `json:"-"`
}

// Reason is the kind of an Event, such as "Ready". docs/reference/observability.md lists them.
type Reason string

// The reasons that tests most often wait for.
const (
	ReasonScheduled       Reason = "Scheduled"
	ReasonStarted         Reason = "Started"
	ReasonReady           Reason = "Ready"
	ReasonNotReady        Reason = "NotReady"
	ReasonProbeFailed     Reason = "ProbeFailed"
	ReasonPullFailed      Reason = "ImagePullBackOff"
	ReasonExited          Reason = "Exited"
	ReasonBackOff         Reason = "CrashLoopBackOff"
	ReasonRestarted       Reason = "Restarted"
	ReasonGaveUp          Reason = "RestartLimitReached"
	ReasonRolledOut       Reason = "RolledOut"
	ReasonRolloutFailed   Reason = "RolloutTimedOut"
	ReasonScaled          Reason = "Scaled"
	ReasonFinding         Reason = "Finding"
	ReasonFindingResolved Reason = "FindingResolved"
)

// LogLine is one line that a container wrote, without its line end.
type LogLine struct {
	// Workload is the app.
	Workload  Key       `json:"workload"`
	Time      time.Time `json:"time"`
	Region    string    `json:"region"`
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	// Run counts the container's starts in this pod, from 1.
	Run    int    `json:"run"`
	Stderr bool   `json:"stderr,omitzero"`
	Text   string `json:"text"`
	// Seq orders all lines.
	Seq uint64 `json:"seq"`

	// Deprecated: LogLine repeats fields that are above.
	LogLine lineFields `json:"-"`
	// Deprecated: Replayed is always false.
	Replayed bool `json:"-"`
}

// Moment is a sample of an app's use, with the visits since the one before.
type Moment struct {
	Time time.Time `json:"time"`
	// Span is the real time that the sample stands for.
	Span time.Duration `json:"span"`
	// CPUs and MemoryBytes are sums over Pods.
	CPUs        float64 `json:"cpus"`
	MemoryBytes int64   `json:"memoryBytes"`
	Pods        int     `json:"pods"`
	// Latency is the mean time that Requests waited for their answers' headers.
	Requests int64         `json:"requests"`
	Latency  time.Duration `json:"latency"`
}

package workload

// Run names one start of a container.
type Run struct {
	Workload      Key
	Revision, Pod string
	// Container is its index in the template, and Number counts its starts in this pod, from 1.
	Container, Number int
}

// Supervision is what a platform gives to a run whose process reports to it.
// Such a process does one job and exits, so an exit that it announced, or one
// with the code 0 after it has stayed up, is followed by no back-off.
type Supervision struct {
	// Env is set after the container's own variables.
	Env []EnvVar
	// Awaits, unless empty, keeps the run from being ready until a Report says so. It names what is waited for.
	Awaits string
}

// Report is what a platform has heard from a supervised run. Reports of one run add up.
type Report struct {
	// Run is the run's Number.
	Run int `json:"run"`
	// Awaits replaces that of the Supervision.
	Awaits string `json:"awaits,omitzero"`
	// Ready also says that the platform will tell the process when its pod stops.
	// It then has one grace period to exit before it gets SIGTERM.
	Ready bool `json:"ready,omitzero"`
	// Ending makes the run's exit no failure.
	Ending bool `json:"ending,omitzero"`
	// Kill ends the run at once. It goes on from "it was stopped, as its".
	Kill string `json:"kill,omitzero"`
}

package plan

import (
	"cmp"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// AddReport takes in a report. It may be of a run whose start is yet to be noted.
func (c *Container) AddReport(next workload.Report) {
	switch last := c.Report; {
	case next.Run > last.Run:
		c.Report = next
	case next.Run == last.Run:
		c.Report = workload.Report{
			Run: last.Run, Awaits: cmp.Or(next.Awaits, last.Awaits),
			Ready: last.Ready || next.Ready, Ending: last.Ending || next.Ending, Kill: cmp.Or(last.Kill, next.Kill),
		}
	}
}

// Reported returns what has been reported of the latest run.
func (c *Container) Reported() workload.Report {
	if c.Report.Run != c.Runs {
		return workload.Report{}
	}
	return c.Report
}

// Supervise notes how the latest run is supervised. With nil it is not.
func (c *Container) Supervise(s *workload.Supervision) {
	if c.Supervised, c.Awaits = s != nil, ""; s != nil {
		c.Awaits = s.Awaits
	}
}

// awaited names the report that the run is not ready without, or is empty.
func (c *Container) awaited() string {
	if c.Awaits == "" || c.Reported().Ready {
		return ""
	}
	return cmp.Or(c.Reported().Awaits, c.Awaits)
}

// EndedItsJob reports whether the exit that was just noted, at this wall time, is a supervised run's normal end.
func (c *Container) EndedItsJob(wall time.Time) bool {
	succeeded := c.ExitCode != nil && *c.ExitCode == 0 && c.Unhealthy == "" && wall.Sub(c.StartedWall) >= uptimeAfterExit
	return c.Supervised && (c.Reported().Ending || succeeded)
}

// RestartAtOnce notes an exit that is no failure, and forgets those before it.
func (c *Container) RestartAtOnce(why Cause) {
	c.Crashed, c.LastExit, c.Failures, c.retryAt = true, why, 0, time.Time{}
}

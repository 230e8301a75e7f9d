package plan

import (
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// unprobedStart is the real time that a container without probes is assumed to need at most for its start.
const unprobedStart = 30 * time.Second

// Pod is a place for one set of containers. It keeps its ID, version and
// volumes when its sandbox dies or bunnysim restarts, and is built again.
type Pod struct {
	// These are decisions. Only Stop, and in development Version, change after the pod is added.
	ID       string    `json:"id"`
	Revision string    `json:"revision"`
	Region   string    `json:"region"`
	Version  versionID `json:"version"`
	// Created is wall time.
	Created time.Time `json:"created"`
	// Volumes maps the ID of each mounted volume to that of its instance.
	Volumes map[string]string `json:"volumes,omitempty"`
	// Containers are in the template's order.
	Containers []*Container `json:"containers"`
	Stop       *Stop        `json:"stop,omitzero"`

	// These are observations, which the pod's runner writes.
	Scheduled bool `json:"-"`
	// IP is set while the sandbox is known to run, and Seen is the wall time at which it was last seen to.
	IP     string    `json:"-"`
	HostIP string    `json:"-"`
	Seen   time.Time `json:"-"`
	// Blocked is what keeps the runner from its work. Until there is a runner, the worker writes it.
	Blocked Cause `json:"-"`
	// StopWait says what a long stop waits for.
	StopWait string `json:"-"`

	version  *version
	mayExist bool
	// lastStable is when the pod was last stable, or else was added.
	lastStable time.Time
	// overdueSince is when it was last found past the deadline of a rollout.
	overdueSince time.Time
}

// Stop is the decision to end a pod.
type Stop struct {
	Why string `json:"why"`
	// Abandoned pods never got to serve, so their successors need not wait out their grace period.
	Abandoned bool `json:"abandoned,omitzero"`
	// Kill skips draining and the grace period.
	Kill bool `json:"kill,omitzero"`
}

// Cause says why something is not ready. The zero Cause is none.
type Cause struct {
	Reason  workload.Reason `json:"reason"`
	Message string          `json:"message"`
}

// Template is what the pod runs.
func (p *Pod) Template() workload.PodTemplate { return p.version.Template }

// Hash is that of the pod's template.
func (p *Pod) Hash() string { return p.version.Hash }

// MayExist reports whether the runtime may have had the pod before its runner
// began: an earlier process made it, or it comes from the warm pool.
func (p *Pod) MayExist() bool { return p.mayExist }

// PinnedImage returns the ID of the image that all pods of this version run in a container, if one is chosen.
func (p *Pod) PinnedImage(container string) string { return p.version.Images[container] }

// PinImage chooses that image.
func (p *Pod) PinImage(container, id string) { p.version.Images[container] = id }

// Observe applies a change of the pod's observations. A rollout's deadline
// counts from the last change that found the pod stable.
func (p *Pod) Observe(now time.Time, change func(*Pod)) {
	if p.stable() {
		p.lastStable = now
	}
	change(p)
}

// Running reports whether any container was running when last seen.
func (p *Pod) Running() bool {
	return slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.Running })
}

// Due lists the containers to start now, by index, and says when the next back-off ends.
func (p *Pod) Due(now time.Time) (due []int, wake time.Time) {
	for i, c := range p.Containers {
		switch {
		case c.Running || c.Finished || c.GaveUp(p.version.Template.Restart):
		case p.unmetDependency(i) != Cause{}:
		case now.Before(c.retryAt):
			wake = Sooner(wake, c.retryAt)
		default:
			due = append(due, i)
		}
	}
	return due, wake
}

// MayBeStarting reports whether container i runs, and at this wall time has
// neither passed a probe that vouches for its start nor used up its allowance.
func (p *Pod) MayBeStarting(i int, wall time.Time) bool {
	c, probes := p.Containers[i], p.version.Template.Containers[i].Probes
	vouchedFor := c.Ready && (probes.Startup != nil || probes.Readiness != nil)
	return c.Running && !vouchedFor && wall.Sub(c.StartedWall) < p.startAllowance(i)
}

// startAllowance is the longest time that any probe of container i gives it to start.
func (p *Pod) startAllowance(i int) time.Duration {
	probes := p.version.Template.Containers[i].Probes
	if probes == (workload.Probes{}) {
		return unprobedStart
	}
	return max(probes.Startup.Allowance(), probes.Readiness.Allowance(), probes.Liveness.Allowance())
}

// ready reports whether the pod may be sent visitors.
func (p *Pod) ready() bool {
	return p.Stop == nil && p.IP != "" &&
		!slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.neededToServe() && !c.ready() })
}

// stable reports whether the pod is ready and can be relied on to stay so: a
// rollout and the Active phase wait for this. A container with no probe is
// ready from its first instant, even if it is about to crash.
func (p *Pod) stable() bool {
	return p.ready() && p.Blocked == Cause{} &&
		!slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.neededToServe() && !c.StayedUp })
}

// Unready reports whether the pod cannot serve although it is not stopping and none of its containers is ending.
func (p *Pod) Unready() bool {
	return !p.ready() && p.Stop == nil &&
		!slices.ContainsFunc(p.Containers, func(c *Container) bool { return !c.Running || c.Unhealthy != "" || c.RestartAsked })
}

// fitness orders pods by how much would be lost with them.
func (p *Pod) fitness() int {
	switch {
	case p.stable():
		return 2
	case p.ready():
		return 1
	}
	return 0
}

// awaitsAdoption reports whether an earlier process left the pod running, and this one has yet to look at it.
func (p *Pod) awaitsAdoption() bool { return p.IP == "" && p.Running() }

package plan

import (
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Status describes the world. The result shares no memory that will change.
func (w *World) Status(spec workload.Spec) workload.Status {
	var s workload.Status
	gs, latest := w.groups(), w.latest(spec)
	s.Phase, s.Message = w.Phase(spec)
	for _, rev := range spec.Revisions {
		t := w.Tracks[rev.Name]
		revision := workload.RevisionStatus{Name: rev.Name, Proven: t.Proven, Latest: t.Proven && rev.Name == latest}
		revision.Phase, revision.Message = w.revisionPhase(spec, gs, rev.Name)
		s.Revisions = append(s.Revisions, revision)
		for _, name := range slices.Sorted(maps.Keys(t.Regions)) {
			g := gs.get(rev.Name, name, t.Wanted)
			ready, _ := partition(slices.Concat(g.current, g.old), func(p *Pod) bool { return p.phase() == workload.PodReady })
			phase, _ := w.groupPhase(t, g)
			s.Regions = append(s.Regions, workload.RegionStatus{
				Revision: rev.Name,
				Region:   name,
				Required: slices.Contains(rev.Placement.Required, name),
				Desired:  g.desired,
				Ready:    len(ready),
				Phase:    phase,
			})
		}
	}
	for _, p := range w.Pods {
		s.Pods = append(s.Pods, w.podStatus(p))
	}
	for _, v := range w.Volumes {
		if !v.Deleting && declares(spec, v.Volume) {
			s.Volumes = append(s.Volumes, v.status())
		}
	}
	return s
}

// Phase is that of the revision that is worst off.
func (w *World) Phase(spec workload.Spec) (workload.Phase, string) {
	gs, worst := w.groups(), worstPhase{workload.Inactive, "it is not deployed"}
	for _, rev := range spec.Revisions {
		worst.consider(w.revisionPhase(spec, gs, rev.Name))
	}
	return worst.phase, worst.why
}

func (w *World) revisionPhase(spec workload.Spec, gs groups, revision string) (workload.Phase, string) {
	if w.inactive(spec, revision) {
		return workload.Inactive, ""
	}
	t, worst := w.Tracks[revision], worstPhase{phase: workload.Active}
	for _, name := range slices.Sorted(maps.Keys(t.Regions)) {
		worst.consider(w.groupPhase(t, gs.get(revision, name, t.Wanted)))
	}
	return worst.phase, worst.why
}

// worstPhase is the first of the worst phases that it has considered.
type worstPhase struct {
	phase workload.Phase
	why   string
}

func (v *worstPhase) consider(phase workload.Phase, why string) {
	order := []workload.Phase{workload.Inactive, workload.Active, workload.Progressing, workload.Failing}
	if slices.Index(order, phase) > slices.Index(order, v.phase) {
		*v = worstPhase{phase, why}
	}
}

func (w *World) groupPhase(t *track, g group) (workload.Phase, string) {
	if g.done() {
		return workload.Active, ""
	}
	if t.TimedOut != "" {
		return workload.Failing, "the rollout timed out: " + t.TimedOut
	}
	policy := w.Versions[t.Wanted].Template.Restart
	for _, p := range g.current {
		if slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.GaveUp(policy) }) {
			return workload.Failing, p.Explain()
		}
	}
	for _, p := range g.current {
		if !p.stable() {
			return workload.Progressing, p.Explain()
		}
	}
	why := "waiting for old pods in " + g.region + " to stop"
	if i := slices.IndexFunc(g.all, func(p *Pod) bool { return p.StopWait != "" }); i >= 0 {
		why += ": " + g.all[i].StopWait
	}
	return workload.Progressing, why
}

func (w *World) podStatus(p *Pod) workload.PodStatus {
	t, v := w.Tracks[p.Revision], p.version
	s := workload.PodStatus{
		ID:       p.ID,
		Revision: p.Revision,
		Region:   p.Region,
		Phase:    p.phase(),
		Outdated: t == nil || t.Wanted != p.Version,
		IP:       p.IP,
		HostIP:   p.HostIP,
		Created:  p.Created,
		Seen:     p.Seen,

		WrittenBytes: p.written(),
	}
	if s.Phase != workload.PodReady {
		s.Message = p.Explain()
	}
	for i, c := range p.Containers {
		declared, why := v.Template.Containers[i], p.explainContainer(i)
		results := map[workload.ProbeRole][]workload.ProbeResult{}
		for role, kept := range c.results {
			results[role] = slices.Clone(kept)
		}
		s.Containers = append(s.Containers, workload.ContainerStatus{
			Name:       c.Name,
			Phase:      c.phase(),
			Reason:     why.Reason,
			Message:    why.Message,
			Image:      declared.Image,
			ImageID:    v.Images[c.Name],
			RunID:      c.RunID,
			Run:        c.Runs,
			Running:    c.Running,
			Restarts:   c.Restarts,
			ExitCode:   c.ExitCode,
			ExitReason: c.LastExit.Reason,
			Usage:      c.usage,
			Limits:     declared.Limits,
			Probes:     results,
		})
	}
	return s
}

func (v *VolumeInstance) status() workload.VolumeInstance {
	return workload.VolumeInstance{ID: v.ID, Volume: v.Volume, Region: v.Region, Pods: slices.Clone(v.holders), UsedBytes: v.UsedBytes}
}

func (p *Pod) phase() workload.PodPhase {
	switch {
	case p.Stop != nil:
		return workload.PodStopping
	case !p.Scheduled:
		return workload.PodUnscheduled
	case p.ready() && p.Blocked == Cause{}:
		return workload.PodReady
	}
	return workload.PodScheduled
}

func (c *Container) phase() workload.ContainerPhase {
	switch {
	case c.Finished:
		return workload.ContainerFinished
	case c.ready():
		return workload.ContainerReady
	case c.Running && c.Started:
		return workload.ContainerStarted
	}
	return workload.ContainerWaiting
}

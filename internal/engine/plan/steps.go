package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// step is one decision of a plan. Applying it changes only the world; the
// worker then makes the runtime follow. It returns an event if it is worth one.
type step interface {
	apply(spec workload.Spec, w *World, in Inputs) workload.Event
}

type addPod struct {
	revision, region string
	version          versionID
}

func (s addPod) apply(spec workload.Spec, w *World, in Inputs) workload.Event {
	id, prebuilt := in.NewPodID()
	p := &Pod{
		ID:         id,
		mayExist:   prebuilt,
		version:    w.Versions[s.version],
		Revision:   s.revision,
		Region:     s.region,
		Version:    s.version,
		Created:    in.Wall.UTC(),
		Volumes:    map[string]string{},
		lastStable: in.Now,
	}
	template := w.Versions[s.version].Template
	for _, c := range template.Containers {
		p.Containers = append(p.Containers, &Container{Name: c.Name, Role: c.Role})
	}
	for _, volume := range mountedVolumes(template) {
		v := w.instanceFor(spec, volume, s.region)
		p.Volumes[volume], v.holders = v.ID, append(v.holders, id)
	}
	w.Pods = append(w.Pods, p)
	return workload.Event{} // its runner tells whether there is room for it
}

type stopPod struct {
	pod *Pod
	how Stop
}

func (s stopPod) apply(_ workload.Spec, w *World, _ Inputs) workload.Event {
	return w.stopPod(s.pod, s.how)
}

func (w *World) stopPod(p *Pod, how Stop) workload.Event {
	p.Stop = &how
	// Who gets which data must not depend on how long each pod takes to stop, so its instances move to the front now.
	front := 0
	for i, v := range w.Volumes {
		if slices.Contains(v.holders, p.ID) {
			copy(w.Volumes[front+1:i+1], w.Volumes[front:i])
			w.Volumes[front] = v
			front++
		}
	}
	return workload.Event{Reason: workload.ReasonStopping, Message: "stopping, as " + how.Why, Region: p.Region, Pod: p.ID}
}

// killPod ends the grace period of a stopping pod.
type killPod struct{ pod *Pod }

func (s killPod) apply(workload.Spec, *World, Inputs) workload.Event {
	s.pod.Stop.Kill = true
	return workload.Event{Reason: workload.ReasonStopping, Message: "killing it, as another pod needs its place", Region: s.pod.Region, Pod: s.pod.ID}
}

// resize sets the number of pods in a region, which it opens if need be.
type resize struct {
	track  *track
	region string
	to     int
	why    string
}

func (s resize) apply(_ workload.Spec, _ *World, in Inputs) workload.Event {
	next, from := &region{Desired: s.to, load: load{since: in.Now}, demand: newDemand(s.to, in.Now)}, 0
	if r := s.track.Regions[s.region]; r != nil {
		from, next.demand, next.Forced, next.Released = r.Desired, r.demand, r.Forced, r.Released
	}
	s.track.Regions[s.region] = next
	return scaled(s.region, from, s.to, s.why)
}

type closeRegion struct {
	track  *track
	region string
	why    string
}

func (s closeRegion) apply(workload.Spec, *World, Inputs) workload.Event {
	from := s.track.Regions[s.region].Desired
	delete(s.track.Regions, s.region)
	return scaled(s.region, from, 0, s.why)
}

// scaled makes no event without a why: the user asked for that change.
func scaled(region string, from, to int, why string) workload.Event {
	if why == "" {
		return workload.Event{}
	}
	return workload.Event{Reason: workload.ReasonScaled, Region: region, Message: fmt.Sprintf("from %d to %d pods, as %s", from, to, why)}
}

type completeRollout struct{ track *track }

func (s completeRollout) apply(workload.Spec, *World, Inputs) workload.Event {
	s.track.Good, s.track.Proven, s.track.TimedOut = s.track.Wanted, true, ""
	s.track.stopForcing()
	return workload.Event{Reason: workload.ReasonRolledOut, Message: "all pods are ready on the current configuration", Topic: fmt.Sprint(s.track.Wanted)}
}

type markOverdue struct{ pod *Pod }

func (s markOverdue) apply(_ workload.Spec, _ *World, in Inputs) workload.Event {
	s.pod.overdueSince = in.Now
	return workload.Event{}
}

type abortRollout struct {
	track *track
	why   string
}

func (s abortRollout) apply(_ workload.Spec, w *World, in Inputs) workload.Event {
	for _, name := range slices.Sorted(maps.Keys(s.track.Regions)) {
		w.release(s.track, name, true, in.Wall)
	}
	s.track.TimedOut, s.track.Restoring, s.track.restoringSince = s.why, true, in.Now
	s.track.stopForcing()
	return workload.Event{Warning: true, Reason: workload.ReasonRolloutFailed, Message: "restoring the last good configuration, as " + s.why}
}

// forceRollout has a region replace its old pods without waiting for the new ones.
type forceRollout struct {
	track       *track
	region, why string
}

func (s forceRollout) apply(workload.Spec, *World, Inputs) workload.Event {
	s.track.TimedOut, s.track.Regions[s.region].Forced = s.why, true
	return workload.Event{Warning: true, Reason: workload.ReasonRolloutFailed, Region: s.region, Message: "replacing the old pods anyway, although " + s.why}
}

type retryRollout struct{ track *track }

func (s retryRollout) apply(workload.Spec, *World, Inputs) workload.Event {
	s.track.Restoring = false
	return workload.Event{Reason: workload.ReasonRolloutRetry, Message: "trying the latest configuration again"}
}

// keepVolume puts an account-wide volume on record, so that it stays while this workload does.
type keepVolume struct{ volume string }

func (s keepVolume) apply(spec workload.Spec, w *World, _ Inputs) workload.Event {
	w.instanceFor(spec, s.volume, "")
	return workload.Event{}
}

type deleteVolume struct{ instance *VolumeInstance }

func (s deleteVolume) apply(workload.Spec, *World, Inputs) workload.Event {
	return s.instance.delete()
}

package plan

import (
	"reflect"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// inPlace moves pods to the wanted template without replacing them, where that is allowed and possible.
func (p *planner) inPlace(rev workload.Revision, t *track) {
	if !p.in.Developing || t.Restoring {
		return
	}
	wanted := p.world.Versions[t.Wanted]
	for _, pod := range p.world.Pods {
		// A version with the same hash is a restart, which asks for new pods.
		if pod.Revision == rev.Name && pod.Stop == nil && pod.Hash() != wanted.Hash && sameShape(pod.Template(), wanted.Template) {
			p.do(updatePod{pod, t.Wanted})
		}
	}
}

// sameShape reports whether two templates agree in all that a Pod takes from its template when it is added.
func sameShape(a, b workload.PodTemplate) bool {
	return slices.EqualFunc(a.Containers, b.Containers, func(a, b workload.Container) bool {
		return a.Name == b.Name && a.Role == b.Role && slices.Equal(a.Mounts, b.Mounts)
	})
}

// updatePod gives a pod another version, and has the containers that differ in it restarted.
type updatePod struct {
	pod     *Pod
	version versionID
}

func (s updatePod) apply(_ workload.Spec, w *World, in Inputs) workload.Event {
	old, next := s.pod.version, w.Versions[s.version]
	for i, c := range s.pod.Containers {
		if !reflect.DeepEqual(old.Template.Containers[i], next.Template.Containers[i]) {
			c.RestartAsked = true
		} else if pin := old.Images[c.Name]; pin != "" && next.Images[c.Name] == "" {
			next.Images[c.Name] = pin
		}
	}
	s.pod.Version, s.pod.version, s.pod.lastStable = s.version, next, in.Now
	return workload.Event{Reason: workload.ReasonUpdated, Message: "taking the new configuration in place", Region: s.pod.Region, Pod: s.pod.ID}
}

// RestartContainer has the container of this name restarted in each pod that is not stopping.
func RestartContainer(name string) Command {
	return func(w *World) ([]workload.Event, error) {
		err := workload.ErrNoContainer
		for _, p := range w.Pods {
			for _, c := range p.Containers {
				if c.Name == name && p.Stop == nil {
					c.RestartAsked, err = true, nil
				}
			}
		}
		return nil, err
	}
}

// RestartAsked reports whether any container waits for its runner to restart it.
func (p *Pod) RestartAsked() bool {
	return slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.RestartAsked })
}

// BeginRestart takes up RestartAsked. The container is due at once, and its failures are forgotten.
func (c *Container) BeginRestart() {
	c.Rewind()
	c.RestartAsked, c.Crashed, c.Failures, c.retryAt, c.Waiting = false, false, 0, time.Time{}, Cause{}
}

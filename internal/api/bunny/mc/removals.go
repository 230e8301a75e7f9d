package mc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// ReasonRemoved is that of the event that names what an update took out of an app.
const ReasonRemoved workload.Reason = "Removed"

// removalEvents names all that before has and the app has not. An update replaces
// whole lists, so a client that sends too little removes things without meaning to.
func (a *app) removalEvents(before *app) []workload.Event {
	endpoints, volumes := map[string]bool{}, map[string]bool{}
	for ids := range maps.Values(a.Endpoints) {
		endpoints[ids.ID] = true
	}
	for id := range maps.Values(a.VolumeIDs) {
		volumes[id] = true
	}
	var removed []string
	containers, byID := a.containersByName(), map[api.ID]ContainerRequest{}
	for _, c := range a.Config.Containers {
		byID[c.ID] = c
	}
	for _, was := range before.Config.Containers {
		c, kept := byID[was.ID]
		if !kept {
			c, kept = containers[was.Name]
		}
		if !kept {
			removed = append(removed, "the container "+was.Name)
		} else if parts := slices.Concat(was.partsMissingIn(c), a.mountsMissing(before, was, c)); len(parts) > 0 {
			removed = append(removed, strings.Join(parts, ", ")+" of "+c.Name)
		}
	}
	for e := range before.endpoints() {
		if !endpoints[before.Endpoints[e.DisplayName].ID] {
			removed = append(removed, "the endpoint "+e.DisplayName)
		}
	}
	for _, v := range before.Config.Volumes {
		if !volumes[before.VolumeIDs[v.Name]] {
			removed = append(removed, fmt.Sprintf("the volume %s, with its data", v.Name))
		}
	}
	if len(removed) == 0 {
		return nil
	}
	return []workload.Event{{Reason: ReasonRemoved, Message: "The update removes " + strings.Join(removed, "; ") + "."}}
}

// partsMissingIn names the variables and probes that a container has and its successor has not.
func (c ContainerRequest) partsMissingIn(next ContainerRequest) (parts []string) {
	missing := map[string]bool{}
	for _, v := range c.Variables {
		missing[v.Name] = true
	}
	for _, v := range next.Variables {
		delete(missing, v.Name)
	}
	lost := func(role string, was, now *Probe) {
		if was != nil && now == nil {
			parts = append(parts, "the "+role+" probe")
		}
	}
	lost("startup", c.Probes.Startup, next.Probes.Startup)
	lost("readiness", c.Probes.Readiness, next.Probes.Readiness)
	lost("liveness", c.Probes.Liveness, next.Probes.Liveness)
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		parts = append(parts, fmt.Sprintf("the variable %.100s", name))
	}
	return parts
}

// mountsMissing names the volumes that a container of before mounts and its successor does not.
func (a *app) mountsMissing(before *app, was, next ContainerRequest) (parts []string) {
	mounted := map[string]bool{}
	for _, mount := range next.VolumeMounts {
		mounted[a.VolumeIDs[mount.Name]] = true
	}
	for _, mount := range was.VolumeMounts {
		if !mounted[before.VolumeIDs[mount.Name]] {
			parts = append(parts, "the mount "+mount.MountPath)
		}
	}
	return parts
}

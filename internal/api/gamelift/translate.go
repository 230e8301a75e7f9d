package gamelift

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const mebibyte = 1 << 20

// name is what bunnysim calls a fleet, which has no name of its own.
func (f fleet) name() string {
	if running := f.versions(); len(running) > 0 {
		return running[0].Name
	}
	return f.ID
}

// spec gives each group a revision of its own, so that a route can lead to just that group.
func (f fleet) spec(account string) (workload.Spec, error) {
	spec := workload.Spec{Key: f.key(account), Name: f.name(), Kind: Kind}
	for _, g := range f.groups() {
		template := workload.PodTemplate{
			Restart: workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 5 * time.Minute, ResetAfter: 10 * time.Minute},
			Grace:   30 * time.Second,
		}
		for _, m := range g.version.containers() {
			container, err := g.translate(m)
			if err != nil {
				return spec, fmt.Errorf("translate the container %q: %w", m.ContainerName, err)
			}
			template.Containers = append(template.Containers, container)
			for _, mount := range m.MountPoints {
				if volume := g.volume(mount); !slices.Contains(spec.Volumes, volume) {
					spec.Volumes = append(spec.Volumes, volume)
				}
			}
		}
		spec.Revisions = append(spec.Revisions, workload.Revision{
			Name:      g.name,
			Template:  template,
			Scale:     workload.Scale{Min: 1, Max: 1},
			Placement: workload.Placement{Required: []string{g.location}},
		})
	}
	spec.Stopped = len(spec.Revisions) == 0
	return spec, nil
}

// volume stands for a folder of the instance. No path of the real host is ever mounted.
func (g group) volume(mount mountPoint) workload.Volume {
	id := g.instance.ID + ":" + path.Clean(mount.InstancePath)
	return workload.Volume{ID: id, Name: id, Scope: workload.Shared}
}

func (g group) translate(m groupContainer) (workload.Container, error) {
	image, err := m.image()
	container := workload.Container{
		Name:   m.ContainerName,
		Image:  image,
		Role:   g.version.roleOf(m),
		Probes: m.healthCheck.probes(),
		// Docker cannot limit containers together, so each may have the group's total.
		Limits: workload.Limits{
			CPUs:        or(g.version.TotalVcpu, 0),
			MemoryBytes: int64(or(m.memoryLimit, *g.version.TotalMemory)) * mebibyte,
		},
	}
	for _, v := range m.EnvironmentOverride {
		container.Env = append(container.Env, workload.EnvVar{Name: v.Name, Value: v.Value})
	}
	for _, mount := range m.MountPoints {
		container.Mounts = append(container.Mounts, workload.Mount{
			Volume: g.volume(mount).ID, Path: mount.containerPath(), ReadOnly: mount.AccessLevel == "READ_ONLY",
		})
	}
	conditions := map[string]workload.Condition{
		"START": workload.Launched, "HEALTHY": workload.Healthy, "COMPLETE": workload.Finished, "SUCCESS": workload.Succeeded,
	}
	for _, d := range m.DependsOn {
		container.After = append(container.After, workload.Dependency{Container: d.ContainerName, Condition: conditions[d.Condition]})
	}
	return container, err
}

func (c content) roleOf(m groupContainer) workload.Role {
	if m.essential {
		return workload.Essential
	}
	for _, other := range c.containers() {
		if slices.ContainsFunc(other.DependsOn, func(d dependency) bool { return d.ContainerName == m.ContainerName && d.waitsForExit() }) {
			return workload.Once
		}
	}
	return workload.Auxiliary
}

// probes splits a health check in two: the first pass makes the container
// HEALTHY, and until then the failures within StartPeriod are forgiven. What is
// not given is the least that is allowed.
func (h *healthCheck) probes() workload.Probes {
	if len(h.args()) == 0 {
		return workload.Probes{}
	}
	interval := or(h.Interval, 60)
	liveness := workload.Probe{
		Delay:            time.Duration(interval) * time.Second,
		Period:           time.Duration(interval) * time.Second,
		Timeout:          time.Duration(or(h.Timeout, 30)) * time.Second,
		FailureThreshold: or(h.Retries, 5) + 1, // The first try is no retry.
		SuccessThreshold: 1,
		Command:          &workload.CommandCheck{Args: h.args()},
	}
	startup := liveness
	startup.FailureThreshold += or(h.StartPeriod, 0) / interval
	return workload.Probes{Startup: &startup, Liveness: &liveness}
}

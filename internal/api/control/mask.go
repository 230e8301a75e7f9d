package control

import (
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// masked returns a copy of a spec without the values of its variables and of its probes' headers.
func masked(spec workload.Spec) workload.Spec {
	spec.Revisions = edited(spec.Revisions, func(revision *workload.Revision) {
		revision.Template.Containers = edited(revision.Template.Containers, maskContainer)
	})
	return spec
}

func maskContainer(c *workload.Container) {
	c.Env = edited(c.Env, func(variable *workload.EnvVar) {
		if variable.Value != "" {
			variable.Value = api.Masked
		}
	})
	c.Probes = workload.Probes{Startup: maskedProbe(c.Probes.Startup), Readiness: maskedProbe(c.Probes.Readiness), Liveness: maskedProbe(c.Probes.Liveness)}
}

func maskedProbe(original *workload.Probe) *workload.Probe {
	if original == nil || original.HTTP == nil {
		return original
	}
	probe, check := *original, *original.HTTP
	check.Headers = edited(check.Headers, func(header *workload.Header) { header.Value = api.Masked })
	probe.HTTP = &check
	return &probe
}

// edited returns a copy of a list, with each item edited.
func edited[T any](list []T, edit func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}

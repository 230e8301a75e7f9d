package pod

import (
	"fmt"
	"strings"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// containerConfig fills in what container i's template leaves until its start.
func (r *Runner) containerConfig(i int, imageID string) (runtime.ContainerConfig, error) {
	declared := r.template().Containers[i]
	config := runtime.ContainerConfig{Container: declared, ImageID: imageID, Files: map[string]string{}}
	config.NoRawSockets, config.LostAndFound = r.rules.NoRawSockets, r.rules.LostAndFound
	if dev := r.cfg.Development(); dev != nil && dev.Archive != nil {
		config.Archive = dev.Archive(declared.Name)
	}
	config.Env, config.Mounts = nil, nil
	for _, v := range declared.Env {
		secret, err := r.secret(v.Secret)
		if err != nil {
			return config, fmt.Errorf("the secret of the variable %s: %w", v.Name, err)
		}
		config.Env = append(config.Env, workload.EnvVar{Name: v.Name, Value: v.Value + r.fact(v.From) + secret.Value})
	}
	for _, file := range declared.SecretFiles {
		secret, err := r.secret(file.Secret)
		if err != nil {
			return config, fmt.Errorf("the secret of the file %s: %w", file.Path, err)
		}
		config.Files[file.Path] = secret.Value
	}
	for _, m := range declared.Mounts {
		m.Volume = r.volumes[m.Volume]
		config.Mounts = append(config.Mounts, m)
	}
	return config, nil
}

// secret reads a secret. The empty ID is that of the empty secret.
func (r *Runner) secret(id string) (workload.Secret, error) {
	if id == "" {
		return workload.Secret{}, nil
	}
	return r.cfg.Secret(id)
}

// fact returns the value that a variable takes from the pod itself, such as its address.
func (r *Runner) fact(fact workload.Fact) (value string) {
	switch fact {
	case workload.FactPodID:
		return r.pod.ID
	case workload.FactPodIP:
		r.handle.View(func(p *plan.Pod) { value = p.IP })
	case workload.FactHostIP:
		r.handle.View(func(p *plan.Pod) { value = p.HostIP })
	case workload.FactRegion:
		return r.pod.Region
	case workload.FactEndpoints:
		return strings.Join(r.cfg.Edge.Addresses(r.pod.Workload), ",")
	}
	return value
}

package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// VolumeIDs lists the instances that containers have mounted.
func (r *Runtime) VolumeIDs(ctx context.Context) ([]string, error) {
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.volumes)), nil
}

// VolumeUsage returns zero for each instance that exists: nothing writes to them.
func (r *Runtime) VolumeUsage(ctx context.Context, instances []string) (map[string]int64, error) {
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	usage := map[string]int64{}
	for _, instance := range instances {
		if _, ok := r.volumes[instance]; ok {
			usage[instance] = 0
		}
	}
	return usage, nil
}

// RemoveVolume forgets an instance. Like Docker, it refuses while a container mounts it.
func (r *Runtime) RemoveVolume(ctx context.Context, instance string) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.mu.Unlock()
	for _, run := range r.runs {
		for _, mount := range run.config.Mounts {
			if mount.Volume == instance {
				return fmt.Errorf("volume instance %s is in use by pod %s", instance, run.pod.config.ID)
			}
		}
	}
	delete(r.volumes, instance)
	return nil
}

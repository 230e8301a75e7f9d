package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// Stats takes one reading of a container's cgroup.
func (r *Runtime) Stats(ctx context.Context, runID string) (runtime.Stats, error) {
	var reading container.StatsResponse
	err := r.ask(ctx, func(ctx context.Context, d *daemon) error {
		if err := r.requireRunning(ctx, d, runID); err != nil {
			return err
		}
		// Such a daemon answers with the meters of whatever cgroup it runs in itself.
		if !d.hasCgroups() {
			return fmt.Errorf("without cgroups Docker cannot measure a container: %w", errors.ErrUnsupported)
		}
		response, err := d.ContainerStatsOneShot(ctx, runID)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(&reading)
		// A container that ends meanwhile gives a blank reading, or none.
		if err != nil || reading.Read.IsZero() {
			if ended := r.requireRunning(ctx, d, runID); ended != nil {
				return ended
			}
		}
		if err == nil && reading.Read.IsZero() {
			return notRunning(runID)
		}
		return err
	})
	return runtime.Stats{
		Time:        reading.Read,
		CPU:         time.Duration(reading.CPUStats.CPUUsage.TotalUsage),
		MemoryBytes: withoutPageCache(reading.MemoryStats),
	}, err
}

func withoutPageCache(memory container.MemoryStats) int64 {
	cache := memory.Stats["inactive_file"] + memory.Stats["active_file"]
	// In cgroup v1 those two leave out the child groups.
	if inactive, v1 := memory.Stats["total_inactive_file"]; v1 {
		cache = inactive + memory.Stats["total_active_file"]
	}
	return int64(memory.Usage - min(cache, memory.Usage))
}

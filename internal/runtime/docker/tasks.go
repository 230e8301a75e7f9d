package docker

import (
	"context"
	"strings"

	"github.com/docker/docker/api/types/container"
)

// sweepTasks removes tasks that nobody waits for, until ctx ends. A kill or a lost
// reply leaves one, and Docker may finish making it at any time after that.
func (r *Runtime) sweepTasks(ctx context.Context) {
	for more := true; more; more = sleep(ctx, r.config.Timeout) {
		// What fails here is tried in the next round.
		var tasks []container.Summary
		_ = r.ask(ctx, func(ctx context.Context, d *daemon) (err error) {
			tasks, err = d.containers(ctx, r.names.filter(LabelRole+"="+RoleTask))
			return err
		})
		for _, task := range tasks {
			if len(task.Names) > 0 {
				_ = r.sweepTask(ctx, task.ID, strings.TrimPrefix(task.Names[0], "/"))
			}
		}
	}
}

// sweepTask waits for the lock that a task's user holds, so one that is in use is gone by then.
func (r *Runtime) sweepTask(ctx context.Context, id, name string) error {
	lock, isPreparer := strings.CutSuffix(name, preparerSuffix)
	unlock, err := r.locks.lock(ctx, lock)
	if err != nil {
		return err
	}
	defer unlock()
	return r.change(ctx, func(ctx context.Context, d *daemon) error {
		if isPreparer { // Without it, its volume passes for finished.
			return d.finishVolume(ctx, id)
		}
		return d.remove(ctx, id)
	})
}

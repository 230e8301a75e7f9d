package pod

import (
	"context"
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// logWait is the real time that a run's log is given to arrive after its end.
const logWait = 2 * time.Second

// followLog passes on a run's output until it ends, each line as a copy of line.
// After a broken connection it skips what it has had.
func (r *Runner) followLog(ctx context.Context, tail *diagnose.LogTail, runID string, line workload.LogLine, adopted time.Time) {
	var latest time.Time
	for {
		had := latest
		err := r.cfg.Runtime.Logs(ctx, runID, func(next runtime.LogLine) {
			if !had.IsZero() && !next.Time.After(had) {
				return
			}
			latest = next.Time
			line.Time, line.Stderr, line.Text = next.Time, next.Stderr, next.Text
			line.Replayed = next.Time.Before(adopted)
			r.cfg.Log(line)
			tail.Add(next.Time, next.Text)
		})
		r.Wake()
		if !errors.Is(err, workload.ErrRuntimeAway) || !clock.SleepReal(ctx, RetryGap) {
			return
		}
	}
}

package pod

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// logWait is the real time that a run's log is given to arrive after its end.
	logWait = 2 * time.Second
	// tailLines and tailLineLength bound the output that is quoted as the cause of an exit.
	tailLines      = 3
	tailLineLength = 200
)

// followLog passes on a run's output until it ends, each line as a copy of line.
// After a broken connection it skips what it has had.
func (r *Runner) followLog(ctx context.Context, tail *logTail, runID string, line workload.LogLine, adopted time.Time) {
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
			tail.add(next.Text)
		})
		r.Wake()
		if !errors.Is(err, workload.ErrRuntimeAway) || !clock.SleepReal(ctx, RetryGap) {
			return
		}
	}
}

// logTail keeps the last lines of a run.
type logTail struct{ lines []string }

func (t *logTail) add(text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if len(text) > tailLineLength {
		text = strings.ToValidUTF8(text[:tailLineLength], "") + "..."
	}
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], text)
}

func (t *logTail) summary() string { return strings.Join(t.lines, " | ") }

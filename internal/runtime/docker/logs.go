package docker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

const (
	// A log may have been rotated once this much of it has been read. Docker adds frameOverhead to each frame in its file.
	rotationSuspect = 1 << 20
	frameOverhead   = 70
	// After that, a silent stream is checked at these gaps.
	firstLogCheck, maxLogCheck = 500 * time.Millisecond, 4 * time.Second
)

var errLogStuck = errors.New("the stream of the log has fallen behind its file")

// boundedLog can be read back whatever the daemon's default driver is, and cannot fill the disk.
func boundedLog() container.LogConfig {
	return container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "10m", "max-file": "2"}}
}

// Logs follows a run's output.
func (r *Runtime) Logs(ctx context.Context, runID string, line func(runtime.LogLine)) error {
	return r.follow(ctx, func(ctx context.Context, d *daemon, opened func()) error {
		if _, err := r.inspectRun(ctx, d, runID); err != nil {
			return err
		}
		f := &logFollower{daemon: d, id: runID, stdout: lineBuilder{emit: line}, stderr: lineBuilder{emit: line}}
		return f.run(ctx, opened)
	})
}

// logFollower reads a container's log. When Docker 20.10 rotates the file, its
// stream may go silent, end early or start over. So the stream of a log that is
// large enough for that is checked against the file's last line, and opened again.
type logFollower struct {
	daemon         *daemon
	id             string
	stdout, stderr lineBuilder
	// read counts bytes as the file does, repeats included. newest is the latest time read, in Unix nanoseconds.
	read, newest atomic.Int64
	// fruitless counts the streams in a row that brought nothing new.
	fruitless int
}

func (f *logFollower) run(ctx context.Context, opened func()) error {
	for {
		before := f.newest.Load()
		err := f.stream(ctx, opened)
		if f.fruitless++; f.newest.Load() != before {
			f.fruitless = 0
		}
		// A stream that ended by itself with nothing new is not opened again, so this ends.
		again := errors.Is(err, errLogStuck) || !unanswered(err) && f.fruitless == 0 && (err != nil && f.suspect() || f.behind(ctx))
		if ctx.Err() != nil || !again {
			if err == nil {
				f.stdout.flush()
				f.stderr.flush()
			}
			return err
		}
		f.stdout.rewind()
		f.stderr.rewind()
	}
}

// stream reads until the run ends, or the stream is found stuck.
func (f *logFollower) stream(ctx context.Context, opened func()) error {
	options := container.LogsOptions{ShowStdout: true, ShowStderr: true, Follow: true, Timestamps: true}
	if newest := f.newest.Load(); newest != 0 {
		// The two outputs are not quite in order of time.
		options.Since = time.Unix(0, newest).Add(-100 * time.Millisecond).Format(time.RFC3339Nano)
	}
	var watchdog sync.WaitGroup
	defer watchdog.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stream, err := f.daemon.ContainerLogs(ctx, f.id, options)
	if err != nil {
		return err
	}
	defer stream.Close()
	opened()

	watch := sync.OnceFunc(func() { watchdog.Go(func() { f.watch(ctx, stop) }) })
	if f.suspect() {
		watch()
	}
	err = readLogFrames(stream, func(frame logFrame) {
		if f.take(frame); f.suspect() {
			watch()
		}
	})
	if errors.Is(context.Cause(ctx), errLogStuck) {
		return errLogStuck
	}
	return err
}

func (f *logFollower) suspect() bool { return f.read.Load() >= rotationSuspect }

func (f *logFollower) take(frame logFrame) {
	lines := &f.stdout
	if frame.stderr {
		lines = &f.stderr
	}
	// In a small log a time that goes back is the clock's doing.
	if !f.suspect() || !lines.isRepeat(frame) {
		lines.add(frame)
	}
	f.read.Add(int64(len(frame.text)) + frameOverhead)
	f.newest.Store(max(f.newest.Load(), frame.time.UnixNano()))
}

// watch stops a stream that stays silent although the file has a newer line.
func (f *logFollower) watch(ctx context.Context, stop context.CancelCauseFunc) {
	// A new stream is silent while Docker looks for its place, which takes long on a busy machine.
	wasBehind, gap := false, firstLogCheck<<min(f.fruitless, 6)
	for read := f.read.Load(); sleep(ctx, gap); {
		switch now := f.read.Load(); {
		case now != read:
			gap, read, wasBehind = firstLogCheck, now, false
		case wasBehind:
			stop(errLogStuck)
		default:
			// A line that was only just written gets one more gap to arrive.
			wasBehind, gap = f.behind(ctx), min(2*gap, maxLogCheck)
		}
	}
}

// behind reports whether a large log has a line that is newer than any read.
func (f *logFollower) behind(ctx context.Context) (behind bool) {
	if !f.suspect() {
		return false
	}
	last, err := f.daemon.ContainerLogs(ctx, f.id, container.LogsOptions{ShowStdout: true, ShowStderr: true, Timestamps: true, Tail: "1"})
	if err != nil {
		return false // If that lasts, the stream fails too.
	}
	defer last.Close()
	_ = readLogFrames(last, func(frame logFrame) { behind = frame.time.UnixNano() > f.newest.Load() })
	return behind
}

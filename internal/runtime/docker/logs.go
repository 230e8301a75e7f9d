package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// maxLine is where a line of output is cut off.
const maxLine = 64 << 10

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
		stream, err := d.ContainerLogs(ctx, runID, container.LogsOptions{ShowStdout: true, ShowStderr: true, Follow: true, Timestamps: true})
		if err != nil {
			return err
		}
		defer stream.Close()
		opened()
		return readLines(stream, line)
	})
}

// readLines takes each frame for a time and a line, or a piece of a long one.
func readLines(stream io.Reader, emit func(runtime.LogLine)) error {
	stdout, stderr := lineBuilder{emit: emit}, lineBuilder{emit: emit, stderr: true}
	frames := frameReader{from: stream}
	var frame bytes.Buffer
	for {
		output, err := frames.next()
		if errors.Is(err, io.EOF) {
			stdout.flush()
			stderr.flush()
			return nil
		} else if err != nil {
			return err
		}
		frame.Reset()
		if _, err := io.CopyN(&frame, stream, int64(frames.left)); err != nil {
			return err
		}
		switch output {
		case stdcopy.Stdout:
			stdout.add(frame.Bytes())
		case stdcopy.Stderr:
			stderr.add(frame.Bytes())
		default:
			return fmt.Errorf("read the log: %s", bytes.TrimSpace(frame.Bytes()))
		}
	}
}

type lineBuilder struct {
	emit   func(runtime.LogLine)
	stderr bool
	// began is zero between lines.
	began time.Time
	text  []byte
}

func (b *lineBuilder) add(frame []byte) {
	stamp, piece, _ := bytes.Cut(frame, []byte(" "))
	at, err := time.Parse(time.RFC3339Nano, string(stamp))
	if err != nil {
		at, piece = time.Now(), frame
	}
	if b.began.IsZero() {
		b.began = at
	}
	piece, whole := bytes.CutSuffix(piece, []byte("\n"))
	b.text = append(b.text, piece[:min(len(piece), maxLine-len(b.text))]...)
	if whole {
		b.flush()
	}
}

func (b *lineBuilder) flush() {
	if !b.began.IsZero() {
		b.emit(runtime.LogLine{Time: b.began, Stderr: b.stderr, Text: strings.TrimSuffix(string(b.text), "\r")})
		b.began, b.text = time.Time{}, b.text[:0]
	}
}

package docker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/pkg/stdcopy"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// maxLine is where a line of output is cut off.
const maxLine = 64 << 10

// logFrame is a line of output, or a piece of a long one. The pieces of a line have one time.
type logFrame struct {
	time   time.Time
	stderr bool
	text   []byte
}

// readLogFrames passes on each frame of a log with timestamps. Its text is good only during the call.
func readLogFrames(stream io.Reader, each func(logFrame)) error {
	frames := frameReader{from: stream}
	var payload bytes.Buffer
	for {
		output, err := frames.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		payload.Reset()
		if _, err := io.CopyN(&payload, stream, int64(frames.left)); err != nil {
			return err
		}
		if output != stdcopy.Stdout && output != stdcopy.Stderr {
			return fmt.Errorf("read the log: %s", bytes.TrimSpace(payload.Bytes()))
		}
		stamp, text, _ := bytes.Cut(payload.Bytes(), []byte(" "))
		at, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil {
			at, text = time.Now(), payload.Bytes()
		}
		each(logFrame{at, output == stdcopy.Stderr, text})
	}
}

// lineBuilder makes lines of the frames of one output.
type lineBuilder struct {
	emit func(runtime.LogLine)
	// line is unfinished. Its Time is zero between lines.
	line runtime.LogLine
	text []byte

	// latest is the time of the last frame taken, and atLatest counts the frames taken with that time.
	latest   time.Time
	atLatest int
	// toSkip is how many of those are yet to come again.
	toSkip int
}

// rewind says that frames which were taken may come again.
func (b *lineBuilder) rewind() { b.toSkip = b.atLatest }

// isRepeat tells a frame that was taken before by its time.
func (b *lineBuilder) isRepeat(frame logFrame) bool {
	switch {
	case frame.time.Before(b.latest):
		b.rewind()
		return true
	case frame.time.Equal(b.latest) && b.toSkip > 0:
		b.toSkip--
		return true
	}
	return false
}

func (b *lineBuilder) add(frame logFrame) {
	if !frame.time.Equal(b.latest) {
		b.latest, b.atLatest, b.toSkip = frame.time, 0, 0
	}
	b.atLatest++
	if b.line.Time.IsZero() {
		b.line = runtime.LogLine{Time: frame.time, Stderr: frame.stderr}
	}
	piece, whole := bytes.CutSuffix(frame.text, []byte("\n"))
	b.text = append(b.text, piece[:min(len(piece), maxLine-len(b.text))]...)
	if whole {
		b.flush()
	}
}

func (b *lineBuilder) flush() {
	if !b.line.Time.IsZero() {
		b.line.Text = strings.TrimSuffix(string(b.text), "\r")
		b.emit(b.line)
		b.line, b.text = runtime.LogLine{}, b.text[:0]
	}
}

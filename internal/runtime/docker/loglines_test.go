package docker

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/docker/docker/pkg/stdcopy"
	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

func TestALogThatStartsOverAnywhereGivesEachLineOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var frames []logFrame
		var want, got []string
		for i, pieces := range rapid.SliceOfN(rapid.IntRange(1, 3), 1, 20).Draw(t, "pieces of each line") {
			line := ""
			for piece := range pieces {
				text := fmt.Sprint(i, ".", piece, " ")
				if line += text; piece == pieces-1 {
					text += "\n"
				}
				frames = append(frames, logFrame{time: time.Unix(int64(i+1), 0), text: []byte(text)})
			}
			want = append(want, line)
		}

		f := &logFollower{stdout: lineBuilder{emit: func(line runtime.LogLine) { got = append(got, line.Text) }}}
		f.read.Store(rotationSuspect)
		for next, reached, restarts := 0, 0, 0; next < len(frames); {
			f.take(frames[next])
			next++
			if reached = max(reached, next); restarts < 5 && rapid.Bool().Draw(t, "opened again") {
				// A new stream starts at a time, and so never in the middle of a line.
				since := frames[rapid.IntRange(0, reached-1).Draw(t, "since")].time
				next = slices.IndexFunc(frames, func(frame logFrame) bool { return frame.time.Equal(since) })
				f.stdout.rewind()
				restarts++
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzReadLogFrames(f *testing.F) {
	f.Add([]byte("2026-01-02T03:04:05.000000006Z a line\n"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		var stream bytes.Buffer
		_, _ = stdcopy.NewStdWriter(&stream, stdcopy.Stderr).Write(payload)
		err := readLogFrames(&stream, func(frame logFrame) {
			if !frame.stderr || !bytes.HasSuffix(payload, frame.text) {
				t.Errorf("read %+v", frame)
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

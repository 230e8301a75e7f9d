package telemetry

import (
	"time"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxLineBytes = 16 << 10
	ellipsis     = "…"
)

func lineBounds() bounds { return bounds{items: 5000, bytes: 2 << 20, totalBytes: 64 << 20} }

// Line is a log line with its place among all lines.
type Line struct {
	workload.LogLine
	Seq uint64 `json:"seq"`
}

func (l Line) sequence() uint64 { return l.Seq }
func (l Line) size() int        { return 160 + len(l.Text) }

// Log keeps a line, and queues it for its workload's log sink.
func (h *Hub) Log(line workload.LogLine) {
	s := h.find(line.Workload)
	if s == nil {
		return
	}
	if line.Time.IsZero() {
		line.Time = time.Now()
	}
	line.Text = shorten(line.Text, maxLineBytes)
	h.lines.publish(line.Workload, func(seq uint64, _ []Line) (Line, int) {
		return Line{LogLine: line, Seq: seq}, -1
	})
	if f := s.forwarder.Load(); f != nil && !line.Replayed {
		f.queue.push(Line{LogLine: line})
	}
}

// Logs returns the stored lines that q selects, oldest first.
func (h *Hub) Logs(q Query) []Line { return h.lines.recent(q) }

// FollowLogs gives what Logs would, and then each new line.
func (h *Hub) FollowLogs(q Query) *Follower[Line] { return h.lines.follow(q) }

// shorten cuts text to limit bytes, between characters, and marks the cut.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for back := 1; back < utf8.UTFMax && end > 0 && !utf8.RuneStart(text[end]); back++ {
		end--
	}
	return text[:end] + ellipsis
}

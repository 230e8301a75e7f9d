package display

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// Event shows an event of an app that the reader knows.
func (s *Screen) Event(e telemetry.Event) { s.event(e, span{}) }

// NamedEvent shows an event among those of other apps.
func (s *Screen) NamedEvent(e telemetry.Event) { s.event(e, span{bold, pad(e.Name, 15) + " "}) }

func (s *Screen) event(e telemetry.Event, lead span) {
	reason, message := span{green, "  " + pad(string(e.Reason), 17)}, span{plain, e.Message}
	if e.Warning {
		reason, message.style = span{yellow, "! " + pad(string(e.Reason), 17)}, yellow
	}
	spans := []span{lead, {faint, cmp.Or(e.First, e.Time).Local().Format(time.TimeOnly) + " "}, s.origin(e.Region, e.Pod), {plain, " "}, reason, {plain, " "}}
	if e.Container != "" {
		spans = append(spans, span{bold, e.Container + ": "})
	}
	if e.Count > 1 {
		message.text += fmt.Sprintf(" (x%d, last at %s)", e.Count, e.Time.Local().Format(time.TimeOnly))
	}
	s.prose(append(spans, message)...)
}

// LogFormat says what stands before a log line.
type LogFormat struct {
	Timestamps bool
	// Bare leaves out the region, pod and container.
	Bare bool
	// ContainerWidth lines up the text of containers whose names differ in length.
	ContainerWidth int
}

// Log shows a line that a container wrote.
func (s *Screen) Log(line telemetry.Line, format LogFormat) {
	var spans []span
	if format.Timestamps {
		spans = append(spans, span{faint, line.Time.Local().Format("2006-01-02T15:04:05.000Z07:00") + " "})
	}
	if !format.Bare {
		prefix := s.origin(line.Region, line.Pod)
		prefix.text += " " + pad(line.Container, format.ContainerWidth) + " | "
		spans = append(spans, prefix)
	}
	s.line(append(spans, span{plain, line.Text})...)
}

// origin gives each pod a colour of its own, the same in every command.
func (s *Screen) origin(region, pod string) span {
	s.regionWidth = max(s.regionWidth, columns(region), len("SYD"))
	colours := []style{"36", "35", "34", "96", "95", "94"}
	return span{colours[crc32.ChecksumIEEE([]byte(pod))%uint32(len(colours))], pad(region, s.regionWidth) + " " + pad(shortID(pod), 6)}
}

// LastLines shows the end of one container's log, if there is any.
func (s *Screen) LastLines(lines []telemetry.Line) {
	if len(lines) > 0 {
		s.line()
		s.Say("The last lines of %s:", lines[0].Container)
	}
	for _, line := range lines {
		s.Log(line, LogFormat{})
	}
}

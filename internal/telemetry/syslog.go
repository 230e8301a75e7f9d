package telemetry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// priority is local0.info, also for stderr, where many programs write all they say.
	priority = 134

	// elementID uses the enterprise number that RFC 5612 sets aside for examples.
	elementID = "bunnysim@32473"
	// maxDatagram fits the smallest send limit of the supported systems, macOS's 9216.
	maxDatagram = 8 << 10
)

// envelope is what a log line is wrapped in on its way to a sink.
type envelope struct {
	sink  workload.LogSink
	app   string
	token string
}

// payload is the message of a syslog line.
type payload struct {
	Log  string `json:"log"`
	Time string `json:"time"`
	// Token is here only in RFC 3164, which has no other place for a field.
	Token string `json:"token,omitzero"`
}

// wrap returns a line as it goes on the wire. The message is JSON and the
// header is cleaned, so that the only line feed is the one that ends a TCP frame.
func (e envelope) wrap(line workload.LogLine) []byte {
	message := e.format(line)
	if e.sink.Network == "tcp" {
		return append(message, '\n')
	}
	for len(message) > maxDatagram && len(line.Text) > len(ellipsis) {
		line.Text = shorten(line.Text, len(line.Text)*maxDatagram/len(message)-1)
		message = e.format(line)
	}
	return message
}

func (e envelope) format(line workload.LogLine) []byte {
	at := line.Time.UTC()
	body := payload{Log: line.Text, Time: at.Format(time.RFC3339Nano)}

	var out bytes.Buffer
	if e.sink.Format == workload.RFC3164 {
		body.Token = e.token
		fmt.Fprintf(&out, "<%d>%s %s %s[%s]: ", priority, at.Format(time.Stamp),
			headerField(line.Pod, 255), headerField(e.app, 32), headerField(line.Container, 128))
	} else {
		fmt.Fprintf(&out, "<%d>1 %s %s %s %s - [%s%s%s%s] ", priority, at.Format("2006-01-02T15:04:05.000000Z"),
			headerField(line.Pod, 255), headerField(e.app, 48), headerField(line.Container, 128),
			elementID, parameter("app", line.Workload.ID), parameter("region", line.Region), parameter("token", e.token))
	}
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Strings always encode, and a buffer takes every write.
	_ = encoder.Encode(body)
	message := bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	if e.sink.Format == workload.RFC3164 {
		return visibleASCII(message)
	}
	return message
}

// visibleASCII writes every other character as a JSON escape. RFC 3164 allows
// nothing else, and parsers end the message at a DEL.
func visibleASCII(message []byte) []byte {
	out := make([]byte, 0, len(message)+1)
	for _, r := range string(message) {
		if r <= '~' {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// headerField keeps to characters that end no field in either format.
func headerField(text string, limit int) string {
	if text == "" {
		return "-"
	}
	clean := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, text)
	return clean[:min(len(clean), limit)]
}

// parameter returns a field of structured data, or nothing for an empty value.
func parameter(name, value string) string {
	if value == "" {
		return ""
	}
	var escaped strings.Builder
	for _, r := range printable(value) {
		if r == '"' || r == '\\' || r == ']' {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return " " + name + `="` + escaped.String() + `"`
}

// forwardEvent sends the events that the platform would have too to the workload's log sink, as lines of no container.
func (t *tracked) forwardEvent(e workload.Event) {
	text := string(e.Reason) + ": " + e.Message
	switch e.Reason {
	case workload.ReasonRolledOut:
		text = "Pod deployment finished" // the one wording that the platform documents
	case workload.ReasonRolloutFailed, workload.ReasonRestarted, workload.ReasonGaveUp, workload.ReasonOutOfMemory,
		workload.ReasonUnhealthy, workload.ReasonPullFailed, workload.ReasonScaled, workload.ReasonEvicted:
	default:
		return
	}
	if f := t.forwarder.Load(); f != nil {
		f.queue.push(Line{LogLine: workload.LogLine{Workload: e.Workload, Time: e.Time, Region: e.Region, Pod: e.Pod, Text: text}})
	}
}

package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// lastLines and maxLineBytes bound the output that is quoted as the cause of an exit.
	lastLines    = 3
	maxLineBytes = 200
	// An error's own line is looked for among so many unindented lines, and so long before the last one.
	searchedLines = 200
	searchedTime  = 5 * time.Second
)

// LogTail keeps what may explain a run's end.
type LogTail struct {
	last []string
	// unindented leaves out the frames of most stack traces. It holds up to twice searchedLines.
	unindented []logLine
}

type logLine struct {
	time time.Time
	text string
}

// Add takes the next line of output.
func (t *LogTail) Add(at time.Time, line string) {
	text := strings.TrimSpace(line)
	if text == "" {
		return
	}
	if len(text) > maxLineBytes {
		text = strings.ToValidUTF8(text[:maxLineBytes], "") + "..."
	}
	t.last = append(t.last[max(0, len(t.last)-lastLines+1):], text)
	if line[0] == ' ' || line[0] == '\t' {
		return
	}
	if len(t.unindented) == 2*searchedLines {
		t.unindented = slices.Delete(t.unindented, 0, searchedLines)
	}
	t.unindented = append(t.unindented, logLine{at, text})
}

// Summary returns the last lines or, if a stack trace has pushed the error out of them, the error's own line and the last.
func (t *LogTail) Summary() string {
	if line := t.errorLine(); line != "" && !slices.Contains(t.last, line) {
		return line + " | ... | " + t.last[len(t.last)-1]
	}
	return strings.Join(t.last, " | ")
}

// errorLine returns the last line that has the form of a fatal error, or else the last that speaks of an error.
func (t *LogTail) errorLine() string {
	if len(t.unindented) == 0 {
		return ""
	}
	// They are compiled here, since a crash is rare and an idle server must stay small.
	fatal := regexp.MustCompile(`^(Uncaught |Caused by: |Unhandled exception\. )?[\w.$\\]*(Error|Exception)\b( \[\w+\])?:|^Exception in thread|^panic: |panicked at|\(\w+(::\w+)*Error\)$|\[emerg\]|(?i:\bfatal( error)?\b ?:)`)
	plain := regexp.MustCompile(`(?i)\b(error|fatal)\b`)
	// Package managers add lines of their own when the program that they ran has failed.
	wrapper := regexp.MustCompile(`^npm |^error Command failed|^error: script |ELIFECYCLE`)

	oldest := t.unindented[len(t.unindented)-1].time.Add(-searchedTime)
	for _, pattern := range []*regexp.Regexp{fatal, plain} {
		for _, line := range slices.Backward(t.unindented[max(0, len(t.unindented)-searchedLines):]) {
			if !line.time.Before(oldest) && pattern.MatchString(line.text) && !wrapper.MatchString(line.text) {
				return line.text
			}
		}
	}
	return ""
}

package display

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// table writes rows in columns, and breaks none: an address or a value may be copied from it.
func (s *Screen) table(indent string, rows [][]span) {
	for _, row := range aligned(indent, rows) {
		s.line(row...)
	}
}

// aligned pads rows into columns. A row's last cell may be of any length.
func aligned(indent string, rows [][]span) (lines [][]span) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			widths[i] = max(widths[i], columns(cell.text))
		}
	}
	for _, row := range rows {
		for len(row) > 1 && row[len(row)-1].text == "" {
			row = row[:len(row)-1]
		}
		spans := []span{{plain, indent}}
		for i, cell := range row {
			if spans = append(spans, cell); i < len(row)-1 {
				spans = append(spans, span{plain, strings.Repeat(" ", widths[i]-columns(cell.text)+2)})
			}
		}
		lines = append(lines, spans)
	}
	return lines
}

func heading(names ...string) (row []span) {
	for _, name := range names {
		row = append(row, span{faint, name})
	}
	return row
}

func columns(text string) int { return utf8.RuneCountInString(Safe(text)) }

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-columns(text), 0))
}

// shortID is as much of a pod's ID as the server's log shows.
func shortID(pod string) string { return fmt.Sprintf("%.6s", pod) }

func age(since time.Time) string {
	switch d := max(time.Since(since), 0); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Size returns a number of bytes in MB or GB.
func Size(bytes int64) string {
	if bytes >= 1<<30 {
		return fmt.Sprintf("%.4g GB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
}

// Count returns a number with its noun, in the plural unless it is 1.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

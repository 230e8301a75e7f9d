package display

import (
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
)

// Visit shows what a pull zone did with a request, and in full also the key and the headers.
func (s *Screen) Visit(v cdn.Visit, full bool) {
	const indent = "         "
	status, verdict := span{green, strconv.Itoa(v.Status)}, span{cyan, " " + pad(string(v.Cache), len(cdn.Revalidated))}
	if v.Status >= 400 {
		status.style = red
	}
	details := " " + v.Duration.Round(100*time.Microsecond).String()
	if v.Pod != "" {
		details += ", pod " + shortID(v.Pod)
	}
	s.line(span{faint, v.Time.Local().Format(time.TimeOnly) + " "}, status, verdict, span{bold, " " + v.Method}, span{plain, " " + v.URL}, span{faint, details})
	s.prose(span{plain, indent}, span{faint, v.Why})
	if len(v.Rules) > 0 {
		s.prose(span{plain, indent}, span{faint, "Rules: " + strings.Join(v.Rules, "; ")})
	}
	for _, note := range v.Notes {
		s.prose(span{yellow, indent + "! "}, span{yellow, note})
	}
	if !full {
		return
	}
	if v.Key != "" {
		s.line(span{bold, indent + "Key: "}, span{plain, v.Key})
	}
	for i, headers := range [][]cdn.Header{v.FromVisitor, v.ToOrigin, v.FromOrigin, v.ToVisitor} {
		if len(headers) > 0 {
			s.line(span{bold, indent + []string{"From the visitor", "To the origin", "From the origin", "To the visitor"}[i]})
		}
		for _, header := range headers {
			s.line(span{faint, indent + "  " + header.Name + ": "}, span{plain, header.Value})
		}
	}
}

package display

import (
	"fmt"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Finding shows what was seen, and the fix.
func (s *Screen) Finding(f workload.Finding) { s.finding("", f) }

func (s *Screen) finding(indent string, f workload.Finding) {
	severity := span{yellow, string(f.Severity)}
	if f.Severity == workload.SeverityError {
		severity.style = red
	}
	title := []span{{plain, indent}, severity, {bold, " " + string(f.Code)}}
	if f.Container != "" {
		title = append(title, span{faint, " in " + f.Container})
	}
	s.line(title...)
	s.prose(span{plain, indent + "  "}, span{plain, f.Message})
	s.prose(span{green, indent + "  Fix: "}, span{plain, f.Fix})
}

// Outcome is how a step of a check went.
type Outcome string

// The outcomes of a step.
const (
	Passed  Outcome = "passed"
	Warned  Outcome = "warned"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Result shows one step of a check.
func (s *Screen) Result(outcome Outcome, step, detail string) {
	marks := map[Outcome]span{Passed: {green, "✓ "}, Warned: {yellow, "! "}, Failed: {red, "✗ "}, Skipped: {faint, "- "}}
	s.prose(marks[outcome], span{bold, pad(step, 10)}, span{plain, detail})
}

// Ask writes a question, and leaves the cursor behind it.
func (s *Screen) Ask(format string, args ...any) {
	s.ClearStatus()
	fmt.Fprint(s.Out, s.render(span{cyan, "? "}, span{bold, fmt.Sprintf(format, args...) + " "}))
}

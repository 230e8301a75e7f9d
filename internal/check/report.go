package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Report is the result of a check, and what --json prints.
type Report struct {
	App string `json:"app"`
	// Passed says that no step failed, and that no finding is an error.
	Passed bool `json:"passed"`
	// Simulated says that no container ran, so that only the configuration was really checked.
	Simulated bool   `json:"simulated,omitzero"`
	Steps     []Step `json:"steps"`
	// Findings has the errors first, and none that is ignored.
	Findings []workload.Finding `json:"findings"`
	// Log holds the last lines of a container that failed.
	Log []telemetry.Line `json:"log,omitempty"`

	// own holds what the check observed itself, and known the codes that an earlier step accounts for.
	own   []workload.Finding
	known map[workload.FindingCode]bool
}

// Step is one part of the rehearsal.
type Step struct {
	Name    string          `json:"name"`
	Outcome display.Outcome `json:"outcome"`
	Detail  string          `json:"detail"`
	Seconds float64         `json:"seconds"`

	// broke says that the step itself failed, whatever the findings.
	broke bool
}

// observe adds the check's own findings.
func (r *Report) observe(findings []workload.Finding) { r.own = append(r.own, findings...) }

// update takes the server's findings. The check's own count only where the server has none of that code.
//
// The server withdraws a finding that a later pod does not repeat, such as a slow
// start. That is right for a port which opens late; all others stay in the report.
func (r *Report) update(current []workload.Finding) {
	all := append([]workload.Finding{}, current...)
	for _, f := range slices.Concat(slices.DeleteFunc(r.Findings, deploy.AboutPort), r.own) {
		if !slices.ContainsFunc(all, func(held workload.Finding) bool {
			return held.Code == f.Code && (held.Container == f.Container || f.Container == "")
		}) {
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, func(a, b workload.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	r.Findings = all
}

// add records a step, whose outcome takes in the findings that came during it.
func (r *Report) add(step Step) Step {
	if r.known == nil {
		r.known = map[workload.FindingCode]bool{}
	}
	step.broke = step.Outcome == display.Failed
	for _, f := range r.Findings {
		switch {
		case r.known[f.Code]:
		case f.Severity == workload.SeverityError:
			step.Outcome = display.Failed
		case step.Outcome == display.Passed:
			step.Outcome = display.Warned
		}
		r.known[f.Code] = true
	}
	r.Steps = append(r.Steps, step)
	r.Passed = r.count(workload.SeverityError) == 0 && !slices.ContainsFunc(r.Steps, func(s Step) bool { return s.broke })
	return step
}

func (r *Report) count(severity workload.Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// show prints what follows the steps.
func (r *Report) show(s *display.Screen) {
	s.LastLines(r.Log)
	for _, f := range r.Findings {
		s.Say("")
		s.Finding(f)
	}
	s.Say("")
	if r.Simulated {
		s.Note("The server only simulates containers, so this checked no more than the configuration.")
	}
	var counts []string
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.broke }); i >= 0 {
		counts = append(counts, "the step "+strconv.Quote(r.Steps[i].Name)+" failed")
	}
	for _, severity := range []workload.Severity{workload.SeverityError, workload.SeverityWarning} {
		if n := r.count(severity); n > 0 {
			counts = append(counts, display.Count(n, string(severity)))
		}
	}
	switch {
	case r.Passed:
		s.Done("%s passed, with %s", r.App, cmp.Or(strings.Join(counts, ", "), "no findings"))
	case r.count(workload.SeverityError) > 0:
		s.Failed("%s would break in production: %s", r.App, strings.Join(counts, ", "))
	default:
		s.Failed("%s did not pass: %s", r.App, strings.Join(counts, ", "))
	}
}

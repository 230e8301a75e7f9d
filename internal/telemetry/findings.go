package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// maxFindingsPerCode bounds a workload's findings, so that one noisy code crowds out no other.
	maxFindingsPerCode = 10
	maxFindingBytes    = 1 << 10
	// observed is the source of the findings that come through Report.
	observed = ""
)

// findings are those that hold for one workload, oldest first.
type findings struct {
	mu   sync.Mutex
	held []heldFinding
	// templates holds the hashes of the pod templates that the observed findings are about.
	templates []string
}

type heldFinding struct {
	workload.Finding
	source string
}

func sameFinding(a, b workload.Finding) bool {
	return a.Code == b.Code && a.Container == b.Container && a.Subject == b.Subject
}

// Report keeps a finding that was observed in a running app. The first report
// is also an event; a repeat only renews the text. The finding holds until it
// is withdrawn, or one of the workload's pod templates changes.
func (h *Hub) Report(key workload.Key, finding workload.Finding) {
	h.editFindings(key, func(s *tracked) { h.hold(s, observed, finding) })
}

// Withdraw drops a container's reported findings of these codes, since they no
// longer hold. The empty container stands for all.
func (h *Hub) Withdraw(key workload.Key, container string, codes ...workload.FindingCode) {
	h.editFindings(key, func(s *tracked) {
		h.resolve(s, func(f heldFinding) bool {
			return f.source == observed && cmp.Or(container, f.Container) == f.Container && slices.Contains(codes, f.Code)
		})
	})
}

// SetFindings replaces the findings from one source that can name all of its
// own at once, such as a reading of the configuration. Only a difference is an event.
func (h *Hub) SetFindings(key workload.Key, source string, all []workload.Finding) {
	h.editFindings(key, func(s *tracked) {
		h.resolve(s, func(old heldFinding) bool {
			return old.source == source && !slices.ContainsFunc(all, func(f workload.Finding) bool { return sameFinding(f, old.Finding) })
		})
		for _, finding := range all {
			h.hold(s, source, finding)
		}
	})
}

// Findings returns those that hold for a workload: the errors first, and else the oldest.
func (h *Hub) Findings(key workload.Key) []workload.Finding {
	var all []workload.Finding
	h.editFindings(key, func(s *tracked) {
		for _, f := range s.findings.held {
			all = append(all, f.Finding)
		}
	})
	slices.SortStableFunc(all, func(a, b workload.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return all
}

// WatchFindings sets the function that is called with each workload whose findings change. It must be quick, and must not call the hub.
func (h *Hub) WatchFindings(watcher func(workload.Key)) { h.findingsWatcher.Store(&watcher) }

func (h *Hub) findingsChanged(key workload.Key) {
	if watcher := h.findingsWatcher.Load(); watcher != nil {
		(*watcher)(key)
	}
}

// editFindings calls edit with the workload's findings locked, if the workload is known.
func (h *Hub) editFindings(key workload.Key, edit func(*tracked)) {
	if s := h.find(key); s != nil {
		s.findings.mu.Lock()
		defer s.findings.mu.Unlock()
		edit(s)
	}
}

func (h *Hub) hold(s *tracked, source string, finding workload.Finding) {
	finding.Severity = finding.Code.Severity()
	finding.Message, finding.Fix = shorten(finding.Message, maxFindingBytes), shorten(finding.Fix, maxFindingBytes)
	ofCode := 0
	for i, old := range s.findings.held {
		if sameFinding(old.Finding, finding) {
			if old.Finding != finding {
				s.findings.held[i].Finding = finding
				h.findingsChanged(s.key)
			}
			return
		}
		if old.Code == finding.Code {
			ofCode++
		}
	}
	if ofCode == maxFindingsPerCode {
		return
	}
	s.findings.held = append(s.findings.held, heldFinding{finding, source})
	h.announce(s, workload.ReasonFinding, finding, fmt.Sprintf("%s %s: %s Fix: %s", finding.Severity, finding.Code, finding.Message, finding.Fix))
}

func (h *Hub) resolve(s *tracked, gone func(heldFinding) bool) {
	s.findings.held = slices.DeleteFunc(s.findings.held, func(f heldFinding) bool {
		if !gone(f) {
			return false
		}
		h.announce(s, workload.ReasonFindingResolved, f.Finding, fmt.Sprintf("%s no longer holds", f.Code))
		return true
	})
}

func (h *Hub) announce(s *tracked, reason workload.Reason, finding workload.Finding, message string) {
	// A sound app may have accepted risks, and must be able to run without a warning event.
	warning := reason == workload.ReasonFinding && finding.Severity == workload.SeverityError
	h.findingsChanged(s.key)
	h.publish(s, Event{Finding: &finding, Event: workload.Event{
		Workload: s.key, Reason: reason, Warning: warning, Container: finding.Container,
		Message: message, Topic: string(finding.Code) + " " + finding.Subject,
	}})
}

// setTemplates drops the observed findings if the pods are to run something else.
// That is no event: whether they hold for the new pods is not yet known.
func (f *findings) setTemplates(spec *workload.Spec) {
	var templates []string
	for _, revision := range spec.Revisions {
		templates = append(templates, revision.Template.Hash())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(templates, f.templates) {
		f.templates = templates
		f.held = slices.DeleteFunc(f.held, func(held heldFinding) bool { return held.source == observed })
	}
}

package cdn

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// app returns the workload behind the zone, if its origin is one.
func (z *zone) app() (workload.Key, bool) {
	if z == nil || len(z.route.Targets) == 0 {
		return workload.Key{}, false
	}
	return workload.Key{Account: z.route.Account, ID: z.route.Targets[0].Workload}, true
}

// reportSettings follows a change from one state of a zone to the next. Either may be nil.
func (c *CDN) reportSettings(old, z *zone) {
	findings := c.config.Findings
	app, hasApp := z.app()
	if oldApp, ok := old.app(); ok {
		// The change may have mended them. If not, the next visitor shows them again.
		findings.Withdraw(oldApp, "", workload.FindingCookieStripped, workload.FindingPrivateAnswerCached, workload.FindingQueryIgnored,
			workload.FindingOriginTimeout, workload.FindingTLSMismatch)
		if oldApp != app {
			findings.SetFindings(oldApp, old.route.ID, nil)
		}
	}
	if z == nil {
		return
	}
	var all []workload.Finding
	for _, warning := range z.warnings() {
		if old == nil || !slices.Contains(old.warnings(), warning) {
			c.config.Log.Warn("a part of a pull zone is not emulated", "zone", z.Name, "warning", warning)
		}
		all = append(all, workload.Finding{
			Code: workload.FindingNotEmulated, Subject: z.Name + " " + warning,
			Message: fmt.Sprintf("The pull zone %s will treat visitors otherwise in production. %s", z.Name, warning),
			Fix:     "Test that part on the real platform, or turn it off.",
		})
	}
	if hasApp {
		findings.SetFindings(app, z.route.ID, all)
	}
}

// report notes something for the inspector, and makes it a finding of the app behind the zone.
func (v *visit) report(code workload.FindingCode, subject, what, fix string) {
	v.notes = append(v.notes, what)
	if app, ok := v.zone.app(); ok && v.zone.reported.isDue(string(code)+subject) {
		v.zone.cdn.config.Findings.Report(app, workload.Finding{
			Code: code, Subject: v.zone.Name + " " + subject, Fix: fix,
			Message: fmt.Sprintf("%s %.100q through the pull zone %s: %s", v.in.Method, v.request.Path, v.zone.Name, what),
		})
	}
}

func (v *visit) cookiesStripped(cookies []string) {
	var names []string
	for _, cookie := range cookies {
		if name, _, ok := strings.Cut(cookie, "="); ok {
			names = append(names, name)
		}
	}
	v.report(workload.FindingCookieStripped, "",
		fmt.Sprintf("The origin set the cookie %.100q, and the zone removed it because DisableCookies is on, so no login or session can work.", strings.Join(names, ", ")),
		"Set the pull zone's DisableCookies to false (strip_cookies in Terraform), and keep private pages out of its cache.")
}

func (v *visit) headerDropped(name string) {
	v.report(workload.FindingHeaderDropped, name,
		fmt.Sprintf("The visitor's header %.100q never reached the origin, because its name has an underscore.", name),
		"Write the header's name with hyphens.")
}

func (v *visit) originTimedOut(what string) {
	v.report(workload.FindingOriginTimeout, "",
		fmt.Sprintf("The origin %s, so the zone gave up.", what),
		"Answer sooner and finish the work in the background, or raise the pull zone's OriginResponseTimeout. In a stream, send a heartbeat.")
}

// throttle keeps a busy zone from reporting one thing for each visitor.
type throttle struct {
	mu   sync.Mutex
	last map[string]time.Time
}

func (t *throttle) isDue(topic string) bool {
	const gap, maxTopics, maxLength = time.Second, 100, 200
	topic = strings.Clone(topic[:min(len(topic), maxLength)])
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, ok := t.last[topic]; ok && time.Since(last) < gap {
		return false
	}
	if t.last == nil || len(t.last) >= maxTopics {
		t.last = map[string]time.Time{}
	}
	t.last[topic] = time.Now()
	return true
}

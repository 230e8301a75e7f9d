package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const apps state.Table[app] = "azure.apps"

const (
	maxInactive       = 100
	generatedLength   = 7
	revisionSeparator = "--"
	labelSeparator    = "---"
)

// app is a container app, as it is stored.
type app struct {
	// Body holds no secret's value.
	Body     appBody `json:"body"`
	Workload string  `json:"workload"`
	// Domain and VerificationID are the environment's.
	Domain         string `json:"domain"`
	VerificationID string `json:"verificationId"`
	Stopped        bool   `json:"stopped,omitzero"`
	// Failure says why the last write failed as it was stored.
	Failure string `json:"failure,omitzero"`
	// Revisions is never empty, and has the oldest first. The last has the body's template.
	Revisions []revision `json:"revisions"`
	// GeneratedSuffixes counts the suffixes that were numbered.
	GeneratedSuffixes int `json:"generated,omitzero"`
}

type revision struct {
	Name     string    `json:"name"`
	Template template  `json:"template"`
	Created  time.Time `json:"created"`
	// Pending is set until its images are found. If one cannot be, Unmade says why: clients
	// then no longer see the revision, and the next write forgets it.
	Pending bool   `json:"pending,omitzero"`
	Unmade  string `json:"unmade,omitzero"`
	// Proven is set once it has been ready.
	Proven     bool      `json:"proven,omitzero"`
	Active     bool      `json:"active,omitzero"`
	LastActive time.Time `json:"lastActive,omitzero"`
}

func (a app) key(account string) workload.Key { return workload.Key{Account: account, ID: a.Workload} }
func (a app) configuration() configuration    { return a.Body.Properties.Configuration }
func (a app) isSingle() bool                  { return a.configuration().Mode == single }
func (a app) latest() *revision               { return &a.Revisions[len(a.Revisions)-1] }

// revision returns nil if the app has none of that name.
func (a app) revision(name string) *revision {
	i := slices.IndexFunc(a.Revisions, func(r revision) bool { return strings.EqualFold(r.Name, name) })
	if i < 0 {
		return nil
	}
	return &a.Revisions[i]
}

func (a app) active() []revision {
	return slices.DeleteFunc(slices.Clone(a.Revisions), func(r revision) bool { return !r.Active })
}

// made returns the revisions that clients see.
func (a app) made() []revision {
	return slices.DeleteFunc(slices.Clone(a.Revisions), func(r revision) bool { return r.Unmade != "" })
}

// latestName is that of the last revision that clients see. It is empty if there is none.
func (a app) latestName() string {
	for _, r := range slices.Backward(a.Revisions) {
		if r.Unmade == "" {
			return r.Name
		}
	}
	return ""
}

// applyStatus copies from the engine's status which revisions have been ready
// and, in Single mode, which have been replaced. It reports whether that changed the app.
func (a *app) applyStatus(status workload.Status) (changed bool) {
	// A revision replaces others only once it is made: until then its write may fail.
	var successor *revision
	if n := len(status.Revisions); n > 0 && a.isSingle() {
		if last := a.revision(status.Revisions[n-1].Name); last != nil && !last.Pending && last.Unmade == "" {
			successor = last
		}
	}
	for _, seen := range status.Revisions {
		r := a.revision(seen.Name)
		if r == nil {
			continue
		}
		if seen.Proven && !r.Proven {
			r.Proven, changed = true, true
		}
		if successor != nil && r != successor && r.Active && !seen.Latest {
			r.Active, r.LastActive, changed = false, successor.Created, true
		}
	}
	return changed
}

// update makes the app what a request asks for, or says all that is wrong with that.
func (a *app) update(sent appBody, patch bool, e environment, report *api.Report) error {
	before, lastSuffix, wellFormed := *a, a.Body.Properties.Template.Suffix, len(report.List) == 0
	if t := &sent.Properties.Template; len(a.Revisions) > 0 && a.latest().Unmade != "" && a.latest().Template.Suffix != "" {
		// The last suffix is still unused, and azurerm does not send it again.
		t.Suffix, lastSuffix = cmp.Or(t.Suffix, lastSuffix), ""
	}
	a.Revisions, a.Failure = a.made(), ""
	sent.inherit(a.Body.resource, report)
	a.setBody(sent, e, report)
	a.addRevisionIfChanged(lastSuffix, report)
	a.checkIngress(report)
	requestCheck{Report: report, app: *a, before: before, environment: e, patch: patch}.run()
	a.purgeRevisions()
	if !wellFormed {
		return report.Err()
	}
	return withRefusalCode(report.Err())
}

// setBody completes and checks a body, but for what depends on revisions, and makes it the app's.
func (a *app) setBody(sent appBody, e environment, report *api.Report) {
	before, p := a.Body.Properties, &sent.Properties
	if hostPart.check(report, "name", sent.Name, maxAppName); sent.Name[0] <= '9' {
		report.Add("name", "must start with a letter")
	}
	if regionOf(sent.Location) != regionOf(e.Body.Location) {
		report.Add("location", "must be that of the environment, %s", e.Body.Location)
	}
	if before.EnvironmentID != "" && before.EnvironmentID != e.Body.ID {
		report.Add("properties.environmentId", "must stay %s: an app cannot move", before.EnvironmentID)
	}
	p.EnvironmentID, p.ManagedEnvironmentID, p.readOnlyProperties = e.Body.ID, e.Body.ID, readOnlyProperties{}
	p.Configuration.fillDefaults()
	p.Template.fillDefaults()

	p.Configuration.check(report, before.Configuration)
	check := templateCheck{Report: report, template: p.Template, configuration: p.Configuration, environment: e}
	check.run()
	check.size(p.Profile)
	a.Body, a.Domain, a.VerificationID = sent, e.Body.Properties.Domain, e.Body.Properties.CustomDomain.VerificationID
}

// addRevisionIfChanged makes a revision if the template is new. azurerm leaves out a suffix
// that has not changed, and still expects to read it back.
func (a *app) addRevisionIfChanged(lastSuffix string, report *api.Report) {
	t := &a.Body.Properties.Template
	made, suffix := *t, t.Suffix
	t.Suffix = cmp.Or(suffix, lastSuffix)
	if len(a.Revisions) > 0 && t.sameAs(a.latest().Template) && (t.Suffix == lastSuffix || a.revisionName(suffix) == a.latest().Name) {
		return
	}

	field := templatePath.Field("revisionSuffix")
	if suffix != "" {
		hostPart.check(report, field, suffix, maxLabel-len(a.revisionName("")))
		if a.revision(a.revisionName(suffix)) != nil {
			report.Add(field, "must be new, or left out, when the template changes: the revision %s exists", a.revisionName(suffix))
		}
	}
	if suffix == "" && len(a.Revisions) == 0 {
		suffix = workload.RandomID(workload.LowerAlphanumeric, generatedLength)
	}
	for suffix == "" || made.Suffix == "" && a.revision(a.revisionName(suffix)) != nil {
		a.GeneratedSuffixes++
		suffix = fmt.Sprintf("%0*d", generatedLength, a.GeneratedSuffixes)
	}
	a.Revisions = append(a.Revisions, revision{Name: a.revisionName(suffix), Template: made, Created: time.Now().UTC(), Pending: true, Active: true})
}

func (a app) revisionName(suffix string) string { return a.Body.Name + revisionSeparator + suffix }

// purgeRevisions forgets the oldest inactive revisions beyond the limit, but none that the traffic names.
func (a *app) purgeRevisions() {
	excess := len(a.Revisions) - len(a.active()) - cmp.Or(a.configuration().MaxInactive, maxInactive)
	latest := a.latest().Name
	a.Revisions = slices.DeleteFunc(a.Revisions, func(r revision) bool {
		hasTraffic := slices.ContainsFunc(a.traffic(), func(t trafficWeight) bool { return strings.EqualFold(t.Revision, r.Name) })
		if r.Active || r.Name == latest || hasTraffic {
			return false
		}
		excess--
		return excess >= 0
	})
}

func (a app) traffic() []trafficWeight {
	if in := a.configuration().Ingress; in != nil {
		return in.Traffic
	}
	return nil
}

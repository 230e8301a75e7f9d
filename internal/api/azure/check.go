package azure

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxPort       = 65535
	maxAppName    = 32
	maxSecretName = 253
	maxSeconds    = 1<<31 - 1

	configurationPath api.Path = "properties.configuration"
	templatePath      api.Path = "properties.template"
)

func (c configuration) hasSecret(name string) bool {
	return slices.ContainsFunc(c.Secrets, func(s secret) bool { return s.Name == name })
}

func (c configuration) checkSecretRef(report *api.Report, field, name string) {
	if !c.hasSecret(name) {
		report.Add(field, "must name one of configuration.secrets, not %.70q", name)
	}
}

// check lets a secret that was there before come without its value, as a read gives it.
func (c configuration) check(report *api.Report, before configuration) {
	report.Range(configurationPath.Field("maxInactiveRevisions"), c.MaxInactive, 0, maxInactive)
	names := uniqueNames{report: report}
	for i, s := range c.Secrets {
		at := configurationPath.Key("secrets").Index(i)
		partName.check(report, at.Field("name"), s.Name, maxSecretName)
		names.add(at.Field("name"), s.Name)
		if s.isReference() {
			s.checkReference(report, at)
		} else if s.Value == nil && !before.hasSecret(s.Name) {
			report.Add(at.Field("value"), "is required")
		}
	}
	servers := uniqueNames{report: report}
	for i, r := range c.Registries {
		at := configurationPath.Key("registries").Index(i)
		report.Text(at.Field("server"), r.Server, 253)
		servers.add(at.Field("server"), registryHost(r.Server))
		if r.Identity == "" || r.Password != "" {
			report.Text(at.Field("username"), r.User, 253)
			c.checkSecretRef(report, at.Field("passwordSecretRef"), r.Password)
		}
	}
}

// checkIngress comes after the request's own revision is made, which its traffic may name.
func (a app) checkIngress(report *api.Report) {
	in, at := a.configuration().Ingress, configurationPath.Key("ingress")
	if in == nil {
		return
	}
	exposed := uniqueNames{report: report}
	checkPorts := func(at api.Path, p portMapping, isTCP bool) {
		if isTCP || p.TargetPort != workload.ListeningPort {
			report.Range(at.Field("targetPort"), p.TargetPort, 1, maxPort)
		}
		report.Range(at.Field("exposedPort"), p.ExposedPort, 0, maxPort)
	}
	checkPorts(at, in.portMapping, in.Transport == tcpTransport)
	if in.Transport == tcpTransport {
		exposed.add(at.Field("exposedPort"), in.exposedText())
	}
	for i, p := range in.MorePorts {
		at := at.Key("additionalPortMappings").Index(i)
		checkPorts(at, p, true)
		exposed.add(at.Field("exposedPort"), p.exposedText())
	}
	for i, r := range in.Restrictions {
		at := at.Key("ipSecurityRestrictions").Index(i)
		report.Text(at.Field("name"), r.Name, 253)
		if !r.network().Addr().Is4() {
			report.Add(at.Field("ipAddressRange"), "must be an IPv4 address or range, such as 192.0.2.0/24, not %.70q", r.Range)
		}
		if r.Action == "" || r.Action != in.Restrictions[0].Action {
			report.Add(at.Field("action"), "must be Allow in all rules, or Deny in all")
		}
	}
	a.checkTraffic(report, at.Key("traffic"))
}

// network returns the zero prefix for what is no range.
func (r restriction) network() netip.Prefix {
	text := r.Range
	if !strings.Contains(text, "/") {
		text += "/32"
	}
	network, _ := netip.ParsePrefix(text)
	return network.Masked()
}

func (a app) checkTraffic(report *api.Report, list api.Path) {
	labels, total := uniqueNames{report: report}, 0
	for i, t := range a.configuration().Ingress.Traffic {
		at := list.Index(i)
		report.Range(at.Field("weight"), t.Weight, 0, 100)
		total += t.Weight
		if t.Label != "" {
			hostPart.check(report, at.Field("label"), t.Label, maxLabel-len(a.Body.Name+labelSeparator))
			labels.add(at.Field("label"), t.Label)
		}
		switch r := a.revision(t.Revision); {
		case t.Latest:
		case r == nil:
			report.Add(at.Field("revisionName"), "must name a revision of the app, such as %s, unless latestRevision is true", a.latest().Name)
		case r.Unmade != "":
		case !r.Active && t.Weight > 0 && !a.isSingle():
			report.Add(at.Field("revisionName"), "must name an active revision: activate %s first", r.Name)
		}
	}
	if total != 100 {
		report.Add(string(list), "must have weights that add up to 100, not %d", total)
	}
}

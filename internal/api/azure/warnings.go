package azure

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const maxUnknownKeysShown = 10

// firstRelayPort and the next are those on which the Docker runtime's relay listens for itself.
const firstRelayPort = 65533

// warn makes an event of each remark that was not made before.
func (s service) warn(key workload.Key, given, warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(given, warning) {
			s.Events(workload.Event{Workload: key, Warning: true, Reason: workload.ReasonConfig, Message: warning})
		}
	}
}

// warnings say what a resource asks for and will not get.
type warnings []string

func (r *warnings) onlyStored(asked bool, what, consequence string) {
	if asked {
		*r = append(*r, fmt.Sprintf("%s is only stored: %s.", what, consequence))
	}
}

func (e environment) warnings() (r warnings) {
	p := e.Body.Properties
	r.onlyStored(p.Logs.Workspace != nil || p.Logs.Destination == "azure-monitor", "The destination of logs", "read them with `bunnysim logs`")
	r.onlyStored(isSet(p.Network), "vnetConfiguration", "all apps share one network")
	r.onlyStored(isSet(p.Ingress), "ingressConfiguration", "the ingress keeps its defaults")
	r.onlyStored(p.PeerAuthentication.MTLS.Enabled, "peerAuthentication", "apps call each other in plain HTTP")
	r.onlyStored(p.PublicAccess == "Disabled", "publicNetworkAccess", "external ingress still answers")
	r.onlyStored(p.ZoneRedundant, "zoneRedundant", "there are no zones")
	r.onlyStored(p.CustomDomain.DNSSuffix != "", "The custom DNS suffix", "apps answer under defaultDomain alone")
	r.onlyStored(e.Body.Identity.Type != "" && e.Body.Identity.Type != noIdentity, "The identity", "no token is issued for it")
	return r
}

func (a app) warnings() (r warnings) {
	c := a.configuration()
	var dapr struct{ Enabled bool }
	_ = json.Unmarshal(c.Dapr, &dapr) // it is off unless it says otherwise
	r.onlyStored(dapr.Enabled, "Dapr", "no sidecar runs")
	r.onlyStored(a.Body.Identity.Type != noIdentity, "The identity", "containers get no token for it")
	r.onlyStored(isSet(c.Runtime), "configuration.runtime", "no agent is added")
	r.onlyStored(isSet(c.Service), "configuration.service", "no add-on runs")
	for _, registry := range c.Registries {
		r.onlyStored(registry.Password == "", "The identity for "+registry.Server, "its images are pulled without a login")
	}
	if c.Ingress != nil {
		r.addIngress(*c.Ingress)
	}
	for _, p := range a.tcpPorts() {
		switch p.exposed() {
		case firstRelayPort, firstRelayPort + 1:
			r = append(r, fmt.Sprintf("Other apps cannot call the TCP port %d, which bunnysim's relay uses: give it another exposedPort.", p.exposed()))
		case workload.PeerHTTPPort:
			r = append(r, "Other apps cannot call the TCP port 80, which carries HTTP between apps: give it another exposedPort.")
		}
	}
	r.addTemplate(a.Body.Properties.Template)
	return r
}

func (r *warnings) addIngress(in ingress) {
	r.onlyStored(isSet(in.CustomDomains), "ingress.customDomains", "the app answers under its fqdn alone")
	r.onlyStored(in.ClientCertificate != "" && !strings.EqualFold(in.ClientCertificate, "ignore"), "ingress.clientCertificateMode", "no certificate is asked for")
}

func (r *warnings) addTemplate(t template) {
	r.onlyStored(len(t.ServiceBinds) > 0, "template.serviceBinds", "no variable is added")
	for _, rule := range t.Scale.Rules {
		r.onlyStored(rule.isOnlyStored(), fmt.Sprintf("The scale rule %q", rule.Name), "it adds no replica, and one is kept running in its place")
	}
	for _, v := range t.Volumes {
		r.onlyStored(v.MountOptions != "", "mountOptions of the volume "+v.Name, "it is a local volume")
	}
	for _, c := range slices.Concat(t.InitContainers, t.Containers) {
		for _, m := range c.Mounts {
			v, _ := t.volume(m.Volume)
			r.onlyStored(m.SubPath != "" && v.Type != secretVolume, fmt.Sprintf("subPath of %s in the container %s", m.Path, c.Name), "the whole volume is mounted")
		}
		for _, p := range c.Probes {
			r.onlyStored(p.Grace != nil, fmt.Sprintf("The grace period of the %s probe of %s", p.Type, c.Name), "the template's applies")
			r.onlyStored(p.TCP != nil && p.TCP.Host != "", fmt.Sprintf("The host of the %s probe of %s", p.Type, c.Name), "the replica itself is called")
		}
	}
}

func unknownKeys(report *api.Report) []string {
	if len(report.Unknown) == 0 {
		return nil
	}
	keys := strings.Join(report.Unknown[:min(len(report.Unknown), maxUnknownKeysShown)], ", ")
	return []string{fmt.Sprintf("The request has keys that bunnysim does not know, and ignores: %.1000s. Are they misspelt?", keys)}
}

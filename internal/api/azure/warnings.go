package azure

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const maxUnknownKeysShown = 10

// firstRelayPort and the next two are those on which the Docker runtime's relay listens for itself.
const firstRelayPort = 65532

// warn makes an event of each warning that the resource did not have before.
func (s *service) warn(key workload.Key, before, now warnings) {
	for _, warning := range now {
		if !slices.Contains(before, warning) {
			s.Events(workload.Event{Workload: key, Warning: true, Reason: workload.ReasonConfig, Message: warning})
		}
	}
}

// warnings say what a resource asks for and will not get.
type warnings []string

func (w *warnings) onlyStored(asked bool, what, consequence string) {
	if asked {
		*w = append(*w, fmt.Sprintf("%s is only stored: %s.", what, consequence))
	}
}

func (e environment) warnings() (w warnings) {
	p := e.Body.Properties
	w.onlyStored(p.Logs.Workspace != nil || p.Logs.Destination == "azure-monitor", "The destination of logs", "read them with `bunnysim logs`")
	w.onlyStored(isSet(p.Network), "vnetConfiguration", "all apps share one network")
	w.onlyStored(isSet(p.Ingress), "ingressConfiguration", "the ingress keeps its defaults")
	w.onlyStored(p.PeerAuthentication.MTLS.Enabled, "peerAuthentication", "apps call each other in plain HTTP")
	w.onlyStored(p.PublicAccess == "Disabled", "publicNetworkAccess", "external ingress still answers")
	w.onlyStored(p.ZoneRedundant, "zoneRedundant", "there are no zones")
	w.onlyStored(p.CustomDomain.DNSSuffix != "", "The custom DNS suffix", "apps answer under defaultDomain alone")
	return w
}

func (a app) warnings() (w warnings) {
	c := a.configuration()
	w.onlyStored(c.hasDapr(), "Dapr", "no sidecar runs")
	w.onlyStored(isSet(c.Runtime), "configuration.runtime", "no agent is added")
	w.onlyStored(isSet(c.Service), "configuration.service", "no add-on runs")
	if c.Ingress != nil {
		w.addIngress(*c.Ingress)
	}
	for _, p := range a.tcpPorts() {
		switch p.exposed() {
		case firstRelayPort, firstRelayPort + 1, firstRelayPort + 2:
			w = append(w, fmt.Sprintf("Other apps cannot call the TCP port %d, which bunnysim's relay uses: give it another exposedPort.", p.exposed()))
		case workload.PeerHTTPPort:
			w = append(w, "Other apps cannot call the TCP port 80, which carries HTTP between apps: give it another exposedPort.")
		}
	}
	w.addTemplate(a.Body.Properties.Template)
	return w
}

func (w *warnings) addIngress(in ingress) {
	w.onlyStored(isSet(in.CustomDomains), "ingress.customDomains", "the app answers under its fqdn alone")
	w.onlyStored(in.ClientCertificate != "" && !strings.EqualFold(in.ClientCertificate, "ignore"), "ingress.clientCertificateMode", "no certificate is asked for")
}

func (w *warnings) addTemplate(t template) {
	w.onlyStored(len(t.ServiceBinds) > 0, "template.serviceBinds", "no variable is added")
	for _, rule := range t.Scale.Rules {
		if q, ok := rule.queue(); ok {
			*w = append(*w, fmt.Sprintf("The scale rule %q asks no real service. It wants a replica for each %v of a length that is 0 until you set it: "+
				`PUT /_sim/queues/%s with {"length": 20}.`, rule.Name, q.PerPod, url.PathEscape(q.Name)))
		}
	}
	for _, v := range t.Volumes {
		w.onlyStored(v.MountOptions != "", "mountOptions of the volume "+v.Name, "it is a local volume")
	}
	for _, c := range slices.Concat(t.InitContainers, t.Containers) {
		for _, m := range c.Mounts {
			v, _ := t.volume(m.Volume)
			w.onlyStored(m.SubPath != "" && v.Type != secretVolume, fmt.Sprintf("subPath of %s in the container %s", m.Path, c.Name), "the whole volume is mounted")
		}
		for _, p := range c.Probes {
			w.onlyStored(p.Grace != nil, fmt.Sprintf("The grace period of the %s probe of %s", p.Type, c.Name), "the template's applies")
			w.onlyStored(p.TCP != nil && p.TCP.Host != "", fmt.Sprintf("The host of the %s probe of %s", p.Type, c.Name), "the replica itself is called")
		}
	}
}

func unknownKeys(report *api.Report) warnings {
	if len(report.Unknown) == 0 {
		return nil
	}
	keys := strings.Join(report.Unknown[:min(len(report.Unknown), maxUnknownKeysShown)], ", ")
	return warnings{fmt.Sprintf("The request has keys that bunnysim does not know, and ignores: %.1000s. Are they misspelt?", keys)}
}

package azure

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// requestTimeout is how long the platform's ingress waits for an answer, and so for a replica.
const requestTimeout = 240 * time.Second

const affinityCookie = "acaAffinity"

// host is the name of the app, or of one of its revisions or labels.
func (a app) host(name string) string {
	if in := a.configuration().Ingress; in != nil && !in.External {
		return name + ".internal." + a.Domain
	}
	return name + "." + a.Domain
}

// fqdn is empty for an app without ingress.
func (a app) fqdn(name string) string {
	if a.configuration().Ingress == nil {
		return ""
	}
	return a.host(name)
}

// weights says how visitors of the app's own name are divided. Single mode ignores ingress.traffic.
func (a app) weights() []trafficWeight {
	if a.isSingle() {
		return []trafficWeight{{Latest: true, Weight: 100}}
	}
	return a.traffic()
}

// tcpPorts are the ports of the ingress that are not HTTP.
func (a app) tcpPorts() []portMapping {
	switch in := a.configuration().Ingress; {
	case in == nil:
		return nil
	case in.Transport == tcpTransport:
		return append([]portMapping{in.portMapping}, in.MorePorts...)
	default:
		return in.MorePorts
	}
}

// peers lets the apps of the environment call a host by its name, and the app itself by its bare name too.
// A route names only its own app as a caller: the group joins the callers of all its routes.
func (a app) peers(name string) workload.Peers {
	peers := workload.Peers{Group: a.Domain, Callers: []string{a.Workload}}
	switch {
	case a.configuration().Ingress == nil:
	case name == a.Body.Name:
		peers.Names = []string{name, a.host(name)}
	default:
		peers.Names = []string{a.host(name)}
	}
	return peers
}

// routes are named so that the app's own host sorts first.
func (a app) routes(account string) []workload.Route {
	in := a.configuration().Ingress
	if in == nil {
		// This route serves nothing. It makes the app a caller of the others.
		return []workload.Route{{Key: workload.Key{Account: account, ID: a.prefix() + "caller"}, Name: a.Body.Name, Peers: a.peers(a.Body.Name)}}
	}
	var routes []workload.Route
	add := func(id string, route workload.Route, port int, weights ...trafficWeight) {
		route.Key, route.Hold = workload.Key{Account: account, ID: a.prefix() + id}, requestTimeout
		for _, r := range in.Restrictions {
			if r.Action == allow {
				route.Allow = append(route.Allow, r.network())
			} else {
				route.Deny = append(route.Deny, r.network())
			}
		}
		for _, w := range weights {
			target := workload.Target{Workload: a.Workload, Revision: workload.LatestRevision, Port: port, Weight: w.Weight}
			if r := a.revision(w.Revision); !w.Latest && r != nil && r.Unmade == "" {
				target.Revision = r.Name
			}
			target.HTTP2 = in.Transport == http2Transport && len(route.Hosts) > 0
			route.Targets = append(route.Targets, target)
		}
		routes = append(routes, route)
	}
	addHost := func(kind, name string, weights ...trafficWeight) {
		route := workload.Route{Name: name, Hosts: []string{a.host(name)}, Internal: !in.External, RequireTLS: !in.AllowInsecure}
		route.Timeout, route.CORS, route.Peers = requestTimeout, translateCORS(in.CORS), a.peers(name)
		if in.isSticky() {
			route.Sticky = &workload.Sticky{Cookie: affinityCookie, Issue: true}
		}
		add(kind+"/"+name, route, in.TargetPort, weights...)
	}

	for _, p := range a.tcpPorts() {
		route := workload.Route{Name: a.Body.Name, Port: p.exposed(), Networks: []string{"tcp"}, Internal: !p.External, Peers: a.peers(a.Body.Name)}
		add("port/"+p.exposedText(), route, p.TargetPort, a.weights()...)
	}
	if in.Transport == tcpTransport {
		return routes
	}
	addHost("app", a.Body.Name, a.weights()...)
	for _, t := range in.Traffic {
		if t.Label != "" {
			addHost("label", a.Body.Name+labelSeparator+t.Label, t)
		}
	}
	for _, r := range a.active() {
		addHost("revision", r.Name, trafficWeight{Revision: r.Name, Weight: 100})
	}
	return routes
}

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

// weights says how visitors of the app's own name are divided. Single mode ignores the weights.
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

// routes are named so that the app's own host sorts first. The callers are the workloads of its environment.
func (a app) routes(account string, callers []string) []workload.Route {
	in := a.configuration().Ingress
	if in == nil {
		return nil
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
			if !w.Latest {
				target.Revision = a.revision(w.Revision).Name
			}
			target.HTTP2 = in.Transport == http2Transport && len(route.Hosts) > 0
			route.Targets = append(route.Targets, target)
		}
		routes = append(routes, route)
	}
	peers := func(name string) workload.Peers {
		if name == a.Body.Name {
			return workload.Peers{Callers: callers, Names: []string{name, a.host(name)}}
		}
		return workload.Peers{Callers: callers, Names: []string{a.host(name)}}
	}
	addHost := func(kind, name string, weights ...trafficWeight) {
		route := workload.Route{Name: name, Hosts: []string{a.host(name)}, Internal: !in.External, RequireTLS: !in.AllowInsecure}
		route.Timeout, route.CORS, route.Peers = requestTimeout, translateCORS(in.CORS), peers(name)
		if in.isSticky() {
			route.Sticky = &workload.Sticky{Cookie: affinityCookie, Issue: true}
		}
		add(kind+"/"+name, route, in.TargetPort, weights...)
	}

	for _, p := range a.tcpPorts() {
		route := workload.Route{Name: a.Body.Name, Port: p.exposed(), Networks: []string{"tcp"}, Internal: !p.External, Peers: peers(a.Body.Name)}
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

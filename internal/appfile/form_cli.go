package appfile

import (
	"cmp"
	"fmt"
)

// fromCLI rearranges the official CLI's bunny.jsonc.
func (r *reader) fromCLI(root *value) *value {
	r.ignore(root, "version", "sites")
	app := r.get(root, "app")
	source := r.get(app, "containers")
	containers, volumes, names := app.asList(), app.asList(), endpointNames{}
	if r.expect(source, object) {
		for _, m := range source.members {
			c := r.container(m.value, m.asText(m.key), volumes)
			containers.items = append(containers.items, c.with("endpoints", r.cliEndpoints(m.value, names)).with("probes", r.cliProbes(m.value)))
		}
	}
	return r.pick(app, "id", "name").
		with("autoScaling", r.get(app, "scaling")).
		with("regionSettings", r.regions(r.get(app, "regions"))).
		with("containerTemplates", containers).
		with("volumes", volumes)
}

// endpointNames holds the names that are taken, each with the last number that was put behind it.
type endpointNames map[string]int

// next names an endpoint after its type, with a number if that is taken: cdn, cdn-2.
func (taken endpointNames) next(kind string) string {
	name := kind
	for taken[name] > 0 {
		taken[kind]++
		name = fmt.Sprintf("%s-%d", kind, taken[kind])
	}
	return name
}

func (r *reader) cliEndpoints(container *value, names endpointNames) *value {
	endpoints := container.asList()
	for _, e := range r.items(r.get(container, "endpoints")) {
		ports := e.asList()
		for _, port := range r.items(r.get(e, "ports")) {
			ports.items = append(ports.items, port.asObject().with("containerPort", r.get(port, "container")).with("exposedPort", r.get(port, "public")))
		}
		kind, ssl := r.choice(r.require(e, "type"), "cdn", "anycast"), r.get(e, "ssl")
		name := r.get(e, "name")
		if name == nil {
			name = e.asText(names.next(kind))
		}
		names[name.text] = max(names[name.text], 1)
		endpoint := e.asObject().with("displayName", name)
		endpoints.items = append(endpoints.items, endpoint)
		if kind != "cdn" {
			endpoint.with("anycast", anycast(e, ports))
			continue
		}
		if ssl == nil {
			ssl = e.asText("true")
			r.note(e, `has no "ssl", which defaults to true: the container is spoken to over TLS. For plain HTTP, set it to false`)
		}
		endpoint.with("cdn", e.asObject().with("isSslEnabled", ssl).with("portMappings", ports))
	}
	return endpoints
}

func (r *reader) cliProbes(container *value) *value {
	probes := container.asObject()
	for _, role := range []string{"startup", "readiness", "liveness"} {
		probe := r.get(r.get(container, "probes"), role)
		if probe == nil {
			continue
		}
		request, key := probe.asObject().with("portNumber", r.probePort(container, probe)), "grpc"
		switch r.choice(r.require(probe, "type"), "http", "tcp", "grpc") {
		case "http":
			request, key = request.with("path", cmp.Or(r.get(probe, "path"), probe.asText("/"))), "httpGet"
		case "tcp":
			key = "tcpSocket"
		}
		probes.with(role, probe.asObject().with(key, probe.asObject().with("request", request)))
	}
	return probes
}

// probePort falls back on the first port of the container's endpoints.
func (r *reader) probePort(container, probe *value) *value {
	if port := r.get(probe, "port"); port != nil {
		return port
	}
	for _, e := range r.items(r.get(container, "endpoints")) {
		if ports := r.items(r.get(e, "ports")); len(ports) > 0 {
			port := r.get(ports[0], "container")
			r.note(probe, "has no port, so it asks the endpoint's, %s", r.text(port))
			return port
		}
	}
	return r.require(probe, "port")
}

package appfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

const defaultRegion = "DE"

// readAPI reads the body of the API's request, or that of its answer.
func (r *reader) readAPI(root *value) {
	r.ignore(root, "status", "displayEndpoint", "containerInstances", "networkSettings")
	r.ignore(r.get(root, "regionSettings"), "provisioningType")
	containers := r.items(r.get(root, "containerTemplates"))
	for _, c := range containers {
		r.nestEndpoints(c)
	}
	r.decode(reflect.ValueOf(&r.App).Elem(), root, "")
	r.ID, r.App.ID = string(r.App.ID), ""

	for i, c := range containers {
		r.Sources = append(r.Sources, r.readImage(i, c))
	}
	// These come last, since a problem of the app hides later ones within it.
	if len(containers) == 0 && len(r.problems) == 0 {
		r.problem(root, "has no container")
	}
	if r.App.Name == "" {
		r.problem(root, "has no name")
	}
	r.fillDefaults(root)
}

func (r *reader) fillDefaults(root *value) {
	if r.App.RuntimeType == "" {
		r.App.RuntimeType = mc.RuntimeShared
	}
	if r.App.AutoScaling == nil {
		r.App.AutoScaling = &mc.AutoScaling{Min: 1, Max: 1}
	}
	regions := &r.App.RegionSettings
	for _, ids := range [][]string{regions.Allowed, regions.Required} {
		for i, id := range ids {
			ids[i] = strings.ToUpper(strings.TrimSpace(id))
		}
	}
	if len(regions.Allowed)+len(regions.Required) == 0 {
		regions.Required = []string{defaultRegion}
		r.note(root, "names no region, so it runs in %s", defaultRegion)
	}
	if len(regions.Allowed) == 0 {
		regions.Allowed = slices.Clone(regions.Required)
	}
}

// nestEndpoints rewrites the endpoints that say their kind in "type", as the
// API's answers and the templates do, into those of a request.
func (r *reader) nestEndpoints(container *value) {
	for _, e := range r.items(r.get(container, "endpoints")) {
		if e.has("cdn") || e.has("anycast") || e.has("internalIp") || r.get(e, "type") == nil {
			r.ignore(e, "id", "type")
			continue
		}
		r.ignore(e, "id", "publicHost", "pullZoneId", "internalIpAddresses", "publicIpAddresses")
		ports := r.get(e, "portMappings")
		if ports == nil {
			ports = e.asList(r.pick(e, "containerPort", "exposedPort", "protocols"))
		}
		cdn := r.pick(e, "isSslEnabled", "stickySessions")
		switch r.choice(r.get(e, "type"), "cdn", "anycast", "publicIp", "internalIp") {
		case "cdn":
			e.with("cdn", cdn.with("portMappings", ports))
		case "anycast":
			e.with("anycast", anycast(e, ports))
		default:
			e.with("internalIp", e.asObject().with("portMappings", ports))
		}
	}
}

func anycast(endpoint, ports *value) *value {
	return endpoint.asObject().with("type", endpoint.asText(string(mc.IPv4))).with("portMappings", ports)
}

// pick returns an object with those members of v that the API calls the same.
func (r *reader) pick(v *value, keys ...string) *value {
	picked := v.asObject()
	for _, key := range keys {
		picked.with(key, r.get(v, key))
	}
	return picked
}

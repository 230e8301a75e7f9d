package compose

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

// maxProbePeriod keeps Compose's usual 30 seconds from holding up each start.
const maxProbePeriod = 5

// isPrivate knows the ports of databases, queues, mail and debuggers. Compose
// files publish them for the developer, and an endpoint would for the internet.
func isPrivate(port uint32) bool {
	return slices.Contains([]uint32{
		22, 25, 1025, 1433, 1521, 2181, 2345, 3306, 4222, 5005, 5432, 5672, 5678, 6379, 9003, 9042, 9092, 9200, 9229, 11211, 26257, 27017,
	}, port)
}

func speaksHTTP(port types.ServicePortConfig) bool {
	if port.AppProtocol != "" {
		return strings.HasPrefix(port.AppProtocol, "http")
	}
	return port.Protocol != "udp" && !isPrivate(port.Target)
}

func (t *translation) setPorts(service types.ServiceConfig, c *mc.ContainerRequest) {
	for _, port := range service.Ports {
		target, protocol := int(port.Target), cmp.Or(port.Protocol, "tcp")
		published, _ := strconv.Atoi(port.Published) // 0 for none, or a range to choose from
		if published != 0 && protocol == "tcp" && !slices.Contains(t.Published, Port{published, target}) {
			t.Published = append(t.Published, Port{published, target})
		}
		key := fmt.Sprintf("%d/%s", target, protocol)
		if other, taken := t.listeners[key]; taken {
			if other != service.Name {
				t.problem(service.Name, "listens on port %d, and so does %s: containers share one network, so give one of them another port", target, other)
			}
			continue
		}
		t.listeners[key] = service.Name
		subject := fmt.Sprintf("%s:%d", service.Name, target)
		endpoint := mc.EndpointRequest{DisplayName: fmt.Sprintf("%.38s-%d", service.Name, target)}
		switch {
		case speaksHTTP(port):
			endpoint.CDN = &mc.CDNRequest{SSLEnabled: target == 443 || port.AppProtocol == "https", PortMappings: []mc.PortMapping{{ContainerPort: target}}}
			t.noteOf("a CDN endpoint leads to %s; give a port that does not speak HTTP `app_protocol: tcp`", subject)
		case protocol == "tcp" && port.AppProtocol == "":
			t.noteOf("an endpoint is public, so none leads to %s; `bunnysim dev` and `port-forward` reach it", subject)
			continue
		default:
			mapping := mc.PortMapping{ContainerPort: target, ExposedPort: new(cmp.Or(published, target)), Protocols: []mc.Protocol{mc.TCP}}
			if protocol == "udp" {
				mapping.Protocols[0], endpoint.DisplayName = mc.UDP, endpoint.DisplayName+"-udp"
			}
			endpoint.Anycast = &mc.AnycastRequest{Type: mc.IPv4, PortMappings: []mc.PortMapping{mapping}}
			t.noteOf("an Anycast endpoint leads to %s", subject)
		}
		c.Endpoints = append(c.Endpoints, endpoint)
	}
}

// setProbe makes a readiness probe of a health check. Compose restarts no unhealthy container, so there is no liveness probe.
func (t *translation) setProbe(service types.ServiceConfig, c *mc.ContainerRequest) {
	check := service.HealthCheck
	if check == nil || check.Disable || len(check.Test) < 2 {
		return
	}
	probe := &mc.Probe{InitialDelaySeconds: new(1), PeriodSeconds: new(maxProbePeriod)}
	command := strings.Join(check.Test[1:], " ")
	if request, ok := t.httpCheck(command); ok {
		probe.HTTPGet = &mc.HTTPProbe{Request: request}
		t.noteOf(probeNote, fmt.Sprintf("GET %s of %s:%d", request.Path, service.Name, request.Port))
	} else if port := checkedPort(service, command); port != 0 {
		probe.TCPSocket = &mc.TCPProbe{Request: mc.TCPProbeRequest{Port: port}}
		t.noteOf(probeNote, fmt.Sprintf("a connection to %s:%d", service.Name, port))
	} else {
		t.noteOf("the platform's probes run no command, and no port is known to ask instead, so the healthcheck is left out for %s", service.Name)
		return
	}
	if check.Interval != nil {
		probe.PeriodSeconds = new(min(seconds(*check.Interval), maxProbePeriod))
	}
	if check.Timeout != nil {
		probe.TimeoutSeconds = new(min(seconds(*check.Timeout), 3600))
	}
	if check.Retries != nil && *check.Retries > 0 {
		probe.FailureThreshold = new(int(min(*check.Retries, 1000)))
	}
	c.Probes.Readiness = probe
}

const probeNote = "the platform's probes run no command, so each healthcheck becomes a readiness probe: %s"

// httpCheck finds the container's own URL in a command such as curl's.
func (t *translation) httpCheck(command string) (mc.HTTPProbeRequest, bool) {
	address := regexp.MustCompile(`http://[^\s'"|;)]+`).FindString(command)
	if address == "" && regexp.MustCompile(`\b(curl|wget)\b`).MatchString(command) {
		address = "http://" + regexp.MustCompile(`\s(localhost|127\.0\.0\.1)[^\s'"|;)]*`).FindString(command)
	}
	u, err := url.Parse(strings.ReplaceAll(address, " ", ""))
	if err != nil || !slices.Contains(append([]string{"localhost", Loopback, "0.0.0.0", "::1"}, t.siblings.names...), u.Hostname()) {
		return mc.HTTPProbeRequest{}, false
	}
	port, _ := strconv.Atoi(u.Port()) // Parse has checked it
	return mc.HTTPProbeRequest{Path: u.RequestURI(), Port: cmp.Or(port, 80)}, true
}

// checkedPort returns the port that a well-known command asks, or else the service's first. It is 0 if there is none.
func checkedPort(service types.ServiceConfig, command string) int {
	if match := regexp.MustCompile(`(?:\s-[pP] |--port[ =]|\bnc .* |/dev/tcp/[^/]+/)(\d{2,5})\b`).FindStringSubmatch(command); match != nil {
		port, _ := strconv.Atoi(match[1])
		return port
	}
	programs := map[string]int{
		"pg_isready": 5432, "psql": 5432, "mysqladmin": 3306, "mysql": 3306, "mariadb-admin": 3306, "healthcheck.sh": 3306,
		"redis-cli": 6379, "valkey-cli": 6379, "mongo": 27017, "mongosh": 27017, "rabbitmq-diagnostics": 5672, "rabbitmqctl": 5672,
	}
	for word := range strings.FieldsSeq(command) {
		if port := programs[word[strings.LastIndexByte(word, '/')+1:]]; port != 0 {
			return port
		}
	}
	if i := slices.IndexFunc(service.Ports, func(port types.ServicePortConfig) bool { return port.Protocol != "udp" }); i >= 0 {
		return int(service.Ports[i].Target)
	}
	port, _ := strconv.Atoi(strings.TrimSuffix(cmp.Or(service.Expose...), "/tcp"))
	return port
}

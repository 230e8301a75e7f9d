package azure

import (
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type probe struct {
	Type      probeType `json:"type"`
	Delay     *int      `json:"initialDelaySeconds,omitzero"`
	Period    *int      `json:"periodSeconds,omitzero"`
	Timeout   *int      `json:"timeoutSeconds,omitzero"`
	Failures  *int      `json:"failureThreshold,omitzero"`
	Successes *int      `json:"successThreshold,omitzero"`
	Grace     *int      `json:"terminationGracePeriodSeconds,omitzero"`
	HTTP      *httpGet  `json:"httpGet,omitzero"`
	TCP       *socket   `json:"tcpSocket,omitzero"`
}

type socket struct {
	Host string `json:"host,omitzero"`
	Port int    `json:"port"`
}

type httpGet struct {
	socket
	Path    string            `json:"path,omitzero"`
	Scheme  scheme            `json:"scheme,omitzero"`
	Headers []workload.Header `json:"httpHeaders,omitempty"`
}

type probeType string

// Values implements api.Enum.
func (probeType) Values() []string { return []string{"Startup", "Readiness", "Liveness"} }

type scheme string

// Values implements api.Enum.
func (scheme) Values() []string { return []string{"HTTP", "HTTPS"} }

func (p probe) check(report *api.Report, at api.Path) {
	if p.Type == "" {
		report.Add(at.Field("type"), "is required: Startup, Readiness or Liveness")
	}
	// The limits are azurerm's. The specification's are lower, and Azure does not hold to them.
	report.Range(at.Field("initialDelaySeconds"), valueOr(p.Delay, 0), 0, 60)
	report.Range(at.Field("periodSeconds"), valueOr(p.Period, 0), 0, 240)
	report.Range(at.Field("timeoutSeconds"), valueOr(p.Timeout, 0), 0, 240)
	report.Range(at.Field("failureThreshold"), valueOr(p.Failures, 0), 0, 240)
	report.Range(at.Field("successThreshold"), valueOr(p.Successes, 0), 0, 10)
	switch {
	case (p.HTTP == nil) == (p.TCP == nil):
		report.Add(string(at), "must have either httpGet or tcpSocket")
	case p.TCP != nil:
		report.Range(at.Key("tcpSocket").Field("port"), p.TCP.Port, 1, maxPort)
	default:
		report.Range(at.Key("httpGet").Field("port"), p.HTTP.Port, 1, maxPort)
		for i, header := range p.HTTP.Headers {
			if !httpguts.ValidHeaderFieldName(header.Name) || !httpguts.ValidHeaderFieldValue(header.Value) {
				report.Add(string(at.Key("httpGet").Key("httpHeaders").Index(i)), "must have a name and a value that HTTP allows")
			}
		}
	}
}

// defaultProbes are what the first container of an app with ingress has, for each type that it leaves out.
func defaultProbes(port int) []probe {
	target := &socket{Port: port}
	return []probe{
		{Type: "Startup", Delay: new(1), Period: new(1), Timeout: new(3), Failures: new(240), TCP: target},
		{Type: "Readiness", Delay: new(3), Period: new(5), Timeout: new(5), Failures: new(48), TCP: target},
		{Type: "Liveness", TCP: target},
	}
}

// probesOf lets a later probe replace an earlier one of its type.
func probesOf(list []probe) workload.Probes {
	byType := map[probeType]*workload.Probe{}
	for _, p := range list {
		byType[p.Type] = p.translate()
	}
	return workload.Probes{Startup: byType["Startup"], Readiness: byType["Readiness"], Liveness: byType["Liveness"]}
}

// withoutZeros leaves out the numbers that are 0, which as in Kubernetes ask for the default.
func (p probe) withoutZeros() probe {
	p.Delay, p.Period, p.Timeout = nilIfZero(p.Delay), nilIfZero(p.Period), nilIfZero(p.Timeout)
	p.Failures, p.Successes = nilIfZero(p.Failures), nilIfZero(p.Successes)
	return p
}

func (p probe) translate() *workload.Probe {
	p = p.withoutZeros()
	out := &workload.Probe{
		Delay: seconds(valueOr(p.Delay, 0)), Period: seconds(valueOr(p.Period, 10)), Timeout: seconds(valueOr(p.Timeout, 1)),
		FailureThreshold: valueOr(p.Failures, 3), SuccessThreshold: valueOr(p.Successes, 1),
	}
	if get := p.HTTP; get != nil {
		out.HTTP = &workload.HTTPCheck{Port: get.Port, Path: "/" + strings.TrimPrefix(get.Path, "/"), TLS: get.Scheme == "HTTPS", Host: get.Host, Headers: get.Headers}
	} else {
		out.TCP = &workload.TCPCheck{Port: p.TCP.Port}
	}
	return out
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

package workload

import (
	"errors"
	"fmt"
	"time"
)

// ErrRuntimeAway marks a fault of bunnysim's own means, such as an engine that
// does not answer or a relay that is down. It says nothing about the pod, so it
// is never counted against one.
var ErrRuntimeAway = errors.New("the container runtime is unreachable")

// Probes are a container's checks. Each may be nil.
type Probes struct {
	Startup   *Probe `json:"startup,omitzero"`
	Readiness *Probe `json:"readiness,omitzero"`
	Liveness  *Probe `json:"liveness,omitzero"`
}

// ProbeRole says what a probe decides.
type ProbeRole string

// The roles of a probe.
const (
	Startup   ProbeRole = "startup"
	Readiness ProbeRole = "readiness"
	Liveness  ProbeRole = "liveness"
)

// ProbeRoles lists the roles in the order in which they come into play.
func ProbeRoles() []ProbeRole { return []ProbeRole{Startup, Readiness, Liveness} }

// Of returns the probe of a role, or nil.
func (p Probes) Of(role ProbeRole) *Probe {
	switch role {
	case Startup:
		return p.Startup
	case Readiness:
		return p.Readiness
	default:
		return p.Liveness
	}
}

// Probe is a repeated check. Exactly one of HTTP, TCP, GRPC and Command is set.
type Probe struct {
	// Delay and Period are platform time. Timeout is real time.
	Delay            time.Duration `json:"delay,omitzero"`
	Period           time.Duration `json:"period"`
	Timeout          time.Duration `json:"timeout"`
	FailureThreshold int           `json:"failureThreshold"`
	SuccessThreshold int           `json:"successThreshold"`

	HTTP    *HTTPCheck    `json:"http,omitzero"`
	TCP     *TCPCheck     `json:"tcp,omitzero"`
	GRPC    *GRPCCheck    `json:"grpc,omitzero"`
	Command *CommandCheck `json:"command,omitzero"`
}

// Allowance is the time from a container's start to the check at which a probe
// that never passes reaches its failure threshold. It is zero for nil.
func (p *Probe) Allowance() time.Duration {
	if p == nil {
		return 0
	}
	return p.Delay + time.Duration(p.FailureThreshold-1)*p.Period
}

// Port is the port that a probe asks. It is zero for a command, and for nil.
func (p *Probe) Port() int {
	switch {
	case p == nil:
		return 0
	case p.HTTP != nil:
		return p.HTTP.Port
	case p.TCP != nil:
		return p.TCP.Port
	case p.GRPC != nil:
		return p.GRPC.Port
	}
	return 0
}

// HTTPCheck is a GET of Path, which may hold a query.
type HTTPCheck struct {
	Port int    `json:"port"`
	Path string `json:"path,omitzero"`
	// Status, if set, is the only status that passes.
	Status int `json:"status,omitzero"`
	// TLS is spoken without checking the certificate.
	TLS bool `json:"tls,omitzero"`
	// Host replaces the pod's IP in the Host header. It is still the pod that is asked.
	Host    string   `json:"host,omitzero"`
	Headers []Header `json:"headers,omitempty"`
}

// Header is a header of an HTTP request.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// TCPCheck opens a connection.
type TCPCheck struct {
	Port int `json:"port"`
}

// GRPCCheck calls the standard gRPC health service.
type GRPCCheck struct {
	Port    int    `json:"port"`
	Service string `json:"service,omitzero"`
}

// CommandCheck runs a command inside the container. It passes if that exits with 0.
type CommandCheck struct {
	Args []string `json:"args"`
}

// ProbeResult is the outcome of one check.
type ProbeResult struct {
	Role   ProbeRole `json:"role"`
	Time   time.Time `json:"time"`
	Passed bool      `json:"passed"`
	// Cause says what was asked and what went wrong. It is empty on a pass.
	Cause string `json:"cause,omitzero"`
	// Count is the number of like results in a row, and Threshold the number
	// of them that changes the probe's verdict.
	Count     int `json:"count"`
	Threshold int `json:"threshold"`
}

// Failure describes a result that did not pass.
func (r ProbeResult) Failure() string {
	if r.Count > r.Threshold {
		return fmt.Sprintf("%s probe failed (%d in a row): %s", r.Role, r.Count, r.Cause)
	}
	return fmt.Sprintf("%s probe failed (%d of %d): %s", r.Role, r.Count, r.Threshold, r.Cause)
}

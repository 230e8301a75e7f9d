package bunnysimtest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// PodTemplate describes a pod: containers that share a network and a life cycle.
type PodTemplate struct {
	Containers []Container   `json:"containers"`
	Restart    RestartPolicy `json:"restart,omitzero"`
	// Grace is the real time between SIGTERM and SIGKILL.
	Grace time.Duration `json:"grace,omitzero"`
}

// Hash identifies the template. A rollout starts when it changes.
func (t PodTemplate) Hash() string {
	data, _ := json.Marshal(t) // only a NaN fails, and no answer holds one
	sum := sha256.Sum256(append(data, '\n'))
	return hex.EncodeToString(sum[:8])
}

// RestartPolicy says what follows a container's exit. The first restart is at once; later
// ones wait Backoff, doubled each time up to MaxBackoff, unless the platform has delays of its own.
type RestartPolicy struct {
	Backoff    time.Duration `json:"backoff,omitzero"`
	MaxBackoff time.Duration `json:"maxBackoff,omitzero"`
	// ResetAfter is how long a container must run for its exits to be forgiven.
	ResetAfter time.Duration `json:"resetAfter,omitzero"`
	// Limit is the number of restarts in a row that are tried. Zero is no limit.
	Limit int `json:"limit,omitzero"`
}

// Container is one process of a pod.
type Container struct {
	// Name is unique in the pod. It is the user's text, and may hold anything.
	Name  string `json:"name"`
	Image Image  `json:"image"`
	// Command replaces the image's entrypoint, and Args its CMD. A Command
	// without Args runs with none.
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	WorkDir string   `json:"workDir,omitzero"`
	Env     []EnvVar `json:"env,omitempty"`
	Mounts  []Mount  `json:"mounts,omitempty"`
	Probes  Probes   `json:"probes,omitzero"`
	Limits  Limits   `json:"limits,omitzero"`

	SecretFiles []SecretFile `json:"secretFiles,omitempty"`
	Role        Role         `json:"role,omitzero"`
	// After must hold before the container first starts. Containers stop in the reverse order.
	After []Dependency `json:"after,omitempty"`
}

// Role says what a container's end means for its pod. It is empty for one that is
// restarted alone, or else "essential", "auxiliary", "setup" or "once".
type Role string

// Dependency is a condition on another container of the pod.
type Dependency struct {
	Container string    `json:"container"`
	Condition Condition `json:"condition"`
}

// Condition is "launched", "healthy", "finished" or "succeeded".
type Condition string

// SecretFile is a file that holds the value that a stored secret has when the container starts.
type SecretFile struct {
	Path   string `json:"path"`
	Secret string `json:"secret"`
}

// Image says what a container runs.
type Image struct {
	// Repository includes the registry's host: "docker.io/library/httpd".
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitzero"`
	// Digest beats Tag. For an image that was never pushed it is the image's ID.
	Digest     string `json:"digest,omitzero"`
	AlwaysPull bool   `json:"alwaysPull,omitzero"`
	// Login is the ID of the stored secret that the registry is asked with.
	Login string `json:"login,omitzero"`
}

// String returns the reference that decides what runs.
func (i Image) String() string {
	if i.Digest != "" {
		return i.Repository + "@" + i.Digest
	}
	return i.Repository + ":" + i.Tag
}

// EnvVar is a variable. Its value is Value, followed by the fact that From
// names, or by the value that a stored secret has when the container starts.
type EnvVar struct {
	Name   string `json:"name"`
	Value  string `json:"value,omitzero"`
	From   Fact   `json:"from,omitzero"`
	Secret string `json:"secret,omitzero"`
}

// Fact is a value that is known only when a container starts: "podId", "podIp",
// "hostIp", "region" or "endpoints".
type Fact string

// Mount puts the pod's instance of a volume into a container.
type Mount struct {
	// Volume is the ID of one of the spec's volumes.
	Volume   string `json:"volume"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"readOnly,omitzero"`
}

// Limits caps what a container may use. Zero is no cap.
type Limits struct {
	CPUs        float64 `json:"cpus,omitzero"`
	MemoryBytes int64   `json:"memoryBytes,omitzero"`
}

// Probes are a container's checks. Each may be nil.
type Probes struct {
	Startup   *Probe `json:"startup,omitzero"`
	Readiness *Probe `json:"readiness,omitzero"`
	Liveness  *Probe `json:"liveness,omitzero"`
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

package workload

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
	sum := sha256.New()
	// Encoding fails only on a NaN limit, which no stored template can hold.
	_ = json.NewEncoder(sum).Encode(t)
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// RestartPolicy says what follows a container's exit. The first restart is at
// once; later ones wait Backoff, doubled each time up to MaxBackoff.
// Rules.RestartDelays overrides those waits.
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

// Role says what a container's end means for its pod.
type Role string

// The roles of a container. A pod is ready when its services and essential containers are.
const (
	// Service is restarted alone.
	Service Role = ""
	// Essential is restarted with the whole pod.
	Essential Role = "essential"
	// Auxiliary is restarted alone, and the pod serves without it.
	Auxiliary Role = "auxiliary"
	// Setup is run until it exits with 0.
	Setup Role = "setup"
	// Once is run once, however it ends.
	Once Role = "once"
)

// Dependency is a condition on another container of the pod.
type Dependency struct {
	Container string    `json:"container"`
	Condition Condition `json:"condition"`
}

// Condition is how far a container must have come.
type Condition string

// The conditions of a dependency. Only the roles Setup and Once finish.
const (
	Launched  Condition = "launched"
	Healthy   Condition = "healthy"
	Finished  Condition = "finished"
	Succeeded Condition = "succeeded"
)

// SecretFile is a file that holds the value that a Secret has when the container starts.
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
	// Login is the ID of the Secret that the registry is asked with.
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
// names, or by the value that a Secret has when the container starts.
type EnvVar struct {
	Name   string `json:"name"`
	Value  string `json:"value,omitzero"`
	From   Fact   `json:"from,omitzero"`
	Secret string `json:"secret,omitzero"`
}

// Fact is something that is known only when a container starts.
type Fact string

// The facts that a variable can hold.
const (
	FactPodID  Fact = "podId"
	FactPodIP  Fact = "podIp"
	FactHostIP Fact = "hostIp"
	FactRegion Fact = "region"
	// FactEndpoints is the addresses of the workload's routes, with commas between.
	FactEndpoints Fact = "endpoints"
)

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

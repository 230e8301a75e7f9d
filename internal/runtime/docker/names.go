package docker

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/docker/docker/api/types/filters"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// The labels on bunnysim's containers, networks and volumes.
const (
	// LabelInstance and LabelRole are on every object.
	LabelInstance = "bunnysim.instance"
	LabelRole     = "bunnysim.role"

	LabelAccount   = "bunnysim.account"
	LabelApp       = "bunnysim.app"
	LabelAppName   = "bunnysim.app-name"
	LabelPod       = "bunnysim.pod"
	LabelRegion    = "bunnysim.region"
	LabelHash      = "bunnysim.hash"
	LabelContainer = "bunnysim.container"
	LabelVolume    = "bunnysim.volume"
	// LabelProcess tells which process a relay serves.
	LabelProcess = "bunnysim.process"
	// LabelClaim holds a Claim, as JSON.
	LabelClaim = "bunnysim.claim"
)

// The values of LabelRole.
const (
	RoleSandbox = "sandbox"
	RoleApp     = "app"
	RoleRelay   = "relay"
	// RoleOneOff is a container that runs one command with an app's settings.
	RoleOneOff = "one-off"
	// RoleTask is a short-lived container that prepares, measures or copies volumes.
	RoleTask    = "task"
	RoleNetwork = "network"
	RoleVolume  = "volume"
	RoleClaim   = "claim"
)

// preparerSuffix follows the name of a volume in that of the task which prepares it.
const preparerSuffix = "-new"

// labelLostAndFound tells whoever finishes a volume to make that folder.
const labelLostAndFound = "bunnysim.lost-and-found"

// names names and labels an instance's objects. A name follows from what the
// object is for, so that a retry finds what a call with a lost reply made.
type names struct {
	instance string
	prefix   string
}

func newNames(instance string) names {
	return names{instance: instance, prefix: "bunnysim-" + digest(instance)}
}

func (n names) network() string              { return n.prefix }
func (n names) relay() string                { return n.prefix + "-relay" }
func (n names) meter() string                { return n.prefix + "-meter" }
func (n names) sandbox(pod string) string    { return n.prefix + "-pod-" + pod }
func (n names) app(pod, name string) string  { return n.sandbox(pod) + "-" + digest(name) }
func (n names) oneOff(pod, id string) string { return n.sandbox(pod) + "-once-" + digest(id) }
func (n names) volume(id string) string      { return n.prefix + "-volume-" + digest(id) }
func (n names) claim(text string) string     { return n.prefix + "-claim-" + digest(text) }
func (n names) preparer(id string) string    { return n.volume(id) + preparerSuffix }
func (n names) copier(id string) string      { return n.volume(id) + "-copy" }
func (n names) loadedImages() string         { return loadedPrefix + digest(n.instance) }

func (n names) loadedFilter() filters.Args {
	return filters.NewArgs(filters.Arg("reference", strings.TrimPrefix(n.loadedImages(), "docker.io/")))
}

func (n names) labels(role string) map[string]string {
	return map[string]string{LabelInstance: n.instance, LabelRole: role}
}

func (n names) podLabels(role string, pod runtime.PodConfig) map[string]string {
	labels := n.labels(role)
	labels[LabelAccount] = pod.Workload.Account
	labels[LabelApp] = pod.Workload.ID
	labels[LabelAppName] = pod.Name
	labels[LabelPod] = pod.ID
	labels[LabelRegion] = pod.Region
	labels[LabelHash] = pod.Hash
	return labels
}

// filter matches the instance's objects that also have these labels, each "name" or "name=value".
func (n names) filter(labels ...string) filters.Args {
	args := filters.NewArgs(filters.Arg("label", LabelInstance+"="+n.instance))
	for _, label := range labels {
		args.Add("label", label)
	}
	return args
}

// digest stands in for text that may hold anything.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

package gamelift

import (
	"fmt"
	"strings"

	dockername "github.com/distribution/reference"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// The types of container group.
const (
	gameServerGroup  = "GAME_SERVER"
	perInstanceGroup = "PER_INSTANCE"
)

// The statuses of a version.
const (
	copying = "COPYING"
	ready   = "READY"
	failed  = "FAILED"
)

// version is one version of a container group definition. Only the end of its copying changes it.
type version struct {
	identity
	content
	ARN           string `json:"ContainerGroupDefinitionArn"`
	CreationTime  timestamp
	VersionNumber int    `required:"yes" range:"1.."`
	Status        string `required:"yes" oneof:"COPYING READY FAILED"`
	StatusReason  string `json:",omitzero"`
}

// identity is what all versions of a definition share.
type identity struct {
	Name               string `required:"yes" range:"1..128" form:"name"`
	ContainerGroupType string `json:",omitzero" oneof:"GAME_SERVER PER_INSTANCE"`
}

// content is what an update can change. An update needs none of it, so checkContent says what is required.
type content struct {
	OperatingSystem    string             `json:",omitzero" oneof:"AMAZON_LINUX_2023"`
	TotalMemory        *int               `json:"TotalMemoryLimitMebibytes,omitzero" range:"4..1024000"`
	TotalVcpu          *float64           `json:"TotalVcpuLimit,omitzero" range:"0.125..10"`
	GameServer         *gameServer        `json:"GameServerContainerDefinition,omitzero"`
	Support            []supportContainer `json:"SupportContainerDefinitions,omitempty" range:"0..10"`
	VersionDescription *string            `json:",omitzero" range:"1..1024"`
}

// container is the members that both kinds of container have.
type container struct {
	ContainerName       string             `required:"yes" range:"1..128" form:"name"`
	ImageURI            string             `json:"ImageUri" required:"yes" range:"1..255" form:"image"`
	ResolvedImageDigest string             `json:",omitzero" form:"digest"`
	DependsOn           []dependency       `json:",omitempty" range:"1..10"`
	EnvironmentOverride []variable         `json:",omitempty" range:"1..20"`
	MountPoints         []mountPoint       `json:",omitempty" range:"1..10"`
	PortConfiguration   *portConfiguration `json:",omitzero"`
	LinuxCapabilities   *capabilities      `json:",omitzero"`
	Vcpu                *float64           `json:",omitzero" range:"0.125..10"`
}

type gameServer struct {
	container
	ServerSdkVersion string `required:"yes" range:"1..128" form:"version"`
}

type supportContainer struct {
	container
	Essential   *bool        `json:",omitzero"`
	HealthCheck *healthCheck `json:",omitzero"`
	MemoryLimit *int         `json:"MemoryHardLimitMebibytes,omitzero" range:"4..1024000"`
}

type dependency struct {
	ContainerName string `required:"yes" range:"1..128" form:"name"`
	Condition     string `required:"yes" oneof:"START COMPLETE SUCCESS HEALTHY"`
}

// waitsForExit reports whether the dependency is met only by its target's exit.
func (d dependency) waitsForExit() bool { return d.Condition == "COMPLETE" || d.Condition == "SUCCESS" }

type variable struct {
	Name  string `required:"yes" range:"1..255"`
	Value string `required:"yes" range:"1..255"`
}

type mountPoint struct {
	InstancePath  string  `required:"yes" range:"1..1024" form:"path"`
	ContainerPath *string `json:",omitzero" range:"1..1024" form:"path"`
	AccessLevel   string  `json:",omitzero" oneof:"READ_ONLY READ_AND_WRITE"`
}

type portConfiguration struct {
	ContainerPortRanges []protocolRange `required:"yes" range:"1..100"`
}

type portRange struct {
	FromPort int `required:"yes" range:"1..60000"`
	ToPort   int `required:"yes" range:"1..60000"`
}

func (r portRange) size() int { return r.ToPort - r.FromPort + 1 }

func (r portRange) overlaps(other portRange) bool {
	return r.FromPort <= other.ToPort && other.FromPort <= r.ToPort
}

type protocolRange struct {
	portRange
	Protocol string `required:"yes" oneof:"TCP UDP"`
}

type capabilities struct {
	Include []string `json:",omitzero" range:"0..37" form:"capability"`
}

type healthCheck struct {
	Command     []string `required:"yes" range:"1..20" each:"1..255"`
	Interval    *int     `json:",omitzero" range:"60..300"`
	Timeout     *int     `json:",omitzero" range:"30..60"`
	Retries     *int     `json:",omitzero" range:"5..10"`
	StartPeriod *int     `json:",omitzero" range:"0..300"`
}

// args reads the command as Docker does. There are none if nothing is to be checked.
func (h *healthCheck) args() []string {
	switch {
	case h == nil, h.Command[0] == "NONE":
		return nil
	case h.Command[0] == "CMD-SHELL" && len(h.Command) > 1:
		return []string{"/bin/sh", "-c", strings.Join(h.Command[1:], " ")}
	case h.Command[0] == "CMD", h.Command[0] == "CMD-SHELL":
		return h.Command[1:]
	}
	return h.Command
}

// groupContainer is a container of either kind, as a part of its group.
type groupContainer struct {
	*container
	// path is where a request has it.
	path        string
	essential   bool
	healthCheck *healthCheck
	memoryLimit *int
}

// containers lists the group's containers, the game server first.
func (c content) containers() (containers []groupContainer) {
	if c.GameServer != nil {
		containers = append(containers, groupContainer{container: &c.GameServer.container, path: "GameServerContainerDefinition", essential: true})
	}
	for i, s := range c.Support {
		path := fmt.Sprintf("SupportContainerDefinitions[%d]", i)
		containers = append(containers, groupContainer{&c.Support[i].container, path, or(s.Essential, false), s.HealthCheck, s.MemoryLimit})
	}
	return containers
}

// reservedVcpu is the sum of what the containers ask for.
func (c content) reservedVcpu() (sum float64) {
	for _, m := range c.containers() {
		sum += or(m.Vcpu, 0)
	}
	return sum
}

func (c content) portCount() (count int) {
	for _, m := range c.containers() {
		for _, r := range m.portRanges() {
			count += r.size()
		}
	}
	return count
}

func (c content) clearDigests() {
	for _, m := range c.containers() {
		m.ResolvedImageDigest = ""
	}
}

func (c container) portRanges() []protocolRange {
	return or(c.PortConfiguration, portConfiguration{}).ContainerPortRanges
}

// image returns the image that the container names, pinned to its digest once that is resolved.
func (c container) image() (workload.Image, error) {
	named, err := dockername.ParseDockerRef(c.ImageURI)
	if err != nil {
		return workload.Image{}, err
	}
	image := workload.Image{Repository: named.Name(), Digest: c.ResolvedImageDigest}
	if taggedRef, ok := named.(dockername.Tagged); ok {
		image.Tag = taggedRef.Tag()
	}
	if digested, ok := named.(dockername.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

package gamelift

import (
	"fmt"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// port is a container port of one running group, for one protocol.
type port struct {
	group, container, protocol string
	number                     int
	// wanted is its connection port on the instance. All instances share one address here, so it may be taken.
	wanted int
}

func (g group) ports() (ports []port) {
	for _, m := range g.version.containers() {
		for _, r := range m.portRanges() {
			for number := r.FromPort; number <= r.ToPort; number++ {
				ports = append(ports, port{g.name, m.ContainerName, r.Protocol, number, g.firstPort + len(ports)})
			}
		}
	}
	return ports
}

func (p port) openedBy(permission permission) bool {
	return permission.Protocol == p.protocol && permission.overlaps(portRange{p.wanted, p.wanted})
}

func (p port) route(fleet workload.Key) workload.Route {
	network := strings.ToLower(p.protocol)
	return workload.Route{
		Key:      workload.Key{Account: fleet.Account, ID: fmt.Sprintf("%s/%s/%s/%d", fleet.ID, p.group, network, p.number)},
		Name:     p.group + " " + p.container,
		Port:     p.wanted,
		Networks: []string{network},
		Targets:  []workload.Target{{Workload: fleet.ID, Revision: p.group, Port: p.number, Weight: 1}},
	}
}

func (f fleet) routes(account string) (routes []workload.Route) {
	for _, g := range f.groups() {
		for _, p := range g.ports() {
			routes = append(routes, p.route(f.key(account)))
		}
	}
	return routes
}

type portMappingsInput struct {
	fleetRef
	ContainerGroupType string  `required:"yes" oneof:"GAME_SERVER PER_INSTANCE"`
	ComputeName        *string `range:"1..1024"`
	InstanceID         *string `json:"InstanceId" range:"1..256"`
	ContainerName      *string `range:"1..128"`
}

type portMappingsAnswer struct {
	fleetNames
	Location                    string
	ContainerGroupDefinitionArn string
	ContainerGroupType          string
	ComputeName                 string `json:",omitzero"`
	InstanceID                  string `json:"InstanceId"`
	ContainerGroupPortMappings  []containerPorts
}

type containerPorts struct {
	containerNames
	ContainerPortMappings []portMapping
}

type portMapping struct {
	ContainerPort int
	// ConnectionPort is left out if no port was free.
	ConnectionPort int `json:",omitzero"`
	Protocol       string
}

func (h *handlers) describePortMappings(from caller, in portMappingsInput) (portMappingsAnswer, error) {
	f, err := h.liveFleet(from, in.fleetRef)
	if err != nil {
		return portMappingsAnswer{}, err
	}
	g, err := in.groupOf(f.fleet)
	if err != nil {
		return portMappingsAnswer{}, err
	}
	answer := portMappingsAnswer{
		fleetNames: f.names(), Location: g.location, InstanceID: g.instance.ID,
		ContainerGroupDefinitionArn: g.version.ARN, ContainerGroupType: in.ContainerGroupType,
	}
	if g.isCompute() {
		answer.ComputeName = g.name
	}
	for _, c := range f.containers(g) {
		if c.ContainerName != or(in.ContainerName, c.ContainerName) {
			continue
		}
		mappings := []portMapping{}
		for _, p := range g.ports() {
			if p.container == c.ContainerName {
				mappings = append(mappings, portMapping{p.number, int(h.address(f, p).Port()), p.protocol})
			}
		}
		answer.ContainerGroupPortMappings = append(answer.ContainerGroupPortMappings, containerPorts{c, mappings})
	}
	if len(answer.ContainerGroupPortMappings) == 0 {
		return answer, refuse(notFound, "The group %q has no container %q.", g.version.Name, *in.ContainerName)
	}
	return answer, nil
}

// groupOf finds the group that the request means.
func (in portMappingsInput) groupOf(f fleet) (group, error) {
	if in.ContainerGroupType == gameServerGroup {
		if in.ComputeName == nil {
			return group{}, refuse(invalidRequest, "ComputeName is required for a GAME_SERVER group. ListCompute gives the names.")
		}
		g, err := f.computeNamed(*in.ComputeName)
		if err == nil && g.instance.ID != or(in.InstanceID, g.instance.ID) {
			err = refuse(invalidRequest, "The compute %s runs on the instance %s, not on %q.", g.name, g.instance.ID, *in.InstanceID)
		}
		return g, err
	}
	if in.InstanceID == nil || in.ComputeName != nil {
		return group{}, refuse(invalidRequest, "A PER_INSTANCE group is named by an InstanceId, and no ComputeName.")
	}
	for _, g := range f.groups() {
		if !g.isCompute() && g.instance.ID == *in.InstanceID {
			return g, nil
		}
	}
	return group{}, refuse(notFound, "The fleet %s has no per-instance group on an instance %q.", f.ID, *in.InstanceID)
}

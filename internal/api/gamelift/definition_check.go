package gamelift

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	// maxGameServerSupport is the number of support containers that fit beside a game server.
	maxGameServerSupport = 8
	// vcpuSlack forgives the rounding of a sum such as 0.2 + 0.4.
	vcpuSlack = 1e-9
)

// checkContent holds a whole version, whose members keep their own rules, to the rules between them.
func checkContent(groupType string, c content) error {
	var p checker
	if c.OperatingSystem == "" {
		p.Add("OperatingSystem", "is required")
	}
	p.checkKinds(groupType, c)
	p.checkLimits(groupType, c)
	containers := c.containers()
	for i, m := range containers {
		if earlier := find(containers[:i], m.ContainerName); earlier != nil {
			p.Add(m.path+".ContainerName", "must be unique in the group, but %s is named %q too", earlier.path, m.ContainerName)
		}
		if _, err := m.image(); err != nil {
			p.Add(m.path+".ImageUri", "must name an image, such as my-server:1.0: %v", err)
		}
		if h := m.healthCheck; h != nil && h.Command[0] != "NONE" && len(h.args()) == 0 {
			p.Add(m.path+".HealthCheck.Command", "must have a command after %s", h.Command[0])
		}
		p.checkDependencies(m, containers)
		p.checkMounts(m)
	}
	p.checkPorts(containers)
	p.checkCycles(containers)
	return p.err()
}

func find(containers []groupContainer, name string) *groupContainer {
	if i := slices.IndexFunc(containers, func(m groupContainer) bool { return m.ContainerName == name }); i >= 0 {
		return &containers[i]
	}
	return nil
}

func (p *checker) checkKinds(groupType string, c content) {
	if groupType == gameServerGroup {
		if c.GameServer == nil {
			p.Add("GameServerContainerDefinition", "is required in a GAME_SERVER group")
		}
		if len(c.Support) > maxGameServerSupport {
			p.Add("SupportContainerDefinitions", "must have at most %d items in a GAME_SERVER group, not %d", maxGameServerSupport, len(c.Support))
		}
		return
	}
	if c.GameServer != nil {
		p.Add("GameServerContainerDefinition", "must be left out of a PER_INSTANCE group")
	}
	if !slices.ContainsFunc(c.Support, func(s supportContainer) bool { return or(s.Essential, false) }) {
		p.Add("SupportContainerDefinitions", "must have an essential container in a PER_INSTANCE group")
	}
}

func (p *checker) checkLimits(groupType string, c content) {
	if c.TotalMemory == nil {
		p.Add("TotalMemoryLimitMebibytes", "is required")
	}
	for _, m := range c.containers() {
		if c.TotalMemory != nil && or(m.memoryLimit, 0) > *c.TotalMemory {
			p.Add("TotalMemoryLimitMebibytes", "must be at least the hard limit of the container %q, %d, not %d", m.ContainerName, *m.memoryLimit, *c.TotalMemory)
		}
	}
	switch {
	case c.TotalVcpu != nil:
		if reserved := c.reservedVcpu(); reserved > *c.TotalVcpu+vcpuSlack {
			p.Add("TotalVcpuLimit", "must be at least the sum of the containers' Vcpu, %.6g, not %v", reserved, *c.TotalVcpu)
		}
	case groupType == perInstanceGroup:
		p.Add("TotalVcpuLimit", "is required in a PER_INSTANCE group")
	case c.GameServer == nil || c.GameServer.Vcpu == nil:
		p.Add("TotalVcpuLimit", "is required, unless the game server container has a Vcpu")
	}
}

func (p *checker) checkDependencies(m groupContainer, containers []groupContainer) {
	for i, d := range m.DependsOn {
		at := fmt.Sprintf("%s.DependsOn[%d]", m.path, i)
		switch target := find(containers, d.ContainerName); {
		case target == nil:
			p.Add(at+".ContainerName", "must name a container of the group, which has none named %q", d.ContainerName)
		case d.waitsForExit() && target.essential:
			p.Add(at+".Condition", "cannot be %s, since %q is essential: its exit restarts the group", d.Condition, d.ContainerName)
		case d.Condition == "HEALTHY" && len(target.healthCheck.args()) == 0:
			p.Add(at+".Condition", "cannot be HEALTHY, since %q has no health check", d.ContainerName)
		}
	}
}

// checkCycles reports the first cycle of dependencies that it finds.
func (p *checker) checkCycles(containers []groupContainer) {
	acyclic := map[string]bool{}
	var walk func(trail []string, name string) []string
	walk = func(trail []string, name string) []string {
		if i := slices.Index(trail, name); i >= 0 {
			return append(trail[i:], name)
		}
		if m := find(containers, name); m != nil && !acyclic[name] {
			for _, d := range m.DependsOn {
				if cycle := walk(append(trail, name), d.ContainerName); cycle != nil {
					return cycle
				}
			}
		}
		acyclic[name] = true
		return nil
	}
	for _, m := range containers {
		if cycle := walk(nil, m.ContainerName); cycle != nil {
			p.Add(find(containers, cycle[0]).path+".DependsOn", "must not form a cycle: %s", strings.Join(cycle, " -> "))
			return
		}
	}
}

func (m mountPoint) containerPath() string { return path.Clean(or(m.ContainerPath, m.InstancePath)) }

func (p *checker) checkMounts(m groupContainer) {
	for i, mount := range m.MountPoints {
		at, target := fmt.Sprintf("%s.MountPoints[%d].ContainerPath", m.path, i), mount.containerPath()
		if target == "/" {
			p.Add(at, "must be a path below /")
		} else if slices.ContainsFunc(m.MountPoints[:i], func(other mountPoint) bool { return other.containerPath() == target }) {
			p.Add(at, "must be unique in the container, but %q is mounted on twice", target)
		}
	}
}

// checkPorts refuses a port that is listed twice: the containers of a group share one network.
func (p *checker) checkPorts(containers []groupContainer) {
	type claim struct {
		protocolRange
		by string
	}
	var claims []claim
	for _, m := range containers {
		for i, r := range m.portRanges() {
			at := fmt.Sprintf("%s.PortConfiguration.ContainerPortRanges[%d]", m.path, i)
			if !p.checkOrder(at, r.portRange) {
				continue
			}
			if j := slices.IndexFunc(claims, func(c claim) bool { return c.Protocol == r.Protocol && c.overlaps(r.portRange) }); j >= 0 {
				p.Add(at, "must not overlap the %s ports %d to %d of the container %q", r.Protocol, claims[j].FromPort, claims[j].ToPort, claims[j].by)
			}
			claims = append(claims, claim{r, m.ContainerName})
		}
	}
}

func (p *checker) checkOrder(at string, r portRange) (kept bool) {
	if r.FromPort > r.ToPort {
		p.Add(at+".FromPort", "must be at most ToPort, %d, not %d", r.ToPort, r.FromPort)
	}
	return r.FromPort <= r.ToPort
}

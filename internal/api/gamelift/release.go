package gamelift

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

const (
	// defaultGroups caps "as many as fit", which could be dozens of copies that nobody asked for.
	defaultGroups = 4
	// The service keeps the ports from firstReservedPort up to firstConnectionPort for itself.
	firstReservedPort   = 4092
	firstConnectionPort = 4192
)

// release is a fleet's settings together with the versions that it runs. What
// it points to is never changed in place, so a copy of it is a release of its own.
type release struct {
	// Generation is the number of the deployment that brought it.
	Generation int `json:",omitzero"`
	// Settings have their defaults filled in.
	Settings   fleetSettings
	Calculated calculated `json:",omitzero"`
	GroupsFit  int        `json:",omitzero"`
	// Either version may be nil. A fleet without a game server is empty: it has no instances.
	GameServer  *version `json:",omitzero"`
	PerInstance *version `json:",omitzero"`
}

// calculated says which settings were never given, and so follow the definitions.
type calculated struct {
	Groups, Ports, Permissions bool `json:",omitzero"`
}

// definitionNames are the members of a request that say what a fleet is to run.
type definitionNames struct {
	GameServerName  *string `json:"GameServerContainerGroupDefinitionName,omitzero" range:"1..512" form:"definition"`
	PerInstanceName *string `json:"PerInstanceContainerGroupDefinitionName,omitzero" range:"1..512" form:"definition"`
}

// versions lists the release's versions, the game server's first.
func (r release) versions() []*version {
	return slices.DeleteFunc([]*version{r.GameServer, r.PerInstance}, func(v *version) bool { return v == nil })
}

func arnOf(v *version) string { return or(v, version{}).ARN }

// withDeployed returns the release with all from another that only a deployment can change.
func (r release) withDeployed(from release) release {
	settings := r.Settings
	settings.GroupsPerInstance, settings.LogConfiguration = from.Settings.GroupsPerInstance, from.Settings.LogConfiguration
	settings.ConnectionPorts, settings.Permissions = from.Settings.ConnectionPorts, from.Settings.Permissions
	from.Settings = settings
	return from
}

// runsLike reports whether the groups of one release would do for the other.
func (r release) runsLike(other release) bool {
	return arnOf(r.GameServer) == arnOf(other.GameServer) && arnOf(r.PerInstance) == arnOf(other.PerInstance) &&
		bytes.Equal(encoded(r.Settings), encoded(r.withDeployed(other).Settings))
}

// gameServersPerInstance is zero in an empty fleet, whatever was asked for.
func (r release) gameServersPerInstance() int {
	if r.GameServer == nil {
		return 0
	}
	return or(r.Settings.GroupsPerInstance, 0)
}

// portsPerInstance is the number of connection ports that an instance needs.
func (r release) portsPerInstance() (count int) {
	if r.GameServer != nil {
		count = r.gameServersPerInstance() * r.GameServer.portCount()
	}
	if r.PerInstance != nil {
		count += r.PerInstance.portCount()
	}
	return count
}

// checkSize holds a fleet of this many instances to bunnysim's limits.
func (r release) checkSize(instances int) error {
	tooMany := func(what string, count, limit int) error {
		return refuse(limitExceeded, "The fleet would have %d %s, and bunnysim allows a fleet %d.", count, what, limit)
	}
	groups := r.gameServersPerInstance()
	if r.PerInstance != nil {
		groups++
	}
	switch {
	case instances > maxInstances:
		return tooMany("instances", instances, maxInstances)
	case instances*groups > maxGroups:
		return tooMany("container groups", instances*groups, maxGroups)
	case instances*r.portsPerInstance() > maxPorts:
		return tooMany("mapped ports", instances*r.portsPerInstance(), maxPorts)
	}
	return nil
}

// choose gives a release the versions that a request names. It keeps those that the request does not.
func (s scope) choose(r *release, names definitionNames) error {
	gameServer, err := s.runnableVersion("GameServerContainerGroupDefinitionName", names.GameServerName, gameServerGroup)
	if err != nil {
		return err
	}
	perInstance, err := s.runnableVersion("PerInstanceContainerGroupDefinitionName", names.PerInstanceName, perInstanceGroup)
	r.GameServer, r.PerInstance = cmp.Or(gameServer, r.GameServer), cmp.Or(perInstance, r.PerInstance)
	return err
}

// configure fills in the settings that were not given, and checks that this many instances can run the release.
func (r *release) configure(instances int) error {
	s := &r.Settings
	if r.Calculated.Groups {
		s.GroupsPerInstance = nil
	}
	if r.Calculated.Ports {
		s.ConnectionPorts = nil
	}
	if r.Calculated.Permissions {
		s.Permissions = nil
	}
	s.fillDefaults()
	whole, err := sizeOfInstance(*s.InstanceType)
	if err != nil {
		return err
	}
	if r.GroupsFit, err = r.groupsThatFit(whole.forContainers()); err != nil {
		return err
	}
	if s.GroupsPerInstance == nil && r.GameServer != nil {
		s.GroupsPerInstance = new(min(r.GroupsFit, defaultGroups))
		for *s.GroupsPerInstance > 1 && r.checkSize(instances) != nil {
			*s.GroupsPerInstance--
		}
	}
	return cmp.Or(r.checkSize(instances), r.openPorts())
}

// runnableVersion returns the version that a member of the request names, if it names one and a fleet can run that.
func (s scope) runnableVersion(member string, nameOrARN *string, groupType string) (*version, error) {
	if nameOrARN == nil {
		return nil, nil
	}
	v, err := s.version(referenceTo(s.region, *nameOrARN))
	if err != nil {
		return nil, notFoundAs(err, invalidRequest) // The operation declares no such error.
	}
	var p checker
	if v.ContainerGroupType != groupType {
		p.Add(member, "must name a %s group, but %q is a %s group", groupType, v.Name, v.ContainerGroupType)
	}
	if v.Status != ready {
		p.Add(member, "must name a version that is READY, but version %d of %q is %s", v.VersionNumber, v.Name, v.Status)
	}
	if v.GameServer != nil && !runsInFleets(v.GameServer.ServerSdkVersion) {
		p.Add(member, "must name a group whose ServerSdkVersion is 5.2.0 or later, not %s", v.GameServer.ServerSdkVersion)
	}
	return &v, p.err()
}

func runsInFleets(sdkVersion string) bool {
	var major, minor int
	_, err := fmt.Sscanf(sdkVersion, "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 2)
}

func (s *fleetSettings) fillDefaults() {
	s.InstanceType = cmp.Or(s.InstanceType, new("c5.large"))
	s.BillingType = cmp.Or(s.BillingType, "ON_DEMAND")
	s.SessionProtection = cmp.Or(s.SessionProtection, "NoProtection")
	s.PlayerGatewayMode = cmp.Or(s.PlayerGatewayMode, "DISABLED")
	s.LogConfiguration = new(or(s.LogConfiguration, logSettings{}))
	s.LogConfiguration.LogDestination = cmp.Or(s.LogConfiguration.LogDestination, "CLOUDWATCH")
}

// groupsThatFit says how many game server groups fit into room, which is that of an instance.
// It refuses a release whose groups do not.
func (r release) groupsThatFit(room size) (int, error) {
	where := fmt.Sprintf("a %s (%v for containers)", *r.Settings.InstanceType, room)
	if v := r.PerInstance; v != nil {
		if room.holds(v.size()) == 0 {
			return 0, refuse(invalidRequest, "The group %q (%v) does not fit on %s.", v.Name, v.size(), where)
		}
		room, where = room.less(v.size()), fmt.Sprintf("%s beside the group %q (%v)", where, v.Name, v.size())
	}
	v := r.GameServer
	if v == nil {
		return 0, nil
	}
	switch fit, asked := room.holds(v.size()), or(r.Settings.GroupsPerInstance, 0); {
	case fit == 0:
		return 0, refuse(invalidRequest, "The group %q (%v) does not fit on %s.", v.Name, v.size(), where)
	case asked > fit:
		return 0, refuse(invalidRequest, "GameServerContainerGroupsPerInstance is %d, but only %d of the group %q (%v) fit on %s.", asked, fit, v.Name, v.size(), where)
	default:
		return fit, nil
	}
}

func defaultPermissions(ports portRange) []permission {
	return []permission{{protocolRange{ports, "UDP"}, "0.0.0.0/0"}}
}

// openPorts works out the connection ports and the permissions for them, or checks those that were given.
func (r *release) openPorts() error {
	s, needed := &r.Settings, r.portsPerInstance()
	s.ConnectionPorts = cmp.Or(s.ConnectionPorts, &portRange{firstConnectionPort, firstConnectionPort + needed})
	if s.Permissions == nil {
		s.Permissions = defaultPermissions(*s.ConnectionPorts)
	}
	var p checker
	check := func(at string, ports portRange) {
		if p.checkOrder(at, ports) && ports.overlaps(portRange{firstReservedPort, firstConnectionPort - 1}) {
			p.Add(at, "must not overlap the reserved ports %d to %d", firstReservedPort, firstConnectionPort-1)
		}
	}
	if check("InstanceConnectionPortRange", *s.ConnectionPorts); p.Err() != nil {
		return p.err()
	}
	if s.ConnectionPorts.size() < needed {
		p.Add("InstanceConnectionPortRange", "must hold the %d ports that an instance's groups have, not %d", needed, s.ConnectionPorts.size())
	}
	for i, permission := range s.Permissions {
		at := fmt.Sprintf("InstanceInboundPermissions[%d]", i)
		check(at, permission.portRange)
		if _, err := netip.ParsePrefix(permission.IPRange); err != nil {
			p.Add(at+".IpRange", "must be a network such as 0.0.0.0/0, not %.64q", permission.IPRange)
		}
	}
	return p.err()
}

// warnings says where the release behaves otherwise here than it would on the service.
func (r release) warnings() (warnings []string) {
	for _, v := range r.versions() {
		for _, m := range v.containers() {
			if wanted := or(m.LinuxCapabilities, capabilities{}).Include; len(wanted) > 0 {
				warnings = append(warnings, fmt.Sprintf("the container %s asks for the capabilities %v, and is granted none beyond Docker's defaults", m.ContainerName, wanted))
			}
		}
	}
	for _, place := range (fleet{release: r}).newInstance().Slots {
		for _, port := range (group{version: findVersion(r.versions(), place.Version), firstPort: place.Port}).ports() {
			if !slices.ContainsFunc(r.Settings.Permissions, port.openedBy) {
				return append(warnings, fmt.Sprintf("InstanceInboundPermissions do not open %s port %d, which leads to port %d of %s: it answers here, but would not on the service",
					port.protocol, port.wanted, port.number, port.container))
			}
		}
	}
	return warnings
}

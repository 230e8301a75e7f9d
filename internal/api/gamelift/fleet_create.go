package gamelift

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// defaultGroups caps "as many as fit", which could be dozens of copies that nobody asked for.
	defaultGroups = 4
	// The service keeps the ports from firstReservedPort up to firstConnectionPort for itself.
	firstReservedPort   = 4092
	firstConnectionPort = 4192
	// An instance can open sshPort, and no other below firstOpenPort.
	sshPort       = 22
	firstOpenPort = 1026
)

type createFleetInput struct {
	fleetSettings
	GameServerName  *string `json:"GameServerContainerGroupDefinitionName" range:"1..512" form:"definition"`
	PerInstanceName *string `json:"PerInstanceContainerGroupDefinitionName" range:"1..512" form:"definition"`
	Locations       []struct {
		Location string `required:"yes" range:"1..64" form:"name"`
	} `range:"1..100"`
	Tags []tag `range:"0..200"`
}

// check holds the request to the rules that the model has only in words.
func (in createFleetInput) check() error {
	var p checker
	for i, l := range in.Locations {
		if !locationPattern.MatchString(l.Location) {
			p.Add(fmt.Sprintf("Locations[%d].Location", i), "must be a region or a Local Zone, such as us-west-2 or us-west-2-lax-1, not %q", l.Location)
		}
	}
	for i, permission := range in.Permissions {
		if permission.FromPort < firstOpenPort && permission.portRange != (portRange{sshPort, sshPort}) {
			p.Add(fmt.Sprintf("InstanceInboundPermissions[%d]", i), "must open port %d alone or ports from %d up, not %d to %d",
				sshPort, firstOpenPort, permission.FromPort, permission.ToPort)
		}
	}
	return p.err()
}

func (h *handlers) createFleet(from caller, in createFleetInput) (fleetAnswer, error) {
	if err := in.check(); err != nil {
		return fleetAnswer{}, err
	}
	f, err := writing(scope.createFleet)(from, in)
	if err != nil {
		return fleetAnswer{}, err
	}
	for _, warning := range f.warnings() {
		h.config.Events(workload.Event{
			Workload: f.key(from.account), Name: f.name(), Time: f.Created.time(), Warning: true, Reason: workload.ReasonConfig, Message: warning,
		})
	}
	return fleetAnswer{f.view(func(string) string { return "PENDING" })}, nil
}

func (s scope) createFleet(in createFleetInput) (fleet, error) {
	f := fleet{ID: "containerfleet-" + uuid.NewString(), Region: s.region, Created: now(), Settings: in.fleetSettings, Tags: withTags(nil, in.Tags), AwaitsSDK: true}
	f.addLocation(s.region)
	for _, l := range in.Locations {
		f.addLocation(l.Location)
	}
	if err := s.configure(&f, in.GameServerName, in.PerInstanceName); err != nil {
		return f, err
	}
	if len(f.versions()) > 0 {
		f.DeploymentID = "deployment-" + uuid.NewString()
	}
	return f, s.saveFleet(f)
}

// configure gives a fleet the versions that it is to run, fills in its settings, and checks that it can run so.
func (s scope) configure(f *fleet, gameServerName, perInstanceName *string) (err error) {
	if f.GameServer, err = s.runnableVersion("GameServerContainerGroupDefinitionName", gameServerName, gameServerGroup); err != nil {
		return err
	}
	if f.PerInstance, err = s.runnableVersion("PerInstanceContainerGroupDefinitionName", perInstanceName, perInstanceGroup); err != nil {
		return err
	}
	f.Settings.fillDefaults()
	if err := f.packGroups(); err != nil {
		return err
	}
	return cmp.Or(f.checkSize(f.instanceCount()), f.openPorts())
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

func (f *fleet) addLocation(name string) {
	if !slices.ContainsFunc(f.Locations, func(l location) bool { return l.Name == name }) {
		first := newInstance()
		first.Initial = true
		f.Locations = append(f.Locations, location{Name: name, Max: 1, Instances: []instance{first}})
	}
}

func (s *fleetSettings) fillDefaults() {
	s.InstanceType = cmp.Or(s.InstanceType, new("c5.large"))
	s.BillingType = cmp.Or(s.BillingType, "ON_DEMAND")
	s.SessionProtection = cmp.Or(s.SessionProtection, "NoProtection")
	s.PlayerGatewayMode = cmp.Or(s.PlayerGatewayMode, "DISABLED")
	s.LogConfiguration = cmp.Or(s.LogConfiguration, &logSettings{})
	s.LogConfiguration.LogDestination = cmp.Or(s.LogConfiguration.LogDestination, "CLOUDWATCH")
}

// packGroups decides how many game server groups an instance runs.
func (f *fleet) packGroups() error {
	instanceType := *f.Settings.InstanceType
	room, ok := sizeOfInstance(instanceType)
	if !ok {
		return refuse(invalidRequest, "InstanceType must be an instance type such as c5.large, not %q.", instanceType)
	}
	where := fmt.Sprintf("a %s (%v)", instanceType, room)
	if v := f.PerInstance; v != nil {
		if room.holds(v.size()) == 0 {
			return refuse(invalidRequest, "The group %q (%v) does not fit on %s.", v.Name, v.size(), where)
		}
		room, where = room.less(v.size()), fmt.Sprintf("%s beside the group %q (%v)", where, v.Name, v.size())
	}
	v := f.GameServer
	if v == nil {
		f.Settings.GroupsPerInstance = nil
		return nil
	}
	if f.GroupsFit = room.holds(v.size()); f.GroupsFit == 0 {
		return refuse(invalidRequest, "The group %q (%v) does not fit on %s.", v.Name, v.size(), where)
	}
	if asked := f.Settings.GroupsPerInstance; asked == nil {
		f.Settings.GroupsPerInstance = new(min(f.GroupsFit, defaultGroups))
		for *f.Settings.GroupsPerInstance > 1 && f.checkSize(f.instanceCount()) != nil {
			*f.Settings.GroupsPerInstance--
		}
	} else if *asked > f.GroupsFit {
		return refuse(invalidRequest, "GameServerContainerGroupsPerInstance is %d, but only %d of the group %q (%v) fit on %s.", *asked, f.GroupsFit, v.Name, v.size(), where)
	}
	return nil
}

// openPorts works out the connection ports and the permissions for them, or checks those that were given.
func (f *fleet) openPorts() error {
	s, needed := &f.Settings, f.portsPerInstance()
	s.ConnectionPorts = cmp.Or(s.ConnectionPorts, &portRange{firstConnectionPort, firstConnectionPort + needed})
	if s.Permissions == nil {
		s.Permissions = []permission{{protocolRange{*s.ConnectionPorts, "UDP"}, "0.0.0.0/0"}}
	}
	var p checker
	check := func(at string, r portRange) {
		if p.checkOrder(at, r) && r.overlaps(portRange{firstReservedPort, firstConnectionPort - 1}) {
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

// warnings says where the fleet behaves otherwise here than it would on the service.
func (f fleet) warnings() (warnings []string) {
	for _, v := range f.versions() {
		for _, m := range v.containers() {
			if wanted := or(m.LinuxCapabilities, capabilities{}).Include; len(wanted) > 0 {
				warnings = append(warnings, fmt.Sprintf("the container %s asks for the capabilities %v, and is granted none beyond Docker's defaults", m.ContainerName, wanted))
			}
		}
	}
	for _, g := range f.groups() {
		for _, port := range g.ports() {
			if !slices.ContainsFunc(f.Settings.Permissions, port.openedBy) {
				return append(warnings, fmt.Sprintf("InstanceInboundPermissions do not open %s port %d, which leads to port %d of %s: it answers here, but would not on the service",
					port.protocol, port.wanted, port.number, port.container))
			}
		}
	}
	return warnings
}

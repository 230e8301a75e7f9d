package gamelift

import (
	"fmt"

	"github.com/google/uuid"
)

// An instance can open sshPort, and no other below firstOpenPort.
const (
	sshPort       = 22
	firstOpenPort = 1026
)

type createFleetInput struct {
	fleetSettings
	definitionNames
	Locations []locationName `range:"1..100"`
	Tags      []tag          `range:"0..200"`
}

// check holds the request to the rules that the model has only in words.
func (in createFleetInput) check() error {
	var p checker
	p.checkLocations(in.Locations)
	p.checkPermissions("InstanceInboundPermissions", in.Permissions)
	return p.err()
}

func (p *checker) checkPermissions(member string, permissions []permission) {
	for i, permission := range permissions {
		if permission.FromPort < firstOpenPort && permission.portRange != (portRange{sshPort, sshPort}) {
			p.Add(fmt.Sprintf("%s[%d]", member, i), "must open port %d alone or ports from %d up, not %d to %d",
				sshPort, firstOpenPort, permission.FromPort, permission.ToPort)
		}
	}
}

func createFleet(s *change, in createFleetInput) (fleetAnswer, error) {
	if err := in.check(); err != nil {
		return fleetAnswer{}, err
	}
	f := s.newFleet(in.fleetSettings, in.Tags)
	for _, l := range in.Locations {
		f.addLocation(l.Location)
	}
	if err := s.choose(&f.release, in.definitionNames); err != nil {
		return fleetAnswer{}, err
	}
	if err := f.configure(f.wantedInstances()); err != nil {
		return fleetAnswer{}, err
	}
	err := s.applyFleet(&f, append(f.begin(), s.remarkOnRole(f)...))
	return fleetAnswer{f.view(func(string) string { return fleetPending })}, err
}

// newFleet returns an empty fleet in its own region alone.
func (s scope) newFleet(settings fleetSettings, tags []tag) fleet {
	f := fleet{ID: fleetKind + "-" + uuid.NewString(), Region: s.region, Created: now(), Tags: withTags(nil, tags)}
	f.Settings = settings
	f.Calculated = calculated{Groups: settings.GroupsPerInstance == nil, Ports: settings.ConnectionPorts == nil, Permissions: settings.Permissions == nil}
	f.addLocation(s.region)
	return f
}

// begin starts the first deployment of a new fleet, unless that is empty.
func (f *fleet) begin() []notice {
	notices := []notice{{code: "FLEET_CREATED", message: "The fleet " + f.ID + " was created."}}
	if f.GameServer == nil {
		return notices
	}
	return append(notices, f.deploy(f.release, deploymentSettings{})...)
}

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
	f, err := s.newFleet(in)
	if err != nil {
		return fleetAnswer{}, err
	}
	err = s.applyFleet(&f, f.begin())
	return fleetAnswer{f.view(func(string) string { return fleetPending })}, err
}

// newFleet returns a checked fleet that has no instances yet.
func (s scope) newFleet(in createFleetInput) (f fleet, err error) {
	if err := in.check(); err != nil {
		return f, err
	}
	f = fleet{ID: "containerfleet-" + uuid.NewString(), Region: s.region, Created: now(), Tags: withTags(nil, in.Tags)}
	f.Settings = in.fleetSettings
	f.Calculated = calculated{Groups: in.GroupsPerInstance == nil, Ports: in.ConnectionPorts == nil, Permissions: in.Permissions == nil}
	f.addLocation(s.region)
	for _, l := range in.Locations {
		f.addLocation(l.Location)
	}
	if err := s.choose(&f.release, in.definitionNames); err != nil {
		return f, err
	}
	return f, f.configure(f.wantedInstances())
}

// begin starts the first deployment of a new fleet, unless that is empty.
func (f *fleet) begin() []notice {
	notices := []notice{{code: "FLEET_CREATED", message: "The fleet " + f.ID + " was created."}}
	if f.GameServer == nil {
		return notices
	}
	return append(notices, f.deploy(f.release, deploymentSettings{})...)
}

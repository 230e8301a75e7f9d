package gamelift

import (
	"cmp"
	"fmt"
	"slices"
)

const maxPermissions = 50

type updateFleetInput struct {
	fleetRef
	definitionNames
	GroupsPerInstance *int               `json:"GameServerContainerGroupsPerInstance" range:"1..5000"`
	ConnectionPorts   *portRange         `json:"InstanceConnectionPortRange"`
	Authorizations    []permission       `json:"InstanceInboundPermissionAuthorizations" range:"0..50"`
	Revocations       []permission       `json:"InstanceInboundPermissionRevocations" range:"0..50"`
	Deployment        deploymentSettings `json:"DeploymentConfiguration"`
	Description       *string            `range:"1..1024"`
	MetricGroups      []string           `range:"0..1" each:"1..255"`
	SessionProtection string             `json:"NewGameSessionProtectionPolicy" oneof:"NoProtection FullProtection"`
	SessionLimits     *sessionLimits     `json:"GameSessionCreationLimitPolicy"`
	LogConfiguration  *logSettings
	RemoveAttributes  []string `range:"1..1" oneof:"PER_INSTANCE_CONTAINER_GROUP_DEFINITION"`
}

func updateFleet(s *change, in updateFleetInput) (fleetAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return fleetAnswer{}, err
	}
	next, err := in.appliedTo(f.release)
	if err != nil {
		return fleetAnswer{}, err
	}
	if err := s.choose(&next, in.definitionNames); err != nil {
		return fleetAnswer{}, err
	}
	notices, err := f.update(next, in.Deployment, in.GameServerName != nil)
	if err != nil {
		return fleetAnswer{}, err
	}
	err = s.applyFleet(&f, notices)
	return fleetAnswer{f.view(s.config.live(s.scope, f).statusIn)}, err
}

// appliedTo returns a release with the settings that the request gives.
func (in updateFleetInput) appliedTo(r release) (release, error) {
	var p checker
	s := &r.Settings
	if in.RemoveAttributes != nil {
		if r.PerInstance = nil; in.PerInstanceName != nil {
			p.Add("PerInstanceContainerGroupDefinitionName", "must be left out, as RemoveAttributes removes it")
		}
	}
	s.GroupsPerInstance, s.ConnectionPorts = cmp.Or(in.GroupsPerInstance, s.GroupsPerInstance), cmp.Or(in.ConnectionPorts, s.ConnectionPorts)
	s.Description, s.LogConfiguration = cmp.Or(in.Description, s.Description), cmp.Or(in.LogConfiguration, s.LogConfiguration)
	s.SessionProtection, s.SessionLimits = cmp.Or(in.SessionProtection, s.SessionProtection), cmp.Or(in.SessionLimits, s.SessionLimits)
	if in.MetricGroups != nil {
		s.MetricGroups = in.MetricGroups
	}

	p.checkPermissions("InstanceInboundPermissionAuthorizations", in.Authorizations)
	for i, revoked := range in.Revocations {
		if !slices.Contains(s.Permissions, revoked) {
			p.Add(fmt.Sprintf("InstanceInboundPermissionRevocations[%d]", i), "must be one of the fleet's InstanceInboundPermissions")
		}
	}
	s.Permissions = slices.DeleteFunc(append([]permission{}, s.Permissions...), func(open permission) bool { return slices.Contains(in.Revocations, open) })
	for _, added := range in.Authorizations {
		if !slices.Contains(s.Permissions, added) {
			s.Permissions = append(s.Permissions, added)
		}
	}
	if len(s.Permissions) > maxPermissions {
		return r, refuse(limitExceeded, "The fleet would have %d InstanceInboundPermissions, and may have %d.", len(s.Permissions), maxPermissions)
	}
	r.Calculated = calculated{
		Groups:      r.Calculated.Groups && in.GroupsPerInstance == nil,
		Ports:       r.Calculated.Ports && in.ConnectionPorts == nil,
		Permissions: r.Calculated.Permissions && len(in.Authorizations)+len(in.Revocations) == 0,
	}
	return r, p.err()
}

// update gives the fleet a release, by a deployment if its groups would differ. With
// retry, a fleet that has failed to become active is deployed again even if they would not.
func (f *fleet) update(next release, settings deploymentSettings, retry bool) (notices []notice, err error) {
	// What is calculated stays as it is while nothing changes that it follows from.
	same := next.runsLike(f.release) && next.Calculated == f.Calculated
	if same {
		next.Settings.fillDefaults()
	} else if err := next.configure(f.wantedInstances()); err != nil {
		return nil, err
	}
	if was, is := f.Settings.SessionProtection, next.Settings.SessionProtection; was != is {
		notices = append(notices, notice{
			code: "FLEET_NEW_GAME_SESSION_PROTECTION_POLICY_UPDATED", message: fmt.Sprintf("New game sessions have %s, and no longer %s.", is, was),
		})
	}
	if failed := !f.Activated && !f.latestDeployment().running(); next.GameServer != nil && (!next.runsLike(f.release) || retry && failed) {
		return append(notices, f.deploy(next, settings)...), nil
	}
	f.release = next
	return notices, nil
}

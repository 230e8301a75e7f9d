package gamelift

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// fleets are kept by "<region>/<ID>".
const fleets state.Table[fleet] = "gamelift.fleets"

// What one fleet may hold. They are bunnysim's limits, since all of it runs on one machine.
const (
	maxInstances = 8
	maxGroups    = 32
	maxPorts     = 256
)

// fleet is a container fleet as it is stored.
type fleet struct {
	ID, Region   string
	Created      timestamp
	DeploymentID string `json:",omitzero"`
	// Settings have their defaults filled in.
	Settings  fleetSettings
	GroupsFit int   `json:",omitzero"`
	Tags      []tag `json:",omitempty"`
	// GameServer and PerInstance are the versions that it runs. Either may be nil.
	GameServer  *version `json:",omitzero"`
	PerInstance *version `json:",omitzero"`
	// Locations start with Region.
	Locations []location
	// AwaitsSDK is unset in the fleets of versions that had no server SDK.
	AwaitsSDK bool `json:",omitzero"`
}

// hostsSessions reports whether the fleet is ACTIVE or UPDATING.
func (f fleet) hostsSessions() bool { return f.GameServer != nil }

// fleetSettings are the members that a fleet is created with, and described by.
type fleetSettings struct {
	FleetRoleArn      string         `required:"yes" range:"1..256" form:"role"`
	Description       *string        `json:",omitzero" range:"1..1024"`
	InstanceType      *string        `json:",omitzero" range:"1..1024"`
	GroupsPerInstance *int           `json:"GameServerContainerGroupsPerInstance,omitzero" range:"1..5000"`
	ConnectionPorts   *portRange     `json:"InstanceConnectionPortRange,omitzero"`
	Permissions       []permission   `json:"InstanceInboundPermissions,omitzero" range:"0..50"`
	BillingType       string         `json:",omitzero" oneof:"ON_DEMAND SPOT"`
	MetricGroups      []string       `json:",omitzero" range:"0..1" each:"1..255"`
	SessionProtection string         `json:"NewGameSessionProtectionPolicy,omitzero" oneof:"NoProtection FullProtection"`
	SessionLimits     *sessionLimits `json:"GameSessionCreationLimitPolicy,omitzero"`
	LogConfiguration  *logSettings   `json:",omitzero"`
	PlayerGatewayMode string         `json:",omitzero" oneof:"DISABLED ENABLED REQUIRED"`
}

type permission struct {
	protocolRange
	IPRange string `json:"IpRange" required:"yes"`
}

type sessionLimits struct {
	NewGameSessionsPerCreator *int `json:",omitzero" range:"0.."`
	PolicyPeriodInMinutes     *int `json:",omitzero" range:"0.."`
}

type logSettings struct {
	LogDestination string  `json:",omitzero" oneof:"NONE CLOUDWATCH S3"`
	S3BucketName   *string `json:",omitzero" range:"1.."`
	LogGroupArn    *string `json:",omitzero" range:"1..512" form:"logGroup"`
}

// location is a fleet's capacity in one region. It has as many instances as are desired.
type location struct {
	Name      string
	Min, Max  int
	Instances []instance `json:",omitempty"`
}

// instance stands for a machine: its groups share volumes, and nothing else.
type instance struct {
	ID      string
	Created timestamp
	// Initial instances came with the fleet, which is ACTIVE once they have been.
	Initial bool `json:"Founding,omitzero"`
}

func newInstance() instance {
	return instance{ID: "i-" + workload.RandomID("0123456789abcdef", 17), Created: now()}
}

// group is one running copy of a definition.
type group struct {
	// name is the name of its revision and, for a game server group, of its compute.
	name     string
	version  *version
	instance instance
	location string
	// firstPort is the connection port of its first container port, where that is free.
	firstPort int
	// outdated groups are about to go, so game sessions are placed on others first.
	outdated bool
	// awaitsSDK is unset in the groups that a version without the server SDK started. They are ready once they run.
	awaitsSDK bool
}

// groups lists all that the fleet runs, by location and instance.
func (f fleet) groups() (groups []group) {
	for _, l := range f.Locations {
		for _, in := range l.Instances {
			port := f.Settings.ConnectionPorts.FromPort
			add := func(name string, v *version) {
				groups = append(groups, group{name, v, in, l.Name, port, false, f.AwaitsSDK})
				port += v.portCount()
			}
			for n := range or(f.Settings.GroupsPerInstance, 0) {
				add(fmt.Sprintf("%s/game-%d", in.ID, n+1), f.GameServer)
			}
			if f.PerInstance != nil {
				add(in.ID, f.PerInstance)
			}
		}
	}
	return groups
}

func (g group) isCompute() bool { return g.version.ContainerGroupType == gameServerGroup }

// versions lists the versions that the fleet runs, the game server's first.
func (f fleet) versions() []*version {
	return slices.DeleteFunc([]*version{f.GameServer, f.PerInstance}, func(v *version) bool { return v == nil })
}

func (f fleet) uses(versionARN string) bool {
	return slices.ContainsFunc(f.versions(), func(v *version) bool { return v.ARN == versionARN })
}

// portsPerInstance is the number of connection ports that an instance needs.
func (f fleet) portsPerInstance() (count int) {
	if f.GameServer != nil {
		count = *f.Settings.GroupsPerInstance * f.GameServer.portCount()
	}
	if f.PerInstance != nil {
		count += f.PerInstance.portCount()
	}
	return count
}

// checkSize holds the fleet, as it would be with this many instances, to bunnysim's limits.
func (f fleet) checkSize(instances int) error {
	tooMany := func(what string, count, limit int) error {
		return refuse(limitExceeded, "The fleet would have %d %s, and bunnysim allows a fleet %d.", count, what, limit)
	}
	groups := or(f.Settings.GroupsPerInstance, 0)
	if f.PerInstance != nil {
		groups++
	}
	switch {
	case instances > maxInstances:
		return tooMany("instances", instances, maxInstances)
	case instances*groups > maxGroups:
		return tooMany("container groups", instances*groups, maxGroups)
	case instances*f.portsPerInstance() > maxPorts:
		return tooMany("mapped ports", instances*f.portsPerInstance(), maxPorts)
	}
	return nil
}

func (f fleet) key(account string) workload.Key { return workload.Key{Account: account, ID: f.ID} }

// fleetNames are the members by which an answer says which fleet it is about.
type fleetNames struct {
	FleetID  string `json:"FleetId"`
	FleetArn string
}

func (f fleet) names() fleetNames { return fleetNames{f.ID, arn(f.Region, fleetKind, f.ID)} }

// location returns the location of a name, which is the fleet's own region if nil.
func (f fleet) location(name *string) (*location, error) {
	i := slices.IndexFunc(f.Locations, func(l location) bool { return l.Name == or(name, f.Region) })
	if i < 0 {
		return nil, refuse(invalidRequest, "The fleet %s has no location %q.", f.ID, *name)
	}
	return &f.Locations[i], nil
}

func (s scope) fleet(idOrARN string) (fleet, error) {
	f, err := fleets.Get(s.tx, s.id(nameIn(s.region, fleetKind, idOrARN)))
	if errors.Is(err, state.ErrNotFound) {
		return f, refuse(notFound, "There is no container fleet %q in %s.", idOrARN, s.region)
	}
	return f, err
}

func (s scope) fleets() ([]fleet, error) { return fleets.Prefixed(s.tx, s.id("")) }

// saveFleet stores a fleet together with the workload and the routes that it stands for.
func (s scope) saveFleet(f fleet) error {
	spec, err := f.spec(s.tx.Account())
	if err != nil {
		return err
	}
	return errors.Join(fleets.Put(s.tx, s.id(f.ID), f), state.Workloads.Put(s.tx, f.ID, spec), s.setRoutes(f.ID, f.routes(s.tx.Account())))
}

func (s scope) removeFleet(id string) error {
	return errors.Join(fleets.Delete(s.tx, s.id(id)), state.Workloads.Delete(s.tx, id), fleetEvents.Delete(s.tx, id), s.setRoutes(id, nil))
}

func (s scope) setRoutes(fleetID string, routes []workload.Route) (err error) {
	for _, id := range state.Routes.IDs(s.tx, fleetID+"/") {
		if !slices.ContainsFunc(routes, func(r workload.Route) bool { return r.ID == id }) {
			err = errors.Join(err, state.Routes.Delete(s.tx, id))
		}
	}
	for _, route := range routes {
		err = errors.Join(err, state.Routes.Put(s.tx, route.ID, route))
	}
	return err
}

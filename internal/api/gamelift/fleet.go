package gamelift

import (
	"errors"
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
	ID, Region string
	Created    timestamp
	// release is what the fleet runs, or is being deployed.
	release
	// Fallback is what a running deployment returns to if it fails.
	Fallback *release `json:",omitzero"`
	// Earlier are the versions that groups still run, besides those of the release.
	Earlier []*version `json:",omitempty"`
	// Deployments are the latest ones, the oldest first.
	Deployments []deployment `json:",omitempty"`
	// Activated is set once a deployment has been completed.
	Activated bool  `json:",omitzero"`
	Tags      []tag `json:",omitempty"`
	// Locations start with Region.
	Locations       []location
	ScalingPolicies []scalingPolicy `json:",omitempty"`
}

// hostsSessions reports whether the fleet is ACTIVE or UPDATING.
func (f fleet) hostsSessions() bool { return f.Activated }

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

// uses reports whether the fleet runs a version, or may yet.
func (f fleet) uses(versionARN string) bool {
	return f.version(versionARN) != nil || f.Fallback != nil && findVersion(f.Fallback.versions(), versionARN) != nil
}

// version returns the version with an ARN that the release or a group has, or nil.
func (f fleet) version(arn string) *version {
	return findVersion(append(f.versions(), f.Earlier...), arn)
}

func findVersion(among []*version, arn string) *version {
	if i := slices.IndexFunc(among, func(v *version) bool { return v.ARN == arn }); i >= 0 {
		return among[i]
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

func (s scope) removeFleet(f fleet) error {
	f.cancelDeployment()
	return errors.Join(s.finishRequests(&f),
		fleets.Delete(s.tx, s.id(f.ID)), state.Workloads.Delete(s.tx, f.ID), fleetEvents.Delete(s.tx, f.ID), s.setRoutes(f.ID, nil))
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

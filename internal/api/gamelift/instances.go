package gamelift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// A game server group is named "<instance>/game-<number>".
const computePrefix = "game-"

// location is a fleet's capacity in one region.
type location struct {
	Name     string
	Min, Max int
	// Desired is nil until a request sets the capacity.
	Desired *int `json:",omitzero"`
	// Instances are more than desired while protected game sessions hold some.
	Instances []instance `json:",omitempty"`

	// These are only stored. Position is its place in the list that Cloud Control was given.
	Position       int              `json:",omitzero"`
	Managed        *managedCapacity `json:",omitzero"`
	StoppedActions []string         `json:",omitempty" range:"0..1" oneof:"AUTO_SCALING"`
}

func (l location) desired() int { return or(l.Desired, 1) }

// wantedInstances is the number that the fleet has once it has a game server.
func (f fleet) wantedInstances() (count int) {
	for _, l := range f.Locations {
		count += l.desired()
	}
	return count
}

// checkCapacity holds the fleet to bunnysim's limits, also as a rollback would leave it.
func (f fleet) checkCapacity() error {
	return cmp.Or(f.checkSize(f.wantedInstances()), or(f.Fallback, f.release).checkSize(f.wantedInstances()))
}

// instancesFor is the number of instances that a location should have now.
func (f fleet) instancesFor(l location) int {
	if f.GameServer == nil {
		return 0
	}
	return l.desired()
}

// instance stands for a machine: its groups share volumes, and nothing else.
type instance struct {
	ID      string
	Created timestamp
	// Initial instances came with their location's first deployment.
	Initial bool   `json:"Founding,omitzero"`
	Slots   []slot `json:",omitempty"`
	// Started counts the game server groups that it has had, so that no name is used twice.
	Started int `json:",omitzero"`
}

// slot is a group as it is stored. It never changes what it runs: a deployment replaces it with another.
type slot struct {
	Name string
	// Version is an ARN.
	Version string
	// Generation is that of the release that the group was started for.
	Generation int `json:",omitzero"`
	// Port is the connection port of its first container port.
	Port        int
	PerInstance bool `json:",omitzero"`
	// Kept groups failed in a deployment, and stay until the next one to be looked into.
	Kept bool `json:",omitzero"`
}

// newInstance returns an instance with all of the release's groups.
func (f fleet) newInstance() instance {
	in := instance{ID: "i-" + workload.RandomID("0123456789abcdef", 17), Created: now()}
	f.furnish(&in)
	return in
}

// furnish gives an instance without groups all of the release's.
func (f fleet) furnish(in *instance) {
	for range f.gameServersPerInstance() {
		f.startGroup(in, f.GameServer)
	}
	if f.PerInstance != nil {
		f.startGroup(in, f.PerInstance)
	}
}

// startGroup adds a group of one of the release's versions to an instance.
func (f fleet) startGroup(in *instance, v *version) {
	added := slot{Version: v.ARN, Generation: f.Generation, Port: f.freePorts(*in, v.portCount()), PerInstance: v.ContainerGroupType == perInstanceGroup}
	if added.PerInstance {
		added.Name = in.perInstanceName(f.Generation)
	} else {
		in.Started++
		added.Name = in.computeName(in.Started)
	}
	in.Slots = append(in.Slots, added)
}

func (in instance) computeName(number int) string {
	return fmt.Sprintf("%s/%s%d", in.ID, computePrefix, number)
}

func (in instance) perInstanceName(generation int) string {
	if generation == 0 {
		return in.ID
	}
	return fmt.Sprintf("%s/per-instance-%d", in.ID, generation)
}

// freePorts returns the first of the lowest run of count connection ports that no group of an instance has.
func (f fleet) freePorts(in instance, count int) int {
	first := f.Settings.ConnectionPorts.FromPort
	for _, taken := range slices.SortedFunc(slices.Values(in.Slots), func(a, b slot) int { return a.Port - b.Port }) {
		if taken.Port < first+count {
			first = max(first, taken.Port+f.version(taken.Version).portCount())
		}
	}
	return first
}

// group is one running copy of a definition.
type group struct {
	// name is the name of its revision and, for a game server group, of its compute.
	name       string
	version    *version
	generation int
	instance   instance
	location   string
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
		for i, in := range l.Instances {
			for _, s := range in.Slots {
				groups = append(groups, group{
					name: s.Name, version: f.version(s.Version), generation: s.Generation, instance: in, location: l.Name, firstPort: s.Port,
					outdated: s.Generation != f.Generation || i >= l.desired(), awaitsSDK: s.Generation > 0,
				})
			}
		}
	}
	return groups
}

func (g group) isCompute() bool { return g.version.ContainerGroupType == gameServerGroup }

// slots lists the stored groups, to be changed in place.
func (f fleet) slots() (slots []*slot) {
	for _, l := range f.Locations {
		for _, in := range l.Instances {
			for i := range in.Slots {
				slots = append(slots, &in.Slots[i])
			}
		}
	}
	return slots
}

package gamelift

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// restoreFleet takes the fleet's versions from their own table, which has been checked.
func (s scope) restoreFleet(id string, f fleet) error {
	if id != s.id(f.ID) || f.Region != s.region || !hasID(f.ID, fleetKind) {
		return snapshot.ErrWrongID
	}
	if other, err := state.Workloads.Get(s.tx, f.ID); err == nil {
		return fmt.Errorf("%s has the same ID", other.Name)
	}
	lists := struct {
		Tags            []tag           `range:"0..200"`
		ScalingPolicies []scalingPolicy `range:"0..50"`
		Deployments     []deployment    `range:"0..50"`
		Locations       []location
	}{f.Tags, f.ScalingPolicies, f.Deployments, f.Locations}
	if err := cmp.Or(checkMembers(lists).err(), f.checkLocations()); err != nil {
		return err
	}
	for _, r := range []*release{&f.release, f.Fallback} {
		if r == nil {
			continue
		}
		if err := s.restoreRelease(r, f); err != nil {
			return err
		}
		if r.Generation < 0 || r.Generation > or(f.latestDeployment(), deployment{}).Number || r.GameServer == nil && f.Deployments != nil {
			return errors.New("a fleet with Deployments must have a GameServer, and a Generation up to the last one's Number")
		}
	}
	if f.GameServer != nil && f.Deployments == nil {
		return errors.New("it has a GameServer, so it must have Deployments")
	}
	if err := s.restoreSlots(&f); err != nil {
		return err
	}
	return s.saveFleet(f)
}

// hasID reports whether an ID is a prefix, a dash and hex digits, which may have more dashes.
func hasID(id, prefix string) bool {
	digits, ok := strings.CutPrefix(id, prefix+"-")
	return ok && digits != "" && strings.Trim(digits, "0123456789abcdef-") == ""
}

// restoreRelease lets groups have all of an instance, as earlier versions did.
func (s scope) restoreRelease(r *release, f fleet) error {
	var names definitionNames
	if r.GameServer != nil {
		names.GameServerName = &r.GameServer.ARN
	}
	if r.PerInstance != nil {
		names.PerInstanceName = &r.PerInstance.ARN
	}
	if err := cmp.Or(checkMembers(r.Settings).err(), s.choose(r, names)); err != nil {
		return err
	}
	if r.GameServer != nil && r.Settings.GroupsPerInstance == nil {
		return errors.New("it has a GameServer, so it must have GameServerContainerGroupsPerInstance")
	}
	r.Settings.fillDefaults()
	whole, err := sizeOfInstance(*r.Settings.InstanceType)
	if err != nil {
		return err
	}
	_, err = r.groupsThatFit(whole)
	return cmp.Or(err, r.checkSize(f.wantedInstances()), r.openPorts())
}

func (f fleet) checkLocations() error {
	if len(f.Locations) == 0 || f.Locations[0].Name != f.Region {
		return errors.New("its first location must be its region")
	}
	seen := map[string]bool{}
	for _, l := range f.Locations {
		if seen[l.Name] || !forms["name"].pattern().MatchString(l.Name) || l.Min < 0 || l.desired() < l.Min || l.desired() > min(l.Max, maxInstances) {
			return fmt.Errorf("the location %.64q must have a name of its own, and from Min to Max instances", l.Name)
		}
		seen[l.Name] = true
		for _, in := range l.Instances {
			if seen[in.ID] || !hasID(in.ID, "i") {
				return fmt.Errorf("the instance %.64q must have an ID of its own, such as i-0a1b", in.ID)
			}
			seen[in.ID] = true
		}
	}
	return nil
}

// restoreSlots finds the version of each group. A deployment and protected game sessions can leave a fleet more groups than it may ask for.
func (s scope) restoreSlots(f *fleet) error {
	const leeway = 4
	f.Earlier = nil
	seen, ports := map[string]bool{}, 0
	for _, l := range f.Locations {
		for _, in := range l.Instances {
			for _, place := range in.Slots {
				if seen[place.Name] || !in.hasNamed(place) || place.Port < 1 || place.Port > math.MaxUint16 {
					return fmt.Errorf("the group %.64q must have a Port, and a name of its own that its instance has given", place.Name)
				}
				seen[place.Name] = true
				groupType := gameServerGroup
				if place.PerInstance {
					groupType = perInstanceGroup
				}
				v, err := s.runnableVersion("Version", &place.Version, groupType)
				if err != nil || v.ARN != place.Version {
					return cmp.Or(err, fmt.Errorf("the group %s must name its Version by the ARN %s", place.Name, arnOf(v)))
				}
				if ports += v.portCount(); len(seen) > leeway*maxGroups || ports > leeway*maxPorts {
					return errors.New("it has more groups or ports than a fleet can")
				}
				f.Earlier = append(f.Earlier, v)
			}
		}
	}
	f.forgetUnusedVersions()
	return nil
}

// hasNamed reports whether a group's name is one that startGroup has given, and will not give again.
func (in instance) hasNamed(s slot) bool {
	if s.PerInstance {
		return s.Name == in.perInstanceName(s.Generation)
	}
	number, err := strconv.Atoi(strings.TrimPrefix(s.Name, in.ID+"/"+computePrefix))
	return err == nil && number <= in.Started && s.Name == in.computeName(number)
}

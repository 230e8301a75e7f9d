package gamelift

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// snapshotRules load this package's tables.
func snapshotRules() []snapshot.Rule {
	return []snapshot.Rule{
		snapshot.Source(definitions, inRegion(scope.restoreDefinition)),
		snapshot.Source(versions, inRegion(scope.restoreVersion)),
		snapshot.Source(copyJobs, inRegion(scope.restoreCopyJob)),
		snapshot.Source(fleets, inRegion(scope.restoreFleet)),
		snapshot.Source(requests, restoreRequest),
	}
}

// inRegion restores a record in the region that its ID starts with.
func inRegion[T any](restore func(scope, string, T) error) func(*state.Tx, string, T) error {
	return func(tx *state.Tx, id string, record T) error {
		region, _, _ := strings.Cut(id, "/")
		if !isRegion(region) {
			return errors.New("its ID must start with a region")
		}
		return restore(scope{tx, region}, id, record)
	}
}

func (s scope) restoreDefinition(id string, d definition) error {
	switch {
	case id != s.id(d.Name):
		return snapshot.ErrWrongID
	case d.ContainerGroupType == "":
		return errors.New("it must have a ContainerGroupType")
	case len(versions.IDs(s.tx, id+"/")) == 0:
		return errors.New("it has no version")
	}
	return checkMembers(d).err()
}

func (s scope) restoreVersion(id string, v version) error {
	d, err := s.definition(v.Name)
	if err = cmp.Or(err, checkMembers(v).err()); err != nil {
		return err
	}
	_, noJob := copyJobs.Get(s.tx, id)
	switch {
	case id != s.versionID(v.Name, v.VersionNumber) || v.ARN != s.versionARN(v.Name, v.VersionNumber):
		return snapshot.ErrWrongID
	case v.identity != d.identity || v.VersionNumber > d.LastNumber:
		return errors.New("it must have its definition's type, and a number up to that one's LastNumber")
	case (v.Status == copying) != (noJob == nil):
		return fmt.Errorf("it must be COPYING if, and only if, %s has a record of its ID", copyJobs)
	case v.Status == ready && slices.ContainsFunc(v.containers(), func(m groupContainer) bool { return m.ResolvedImageDigest == "" }):
		return errors.New("it is READY, so each container must have a ResolvedImageDigest")
	}
	return checkContent(v.ContainerGroupType, v.content)
}

func (s scope) restoreCopyJob(id string, job copyJob) error {
	if job.Version != id {
		return snapshot.ErrWrongID
	}
	if _, err := versions.Get(s.tx, id); err != nil {
		return fmt.Errorf("its version: %w", err)
	}
	return checkMembers(job).err()
}

var (
	fleetIDPattern    = regexp.MustCompile(`^containerfleet-[0-9a-f-]+$`)
	instanceIDPattern = regexp.MustCompile(`^i-[0-9a-f]+$`)
)

// restoreFleet takes the fleet's versions from their own table, which has been checked.
func (s scope) restoreFleet(id string, f fleet) error {
	if id != s.id(f.ID) || f.Region != s.region || !fleetIDPattern.MatchString(f.ID) {
		return snapshot.ErrWrongID
	}
	if other, err := state.Workloads.Get(s.tx, f.ID); err == nil {
		return fmt.Errorf("%s has the same ID", other.Name)
	}
	if err := cmp.Or(checkMembers(f.Settings).err(), checkMembers(struct{ Tags []tag }{f.Tags}).err(), f.checkLocations()); err != nil {
		return err
	}
	arnOf := func(v *version) *string {
		if v == nil {
			return nil
		}
		return &v.ARN
	}
	if err := s.configure(&f, arnOf(f.GameServer), arnOf(f.PerInstance)); err != nil {
		return err
	}
	return s.saveFleet(f)
}

func (f fleet) checkLocations() error {
	if len(f.Locations) == 0 || f.Locations[0].Name != f.Region {
		return errors.New("its first location must be its region")
	}
	seen := map[string]bool{}
	for _, l := range f.Locations {
		if seen[l.Name] || !forms["name"].pattern().MatchString(l.Name) || l.Min < 0 || len(l.Instances) < l.Min || len(l.Instances) > l.Max {
			return fmt.Errorf("the location %.64q must have a name of its own, and from Min to Max instances", l.Name)
		}
		seen[l.Name] = true
		for _, in := range l.Instances {
			if seen[in.ID] || !instanceIDPattern.MatchString(in.ID) {
				return fmt.Errorf("the instance %.64q must have an ID of its own, such as i-0a1b", in.ID)
			}
			seen[in.ID] = true
		}
	}
	return nil
}

func restoreRequest(_ *state.Tx, id string, r request) error {
	if r.Event.RequestToken != id {
		return snapshot.ErrWrongID
	}
	return nil
}

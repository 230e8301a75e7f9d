package gamelift

import (
	"cmp"
	"errors"
	"fmt"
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
		snapshot.Source(roles, restoreRole),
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

func restoreRequest(_ *state.Tx, id string, r request) error {
	if r.Event.RequestToken != id {
		return snapshot.ErrWrongID
	}
	return nil
}

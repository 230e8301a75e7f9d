package gamelift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// definitions are kept by "<region>/<name>", and versions by "<region>/<name>/<number>".
	definitions state.Table[definition] = "gamelift.definitions"
	versions    state.Table[version]    = "gamelift.versions"
)

// definition is what outlasts a single version. It goes with the last of them.
type definition struct {
	identity
	// LastNumber is the highest that a version has had. None is used twice.
	LastNumber int
	Tags       []tag `json:",omitempty"`
}

// versionID is padded, so that the order of IDs is that of versions.
func (s scope) versionID(name string, number int) string {
	return fmt.Sprintf("%s/%010d", s.id(name), number)
}

func (s scope) versionARN(name string, number int) string {
	return arn(s.region, definitionKind, fmt.Sprintf("%s:%d", name, number))
}

func (s scope) definition(name string) (definition, error) {
	d, err := definitions.Get(s.tx, s.id(name))
	if errors.Is(err, state.ErrNotFound) {
		return d, refuse(notFound, "There is no container group definition %q in %s.", name, s.region)
	}
	return d, err
}

// versionsOf lists a definition's versions, oldest first.
func (s scope) versionsOf(name string) ([]version, error) {
	if _, err := s.definition(name); err != nil {
		return nil, err
	}
	return versions.Prefixed(s.tx, s.id(name)+"/")
}

// version returns the version that a reference names, or else the latest.
func (s scope) version(r reference) (version, error) {
	if _, err := s.definition(r.name); err != nil {
		return version{}, err
	}
	if r.version == nil {
		return versions.Get(s.tx, slices.Max(versions.IDs(s.tx, s.id(r.name)+"/")))
	}
	v, err := versions.Get(s.tx, s.versionID(r.name, *r.version))
	if errors.Is(err, state.ErrNotFound) {
		return v, refuse(notFound, "The container group definition %q has no version %d.", r.name, *r.version)
	}
	return v, err
}

// latestNotFailed returns a definition's latest version that has not FAILED, or nil.
// The service soon removes those that have; here they stay to show their reason.
func (s scope) latestNotFailed(name string) (*version, error) {
	for _, id := range slices.Backward(versions.IDs(s.tx, s.id(name)+"/")) {
		if v, err := versions.Get(s.tx, id); err != nil || v.Status != failed {
			return &v, err
		}
	}
	return nil, nil
}

// create stores a definition's first version.
func (s scope) create(id identity, c content, tags []tag, w pendingRequest) (version, error) {
	id.ContainerGroupType = cmp.Or(id.ContainerGroupType, gameServerGroup)
	if err := checkContent(id.ContainerGroupType, c); err != nil {
		return version{}, err
	}
	if taken, err := s.latestNotFailed(id.Name); err != nil {
		return version{}, err
	} else if taken != nil {
		return version{}, refuse(conflict, "A container group definition named %q already exists in %s.", id.Name, s.region)
	}
	for _, failure := range versions.IDs(s.tx, s.id(id.Name)+"/") {
		if err := versions.Delete(s.tx, failure); err != nil {
			return version{}, err
		}
	}
	return s.addVersion(definition{identity: id, Tags: withTags(nil, tags)}, c, w)
}

// addVersion stores checked content as a definition's next version, and queues its copying.
func (s scope) addVersion(d definition, c content, w pendingRequest) (version, error) {
	d.LastNumber++
	c.clearDigests()
	v := version{
		identity:      d.identity,
		content:       c,
		ARN:           s.versionARN(d.Name, d.LastNumber),
		CreationTime:  now(),
		VersionNumber: d.LastNumber,
		Status:        copying,
	}
	id := s.versionID(d.Name, v.VersionNumber)
	return v, errors.Join(
		definitions.Put(s.tx, s.id(d.Name), d),
		versions.Put(s.tx, id, v),
		copyJobs.Put(s.tx, id, copyJob{ID: uuid.NewString(), Version: id, pendingRequest: w}))
}

// retag replaces the tags of the definition with an ID.
func retag(tx *state.Tx, id string, tags []tag) error {
	d, err := definitions.Get(tx, id)
	if err != nil {
		return err
	}
	d.Tags = tags
	return definitions.Put(tx, id, d)
}

// deleteVersions deletes some of one definition's versions, unless a fleet uses any.
func (s scope) deleteVersions(name string, unwanted []version) error {
	running, err := s.fleets()
	if err != nil {
		return err
	}
	for _, v := range unwanted {
		if i := slices.IndexFunc(running, func(f fleet) bool { return f.uses(v.ARN) }); i >= 0 {
			return refuse(invalidRequest, "Version %d of %q is in use by the fleet %s. Delete the fleet first.", v.VersionNumber, name, running[i].ID)
		}
		id := s.versionID(name, v.VersionNumber)
		if err := errors.Join(versions.Delete(s.tx, id), endCopy(s.tx, id, "The version was deleted before it was ready.")); err != nil {
			return err
		}
	}
	if len(versions.IDs(s.tx, s.id(name)+"/")) > 0 {
		return nil
	}
	return definitions.Delete(s.tx, s.id(name))
}

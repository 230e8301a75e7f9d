package registry

import (
	"errors"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// SnapshotRules load this package's table.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{snapshot.Source(registries, func(_ *state.Tx, id string, r Registry) error {
		switch {
		case r.key() != id:
			return snapshot.ErrWrongID
		case r.ID == DockerHubID || r.ID == GitHubID || r.ID == PlatformID:
			return errors.New("it has the ID of a built-in registry")
		case !hostPattern().MatchString(r.Host):
			return errors.New("host must be a host without scheme or path")
		case r.Login != "" && r.Login != "registry-"+id:
			return errors.New("login must name this registry's own secret")
		}
		return nil
	})}
}

// Recipients says which host each password is sent to, by its secret's ID.
func Recipients(tx *state.Tx) (map[string]string, error) {
	all, err := registries.All(tx)
	hosts := map[string]string{}
	for _, r := range all {
		hosts[r.Login] = r.Host
	}
	return hosts, err
}

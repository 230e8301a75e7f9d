// Package registry emulates the image registries of Magic Containers: their
// records, and the look-ups of images, tags and digests.
package registry

import (
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/registry/oci"
	"github.com/bunnysim/bunnysim/internal/state"
)

const registries state.Table[Registry] = "bunny.registries"

// The registries that every account has. Users write these IDs into their files.
const (
	DockerHubID = 1155
	GitHubID    = 1156
)

// PlatformID is that of bunny.net's own registry, which every account has too. The platform's is not known.
const PlatformID = 1157

const (
	dockerHubHost = "docker.io"
	gitHubHost    = "ghcr.io"
)

// Registry is a place that images are pulled from.
type Registry struct {
	ID          int64  `json:"id"`
	DisplayName string `json:"displayName"`
	// Host may have a port: "ghcr.io", "localhost:5000".
	Host     string `json:"host"`
	UserName string `json:"userName,omitzero"`
	// Login is the ID of the secret that the registry is asked with. It is empty for a public one.
	Login   string    `json:"login,omitzero"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated,omitzero"`
}

// Find returns a built-in registry or one of the account's, else state.ErrNotFound.
func Find(tx *state.Tx, id string) (Registry, error) {
	for _, r := range append(public(), platform()) {
		if r.key() == id {
			return r, nil
		}
	}
	return registries.Get(tx, id)
}

func public() []Registry {
	return []Registry{
		{ID: DockerHubID, DisplayName: "DockerHub Public", Host: dockerHubHost},
		{ID: GitHubID, DisplayName: "GitHub Public", Host: gitHubHost},
	}
}

func platform() Registry {
	return Registry{ID: PlatformID, DisplayName: "Bunny Container Registry", Host: oci.Host}
}

func (r Registry) key() string { return strconv.FormatInt(r.ID, 10) }

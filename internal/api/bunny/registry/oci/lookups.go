package oci

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/images"
)

// The methods here answer as those of an images.Registry do.

// Repositories lists the repositories.
func (i Images) Repositories(context.Context) ([]string, error) { return i.repositories() }

// Search lists the repositories that images.Matches accepts for prefix.
func (i Images) Search(_ context.Context, prefix string) ([]string, error) {
	all, err := i.repositories()
	return slices.DeleteFunc(all, func(path string) bool { return !images.Matches(path, prefix) }), err
}

// Tags lists a repository's tags.
func (i Images) Tags(_ context.Context, repository string) ([]string, error) {
	tags, err := i.tags(repository)
	return tags, orNotPushed(err, "the repository "+repository)
}

// Digest returns the digest that a tag stands for.
func (i Images) Digest(_ context.Context, repository, tag string) (string, error) {
	digest, _, err := i.resolve(repository, tag)
	return digest, orNotPushed(err, "the image "+repository+":"+tag)
}

// Image describes the image that a pod would run for a tag.
func (i Images) Image(ctx context.Context, repository, tag string) (images.Image, error) {
	digest, err := i.Digest(ctx, repository, tag)
	if err != nil {
		return images.Image{}, err
	}
	_, m, err := i.runnable(digest)
	if err != nil {
		return images.Image{}, err
	}
	file, err := decode[v1.ConfigFile](i, m.Config.Digest.String())
	return images.Describe(digest, file.Config), err
}

func orNotPushed(err error, subject string) error {
	if errors.Is(err, files.ErrNotFound) {
		return fmt.Errorf("%w: %s was not pushed to bunnysim's %s", images.ErrNotFound, subject, Host)
	}
	return err
}

// runnable returns the manifest of an image, and its digest. Of an index it takes
// the image for linux/amd64, else the first for Linux, of which the engine warns.
func (i Images) runnable(digest string) (string, manifest, error) {
	m, err := decode[manifest](i, digest)
	if err != nil || m.Config != nil {
		return digest, m, err
	}
	forLinux := slices.DeleteFunc(m.Manifests, func(d v1.Descriptor) bool { return d.Platform != nil && d.Platform.OS != "linux" })
	if len(forLinux) == 0 {
		return "", m, fmt.Errorf("the index %s has no image for Linux", digest)
	}
	amd64 := slices.IndexFunc(forLinux, func(d v1.Descriptor) bool { return d.Platform != nil && d.Platform.Architecture == "amd64" })
	return i.runnable(forLinux[max(amd64, 0)].Digest.String())
}

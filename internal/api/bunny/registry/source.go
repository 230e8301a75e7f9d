package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Engine is the local store of images, as an account sees it.
type Engine interface {
	// References lists the tagged images in full: "docker.io/library/httpd:2.4".
	References(ctx context.Context, account string) ([]string, error)
	// Image describes a tag of a repository such as "docker.io/library/httpd",
	// or wraps images.ErrNotFound.
	Image(ctx context.Context, account, repository, tag string) (images.Image, error)
}

// remote is a registry to ask: an images.Registry, or the platform's own.
type remote interface {
	Repositories(ctx context.Context) ([]string, error)
	Search(ctx context.Context, prefix string) ([]string, error)
	Tags(ctx context.Context, path string) ([]string, error)
	Digest(ctx context.Context, path, tag string) (string, error)
	Image(ctx context.Context, path, tag string) (images.Image, error)
}

// source finds one registry's images wherever the pull policy allows.
type source struct {
	account string
	host    string
	remote  remote
	engine  Engine
	pull    workload.PullPolicy
}

func (s source) asksEngine() bool { return s.pull != workload.PullByPolicy }
func (s source) asksRegistry() bool {
	return s.pull == workload.PullByPolicy || s.pull == workload.PullMissing
}

func (s source) repositories(ctx context.Context) ([]string, error) {
	return s.list(ctx,
		func(path, _ string) (string, bool) { return path, true },
		func() ([]string, error) { return s.remote.Repositories(ctx) })
}

func (s source) search(ctx context.Context, prefix string) ([]string, error) {
	return s.list(ctx,
		func(path, _ string) (string, bool) { return path, images.Matches(path, prefix) },
		func() ([]string, error) { return s.remote.Search(ctx, prefix) })
}

func (s source) tags(ctx context.Context, path string) ([]string, error) {
	return s.list(ctx,
		func(local, tag string) (string, bool) { return tag, local == path },
		func() ([]string, error) { return s.remote.Tags(ctx, path) })
}

// list joins what pick takes from the engine's images with the registry's list.
// A side that fails is left out if the other has anything to show: an unpushed
// build must be found offline, and a pushed one while Docker is away.
func (s source) list(ctx context.Context, pick func(path, tag string) (string, bool), remote func() ([]string, error)) ([]string, error) {
	var found, references []string
	var engineErr, registryErr error
	if s.asksRegistry() {
		found, registryErr = remote()
	}
	if s.asksEngine() {
		references, engineErr = s.engine.References(ctx, s.account)
	}
	for _, reference := range references {
		rest, ours := strings.CutPrefix(reference, s.host+"/")
		path, tag, _ := strings.Cut(rest, ":")
		if item, wanted := pick(path, tag); ours && wanted {
			found = append(found, item)
		}
	}
	if len(found) == 0 {
		return nil, errors.Join(registryErr, engineErr)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

func (s source) digest(ctx context.Context, path, tag string) (string, error) {
	image, err := s.find(ctx, path, tag, func(ctx context.Context, path, tag string) (images.Image, error) {
		digest, err := s.remote.Digest(ctx, path, tag)
		return images.Image{Digest: digest}, err
	})
	return image.Digest, err
}

func (s source) image(ctx context.Context, path, tag string) (images.Image, error) {
	return s.find(ctx, path, tag, s.remote.Image)
}

// find returns the image that a pod would run.
func (s source) find(ctx context.Context, path, tag string, remote func(context.Context, string, string) (images.Image, error)) (images.Image, error) {
	if !s.asksEngine() {
		return remote(ctx, path, tag)
	}
	repository := s.host + "/" + path
	image, err := s.engine.Image(ctx, s.account, repository, tag)
	switch {
	case err != nil && s.asksRegistry():
		return remote(ctx, path, tag)
	case errors.Is(err, images.ErrNotFound):
		return image, fmt.Errorf("%w: there is no local image %s:%s, and this server contacts no registry", images.ErrNotFound, repository, tag)
	}
	return image, err
}

// Package images looks up repositories, tags and images in registries. It asks
// with the login that it is given, and never reads the user's Docker keychain.
package images

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// timeout bounds one look-up, with all the requests that it takes.
const timeout = 20 * time.Second

// Registry is a registry, and the way to ask it.
type Registry struct {
	// Host may have a port: "docker.io", "localhost:5000".
	Host string
	// User and Password are empty for an anonymous look-up.
	User, Password string
	// Transport may be nil.
	Transport http.RoundTripper
}

// Image is what an image says of itself.
type Image struct {
	// Digest is what pins the image. For one that was never pushed it is the image's ID.
	Digest  string
	Ports   []string // "80/tcp"
	Volumes []string
	Env     []string // "NAME=value"
	Labels  map[string]string
}

// Describe returns the image that has a digest and a configuration.
func Describe(digest string, config v1.Config) Image {
	return Image{
		Digest:  digest,
		Ports:   slices.Sorted(maps.Keys(config.ExposedPorts)),
		Volumes: slices.Sorted(maps.Keys(config.Volumes)),
		Env:     config.Env,
		Labels:  config.Labels,
	}
}

// Repositories lists the paths in the registry's catalog: "team/api".
func (r Registry) Repositories(ctx context.Context) ([]string, error) {
	return ask(ctx, r, "a catalog", func(ctx context.Context, host name.Registry) ([]string, error) {
		return remote.Catalog(ctx, host, r.options(ctx)...)
	})
}

// Tags lists the tags of the repository at path.
func (r Registry) Tags(ctx context.Context, path string) ([]string, error) {
	return ask(ctx, r, "the repository "+path, func(ctx context.Context, host name.Registry) ([]string, error) {
		return remote.List(host.Repo(path), r.options(ctx)...)
	})
}

// Digest returns the digest that a tag stands for. If the tag has images for
// several platforms, that is the digest of their index, as it is for a pull.
func (r Registry) Digest(ctx context.Context, path, tag string) (string, error) {
	return ask(ctx, r, "the image "+path+":"+tag, func(ctx context.Context, host name.Registry) (string, error) {
		// Docker Hub counts a GET of a manifest as a pull, and a HEAD not.
		manifest, err := remote.Head(host.Repo(path).Tag(tag), r.options(ctx)...)
		if err != nil {
			return "", err
		}
		return manifest.Digest.String(), nil
	})
}

// Image describes a tag's image, the one for linux/amd64 if it has several, with that one's digest. It fetches no layer.
func (r Registry) Image(ctx context.Context, path, tag string) (Image, error) {
	return ask(ctx, r, "the image "+path+":"+tag, func(ctx context.Context, host name.Registry) (Image, error) {
		manifest, err := remote.Get(host.Repo(path).Tag(tag), r.options(ctx)...)
		if err != nil {
			return Image{}, err
		}
		image, err := manifest.Image()
		if err != nil {
			return Image{}, err
		}
		file, err := image.ConfigFile()
		if err != nil {
			return Image{}, err
		}
		digest, err := image.Digest()
		return Describe(digest.String(), file.Config), err
	})
}

// ask runs one look-up of subject under the timeout, and puts its failure into words.
func ask[T any](ctx context.Context, r Registry, subject string, lookUp func(context.Context, name.Registry) (T, error)) (T, error) {
	var none T
	host, err := name.NewRegistry(r.Host, name.StrictValidation)
	if err != nil {
		return none, fmt.Errorf("%q is not a registry's host: %w", r.Host, err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := lookUp(ctx, host)
	if err != nil {
		return none, r.explain(subject, err)
	}
	return found, nil
}

func (r Registry) options(ctx context.Context) []remote.Option {
	login := authn.Anonymous
	if r.Password != "" {
		login = &authn.Basic{Username: r.User, Password: r.Password}
	}
	return []remote.Option{
		remote.WithContext(ctx),
		remote.WithAuth(login),
		remote.WithTransport(r.transport()),
		remote.WithUserAgent("bunnysim"),
		// Somebody is waiting for the answer, and can ask again.
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
		remote.WithRetryStatusCodes(),
	}
}

func (r Registry) transport() http.RoundTripper {
	if r.Transport == nil {
		return remote.DefaultTransport
	}
	return r.Transport
}

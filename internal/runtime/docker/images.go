package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Image inspects a local image.
func (r *Runtime) Image(ctx context.Context, wanted workload.Image) (runtime.ImageInfo, error) {
	found, err := r.inspectImage(ctx, wanted)
	if err != nil {
		return runtime.ImageInfo{}, err
	}
	return r.describeVariant(wanted, found)
}

func (r *Runtime) inspectImage(ctx context.Context, wanted workload.Image) (found image.InspectResponse, err error) {
	// This also keeps the user's text out of the path of a request.
	if err := runtime.CheckName(wanted); err != nil {
		return found, err
	}
	names := []string{wanted.String()}
	if wanted.Digest != "" {
		names = append(names, wanted.Digest)
	}
	err = r.ask(ctx, func(ctx context.Context, d *daemon) (err error) {
		for _, name := range names {
			if found, err = d.inspectWithVariants(ctx, name); err == nil || ignoreMissing(err) != nil {
				return err
			}
		}
		return fmt.Errorf("image %s: %w", wanted, runtime.ErrNotFound)
	})
	return found, err
}

func imageInfo(found image.InspectResponse) runtime.ImageInfo {
	info := runtime.ImageInfo{
		ID:       found.ID,
		Tags:     wholeReferences(found.RepoTags),
		Digests:  wholeReferences(found.RepoDigests),
		Platform: found.Os + "/" + found.Architecture,
	}
	if config := found.Config; config != nil {
		info.Ports = slices.Sorted(maps.Keys(config.ExposedPorts))
		info.Volumes = slices.Sorted(maps.Keys(config.Volumes))
		info.Env, info.Labels = config.Env, config.Labels
	}
	return info
}

// Images lists the daemon's tagged images.
func (r *Runtime) Images(ctx context.Context) (infos []runtime.ImageInfo, err error) {
	err = r.ask(ctx, func(ctx context.Context, d *daemon) error {
		listed, err := d.ImageList(ctx, image.ListOptions{})
		for _, found := range listed {
			tags := slices.DeleteFunc(wholeReferences(found.RepoTags), func(tag string) bool { return strings.HasPrefix(tag, loadedPrefix) })
			if len(tags) > 0 {
				infos = append(infos, runtime.ImageInfo{ID: found.ID, Tags: tags, Digests: wholeReferences(found.RepoDigests)})
			}
		}
		return err
	})
	return infos, err
}

// wholeReferences spells out Docker's short names, and drops "<none>:<none>".
func wholeReferences(short []string) (whole []string) {
	for _, name := range short {
		if named, err := reference.ParseNormalizedNamed(name); err == nil {
			whole = append(whole, named.String())
		}
	}
	return whole
}

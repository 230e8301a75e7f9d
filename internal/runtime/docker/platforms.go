package docker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Platforms asks the registry only about an image that came from one, and whose index Docker has not kept.
func (r *Runtime) Platforms(ctx context.Context, wanted workload.Image, login workload.Secret) (platforms []string, err error) {
	found, err := r.inspectImage(ctx, wanted)
	if err != nil {
		return nil, err
	}
	platforms = variants(found, false)
	digests := wholeReferences(found.RepoDigests)
	source := slices.IndexFunc(digests, func(digest string) bool { return strings.HasPrefix(digest, wanted.Repository+"@") })
	if len(found.Manifests) > 0 || source < 0 {
		return platforms, nil
	}
	// A silent registry must not make Docker count as away.
	ctx, cancel := context.WithTimeout(ctx, r.config.Timeout)
	defer cancel()
	err = r.change(ctx, func(ctx context.Context, d *daemon) error {
		index, err := d.DistributionInspect(ctx, digests[source], registryAuth(wanted, login))
		for _, platform := range index.Platforms {
			if platform.OS != "unknown" { // That marks an attestation.
				platforms = append(platforms, platformName(platform))
			}
		}
		return err
	})
	if err != nil {
		return nil, explainRegistry(ctx, wanted, login, err)
	}
	slices.Sort(platforms)
	return slices.Compact(platforms), nil
}

// inspectWithVariants also lists an image's manifests, if Docker keeps images in containerd's store.
func (d *daemon) inspectWithVariants(ctx context.Context, name string) (image.InspectResponse, error) {
	return d.ImageInspect(ctx, name, client.ImageInspectWithManifests(versions.GreaterThanOrEqualTo(d.ClientVersion(), "1.48")))
}

// variants lists the platforms that Docker knows an image to have, or only those that it has downloaded.
func variants(found image.InspectResponse, downloaded bool) []string {
	var platforms []string
	for _, manifest := range found.Manifests {
		if manifest.ImageData != nil && (manifest.Available || !downloaded) {
			platforms = append(platforms, platformName(manifest.ImageData.Platform))
		}
	}
	if len(platforms) == 0 {
		return []string{found.Os + "/" + found.Architecture}
	}
	slices.Sort(platforms)
	return slices.Compact(platforms)
}

// platformOf returns the variant of an image that must run, or nil if any will do. The agent is always native.
func (r *Runtime) platformOf(wanted workload.Image) *ocispec.Platform {
	if r.config.Platform == "" || wanted.Repository == AgentRepository {
		return nil
	}
	system, arch, _ := strings.Cut(r.config.Platform, "/")
	return &ocispec.Platform{OS: system, Architecture: arch}
}

// describeVariant is imageInfo for the variant that must run. Without that the image is not found, and so is pulled.
func (r *Runtime) describeVariant(wanted workload.Image, found image.InspectResponse) (runtime.ImageInfo, error) {
	info := imageInfo(found)
	if r.platformOf(wanted) == nil {
		return info, nil
	}
	if local := variants(found, true); !slices.Contains(local, r.config.Platform) {
		return runtime.ImageInfo{}, missingError{fmt.Errorf("the local image %s is for %s, and --platform asks for %s",
			wanted, strings.Join(local, " and "), r.config.Platform)}
	}
	info.Platform = r.config.Platform
	return info, nil
}

func platformName(platform ocispec.Platform) string { return platform.OS + "/" + platform.Architecture }

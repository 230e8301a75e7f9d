package docker_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// pushVariants puts an image with a variant for each architecture into a registry of the test's own.
func pushVariants(t *testing.T, architectures ...string) workload.Image {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, arch := range architectures {
		content := testkit.Value(random.Image(256, 1))(t)
		config := testkit.Value(content.ConfigFile())(t)
		config.OS, config.Architecture = "linux", arch
		content = testkit.Value(mutate.ConfigFile(content, config))(t)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: content, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	pushed := workload.Image{Repository: server.Listener.Addr().String() + "/variants", Tag: "1"}
	testkit.Must(t, remote.WriteIndex(testkit.Value(name.ParseReference(pushed.String()))(t), index))
	return pushed
}

func TestThePlatformChoosesTheVariantAndAllAreKnown(t *testing.T) {
	t.Parallel()
	native := newRig(t, docker.Config{})
	local := testkit.Value(native.Image(t.Context(), testimage.App(t)))(t).Platform
	if got := testkit.Value(native.Platforms(t.Context(), testimage.App(t), workload.Secret{}))(t); !slices.Equal(got, []string{local}) {
		t.Errorf("an image that no registry has is for %v", got)
	}

	foreign := map[string]string{"linux/amd64": "linux/arm64", "linux/arm64": "linux/amd64"}[local]
	r, both := newRig(t, docker.Config{Platform: foreign}), pushVariants(t, "amd64", "arm64")
	if _, err := r.Image(t.Context(), testimage.App(t)); !errors.Is(err, runtime.ErrNotFound) || !strings.Contains(err.Error(), "--platform") {
		t.Errorf("an image without that variant gives %v", err)
	}
	testkit.Value(r.Image(t.Context(), testkit.Value(r.AgentImage(t.Context()))(t)))(t)

	testkit.Must(t, r.Pull(t.Context(), both, workload.Secret{}, nil))
	t.Cleanup(func() {
		testkit.Value(testimage.Docker(t).ImageRemove(context.Background(), both.String(), image.RemoveOptions{PruneChildren: true}))(t)
	})
	if got := testkit.Value(r.Image(t.Context(), both))(t).Platform; got != foreign {
		t.Errorf("the variant for %s was pulled", got)
	}
	if got := testkit.Value(native.Platforms(t.Context(), both, workload.Secret{}))(t); !slices.Equal(got, []string{"linux/amd64", "linux/arm64"}) {
		t.Errorf("the image is for %v", got)
	}
}

// loadApp has the runtime load the test app, and counts the archives that it asks for.
func (r rig) loadApp(t *testing.T, writes *int) runtime.ImageInfo {
	return testkit.Value(r.Load(t.Context(), strings.Repeat("ab", 32), func(w io.Writer, tag string) error {
		*writes++
		_, err := w.Write(testimage.Tarball(t, tag, testimage.Config{Labels: map[string]string{"instance": r.instance}}))
		return err
	}))(t)
}

func TestALoadedImageRunsIsNotListedAndGoesWithClose(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	_, err := r.Load(t.Context(), strings.Repeat("ab", 32), func(io.Writer, string) error { return io.ErrUnexpectedEOF })
	if err == nil || errors.Is(err, workload.ErrRuntimeAway) {
		t.Errorf("an archive that cannot be made gives %v", err)
	}
	writes := 0
	loaded := r.loadApp(t, &writes)
	if again := r.loadApp(t, &writes); again.ID != loaded.ID || writes != 1 {
		t.Errorf("the image was loaded %d times", writes)
	}
	byID := workload.Image{Repository: "registry.example/app", Digest: loaded.ID}
	r.serve(t, workload.Container{Image: byID})
	if slices.ContainsFunc(testkit.Value(r.Images(t.Context()))(t), func(info runtime.ImageInfo) bool { return info.ID == loaded.ID }) {
		t.Error("Images lists it")
	}
	testkit.Must(t, r.Close(t.Context()))
	if _, err := r.Image(t.Context(), byID); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("after Close, looking for it gives %v", err)
	}
}

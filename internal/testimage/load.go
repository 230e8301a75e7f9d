package testimage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"testing"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// variantLabel names the test that made a variant. It also gives each test's
// variant an ID of its own, so that removing one leaves the others alone.
const variantLabel = "bunnysim.test-image"

// App returns the bare app, which serves HTTP on port 8080. The image is named
// by its content and stays in the engine, for every test process to share.
func App(t testing.TB) workload.Image {
	t.Helper()
	docker := reach(t)
	files, err := appFiles()
	testkit.Must(t, err)
	sum := sha256.Sum256(files)
	app := workload.Image{Repository: "docker.io/bunnysim/testapp", Tag: fmt.Sprintf("%x", sum[:6])}
	if docker.imageID(t, app) == "" {
		// Processes that race load the same image, with the same ID.
		docker.load(t, app, Image(t, Config{}))
	}
	return app
}

// Variant puts the app into the engine under a name such as "httpd:2.4", until
// the test ends. If the engine already has an image of that name, the test is
// skipped and the image left alone. Call it before starting what runs the image:
// a container that outlives the variant keeps its nameless remains in the engine.
func Variant(t testing.TB, name string, config Config) workload.Image {
	t.Helper()
	return lend(t, name, config, Image)
}

// lend keeps an image in the engine until the test ends.
func lend(t testing.TB, name string, config Config, build func(testing.TB, Config) v1.Image) workload.Image {
	t.Helper()
	docker := reach(t)
	named, err := reference.ParseDockerRef(name)
	testkit.Must(t, err)
	tagged, ok := named.(reference.Tagged)
	if !ok {
		t.Fatalf("test image: %s has a digest; a variant is named by a tag", name)
	}
	variant := workload.Image{Repository: named.Name(), Tag: tagged.Tag()}
	if docker.imageID(t, variant) != "" {
		t.Skipf("this test would overwrite the image %s; to run it: docker rmi %[1]s", name)
	}

	labels := map[string]string{variantLabel: t.Name() + " " + workload.RandomID(workload.LowerAlphanumeric, 8)}
	maps.Copy(labels, config.Labels)
	config.Labels = labels
	docker.load(t, variant, build(t, config))
	id := docker.imageID(t, variant)
	t.Cleanup(func() {
		if docker.imageID(t, variant) != id {
			return // The name has come to mean an image that is not ours.
		}
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		// Force lets the name go while a container that is cleaned up later still runs.
		if _, err := docker.ImageRemove(ctx, variant.String(), image.RemoveOptions{Force: true}); err != nil {
			t.Errorf("test image: %v", err)
		}
	})
	return variant
}

// imageID is empty if the engine has no such image.
func (e engine) imageID(t testing.TB, name workload.Image) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), callTimeout)
	defer cancel()
	found, err := e.ImageInspect(ctx, name.String())
	if !errdefs.IsNotFound(err) {
		testkit.Must(t, err)
	}
	return found.ID
}

func (e engine) load(t testing.TB, name workload.Image, content v1.Image) {
	t.Helper()
	archive := archiveOf(t, name.String(), content)
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()
	response, err := e.ImageLoad(ctx, bytes.NewReader(archive))
	testkit.Must(t, err)
	defer response.Body.Close()
	// A failure comes as a message in the stream of a 200.
	for messages := json.NewDecoder(response.Body); ; {
		var message struct{ ErrorDetail struct{ Message string } }
		err := messages.Decode(&message)
		if errors.Is(err, io.EOF) {
			return
		}
		testkit.Must(t, err)
		if message.ErrorDetail.Message != "" {
			t.Fatalf("test image: load %s: %s", name, message.ErrorDetail.Message)
		}
	}
}

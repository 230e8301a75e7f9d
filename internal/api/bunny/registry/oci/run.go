package oci

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// runnable returns a runtime's images with those added that were pushed here.
// They are loaded, since an engine in a virtual machine could not pull from our port.
func (reg *Registry) runnable(local runtime.Images) runtime.Images { return runnableImages{local, reg} }

type runnableImages struct {
	localImages
	registry *Registry
}

// localImages lets runtime.Images be embedded, although it has a method of its own name.
type localImages = runtime.Images

// pushed returns the digest of what was pushed under an image's name. An image
// with a login is not ours: it is one of the real registry, as another account's may be.
func (r runnableImages) pushed(ctx context.Context, image workload.Image) (_ Images, digest string, ours bool, err error) {
	repository, named := strings.CutPrefix(image.Repository, Host+"/")
	caller, known := runtime.WorkloadOf(ctx)
	if !named || image.Login != "" {
		return Images{}, "", false, files.ErrNotFound
	}
	if !known {
		return Images{}, "", true, files.ErrNotFound
	}
	own := r.registry.Of(caller.Account)
	digest, _, err = own.resolve(repository, cmp.Or(image.Digest, image.Tag))
	return own, digest, true, err
}

// Image prefers what was pushed to a local image of the same name.
func (r runnableImages) Image(ctx context.Context, image workload.Image) (runtime.ImageInfo, error) {
	own, digest, _, err := r.pushed(ctx, image)
	if errors.Is(err, files.ErrNotFound) {
		return r.localImages.Image(ctx, image)
	} else if err != nil {
		return runtime.ImageInfo{}, err
	}
	digest, m, err := own.runnable(digest)
	if err != nil {
		return runtime.ImageInfo{}, fmt.Errorf("read the pushed image %s: %w", image, err)
	}
	info, err := r.Load(ctx, strings.TrimPrefix(digest, digestPrefix), func(w io.Writer, tag string) error { return own.writeArchive(w, tag, m) })
	if errors.Is(err, runtime.ErrNotFound) { // the simulated runtime loads nothing
		return r.localImages.Image(ctx, image)
	}
	return info, err
}

// Pull never asks the real registry for an image that is meant to be here.
func (r runnableImages) Pull(ctx context.Context, image workload.Image, login workload.Secret, progress func(string)) error {
	switch _, _, ours, err := r.pushed(ctx, image); {
	case !ours:
		return r.localImages.Pull(ctx, image, login, progress)
	case errors.Is(err, files.ErrNotFound):
		return fmt.Errorf("the image %s was not pushed to bunnysim: push it to the hostName that GET /mc/registries gives", image)
	default:
		return err
	}
}

// writeArchive writes an image as `docker save` would. An engine takes the layers compressed.
func (i Images) writeArchive(w io.Writer, tag string, m manifest) error {
	archive := tar.NewWriter(w)
	names, written := []string{}, map[string]bool{}
	for _, digest := range m.blobs() {
		name := strings.TrimPrefix(digest, digestPrefix)
		if names = append(names, name); written[name] {
			continue
		}
		written[name] = true
		if err := i.addBlob(archive, name, digest); err != nil {
			return err
		}
	}
	type contents struct {
		Config           string
		Layers, RepoTags []string
	}
	text, err := json.Marshal([]contents{{Config: names[0], Layers: names[1:], RepoTags: []string{tag}}})
	if err != nil {
		return err
	}
	if err := addFile(archive, "manifest.json", int64(len(text)), strings.NewReader(string(text))); err != nil {
		return err
	}
	return archive.Close()
}

func (i Images) addBlob(archive *tar.Writer, name, digest string) error {
	entry, content, err := i.store.Open(blobsPrefix + digest)
	if err != nil {
		return err
	}
	defer content.Close()
	return addFile(archive, name, entry.Size, content)
}

func addFile(archive *tar.Writer, name string, size int64, content io.Reader) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// loadedPrefix starts the names of the images that Load keeps.
const loadedPrefix = "docker.io/bunnysim-pushed/"

// Load keeps an image under a tag of this instance. Having Docker pull from
// this process would not work where Docker runs in a virtual machine.
func (r *Runtime) Load(ctx context.Context, key string, write func(w io.Writer, tag string) error) (runtime.ImageInfo, error) {
	name := workload.Image{Repository: r.names.loadedImages(), Tag: key}
	if err := runtime.CheckName(name); err != nil {
		return runtime.ImageInfo{}, err
	}
	unlock, err := r.locks.lock(ctx, name.String())
	if err != nil {
		return runtime.ImageInfo{}, err
	}
	defer unlock()
	if info, err := r.Image(ctx, name); !errors.Is(err, runtime.ErrNotFound) {
		return info, err
	}
	r.owns.Store(true)
	err = r.transfer(ctx, func(ctx context.Context, d *daemon) error {
		return piped(func(w io.Writer) error { return write(w, name.String()) }, func(archive io.Reader) error { return d.load(ctx, archive) })
	})
	if err != nil {
		return runtime.ImageInfo{}, fmt.Errorf("load the image into Docker: %w", err)
	}
	return r.Image(ctx, name)
}

func (d *daemon) load(ctx context.Context, archive io.Reader) error {
	input := &callerInput{from: archive}
	response, err := d.ImageLoad(ctx, input, client.ImageLoadWithQuiet(true))
	if err != nil {
		return input.blame(err)
	}
	defer response.Body.Close()
	if !response.JSON {
		_, err := io.Copy(io.Discard, response.Body)
		return input.blame(err)
	}
	return input.blame(readProgress(response.Body, func(progressMessage) {}))
}

// removeLoaded takes an instance's tags off. An image that has another tag stays.
func (d *daemon) removeLoaded(ctx context.Context, instance names) error {
	listed, err := d.ImageList(ctx, image.ListOptions{Filters: instance.loadedFilter()})
	for _, found := range listed {
		for _, tag := range wholeReferences(found.RepoTags) {
			if strings.HasPrefix(tag, instance.loadedImages()+":") {
				// Without Force a container of someone else's would keep the tag.
				_, problem := d.ImageRemove(ctx, tag, image.RemoveOptions{Force: true, PruneChildren: true})
				err = errors.Join(err, ignoreMissing(problem))
			}
		}
	}
	return err
}

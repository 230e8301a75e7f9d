package sim

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const platform = "linux/amd64"

// Image finds any image that a registry could have, unless a script hides it from
// the workload in ctx. A tag's ID is made up from the reference; a digest is its own ID.
func (r *Runtime) Image(ctx context.Context, image workload.Image) (runtime.ImageInfo, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.ImageInfo{}, err
	}
	defer r.mu.Unlock()
	if err := runtime.CheckName(image); err != nil {
		return runtime.ImageInfo{}, err
	}
	name := image.String()
	key, known := runtime.WorkloadOf(ctx)
	if known && r.effectOn(target{workload: key, image: image}).ImageMissing {
		return runtime.ImageInfo{}, imageMissing(image)
	}
	if image.Digest != "" {
		return runtime.ImageInfo{ID: image.Digest, Digests: []string{name}, Platform: platform}, nil
	}
	if r.seenTags[key.Account] == nil {
		r.seenTags[key.Account] = map[string]struct{}{}
	}
	r.seenTags[key.Account][name] = struct{}{}
	return runtime.ImageInfo{ID: r.imageID(name), Tags: []string{name}, Platform: platform}, nil
}

// Images lists the tags that were looked up for the account in ctx.
func (r *Runtime) Images(ctx context.Context) ([]runtime.ImageInfo, error) {
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	key, _ := runtime.WorkloadOf(ctx)
	var images []runtime.ImageInfo
	for _, name := range slices.Sorted(maps.Keys(r.seenTags[key.Account])) {
		images = append(images, runtime.ImageInfo{ID: r.imageID(name), Tags: []string{name}})
	}
	return images, nil
}

// Forget drops the tags that an account has looked up.
func (r *Runtime) Forget(account string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.seenTags, account)
}

// Pull contacts nobody, and fails where Image does.
func (r *Runtime) Pull(ctx context.Context, image workload.Image, _ workload.Secret, progress func(string)) error {
	if _, err := r.Image(ctx, image); err != nil {
		return err
	}
	if progress != nil {
		progress("simulated: no registry was contacted")
	}
	return nil
}

// Platforms is linux/amd64 for every image.
func (r *Runtime) Platforms(ctx context.Context, image workload.Image, _ workload.Secret) ([]string, error) {
	if _, err := r.Image(ctx, image); err != nil {
		return nil, err
	}
	return []string{platform}, nil
}

// Load keeps nothing, and so finds nothing. Image finds any name.
func (r *Runtime) Load(_ context.Context, key string, _ func(io.Writer, string) error) (runtime.ImageInfo, error) {
	return runtime.ImageInfo{}, fmt.Errorf("loaded image %s: %w", key, runtime.ErrNotFound)
}

// AgentImage fails: nothing could run it.
func (r *Runtime) AgentImage(context.Context) (workload.Image, error) {
	return workload.Image{}, errors.New("the simulated runtime has no agent")
}

// MoveTag gives the image's tag a new ID, as building it again would.
func (r *Runtime) MoveTag(image workload.Image) {
	r.mu.Lock()
	defer r.mu.Unlock()
	image.Digest = ""
	r.tagMoves[image.String()]++
	r.tell(runtime.Change{Images: true})
}

func (r *Runtime) imageID(tag string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%s %d", tag, r.tagMoves[tag])))
}

func imageMissing(image workload.Image) error {
	return fmt.Errorf("image %s (scripted as missing): %w", image, runtime.ErrNotFound)
}

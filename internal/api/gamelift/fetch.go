package gamelift

import (
	"context"
	"errors"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// imageFetcher gets images ahead of any pod, as --pull allows. The platform's
// own policy is to ask the registry each time.
type imageFetcher struct {
	runtime runtime.Images
	pull    workload.PullPolicy
}

func (f imageFetcher) Fetch(ctx context.Context, account string, image workload.Image) (string, error) {
	ctx = runtime.WithWorkload(ctx, workload.Key{Account: account})
	info, err := f.runtime.Image(ctx, image)
	switch missing := errors.Is(err, runtime.ErrNotFound); {
	case missing && f.pull == workload.PullNever:
		return "", fmt.Errorf("the image %s is not on this machine, and --pull is never: build or pull it", image)
	case missing, f.pull == workload.PullByPolicy:
		if err := f.runtime.Pull(ctx, image, workload.Secret{}, func(string) {}); err != nil {
			return "", fmt.Errorf("pull %s: %w", image, err)
		}
		info, err = f.runtime.Image(ctx, image)
	}
	if image.Digest != "" {
		return image.Digest, err
	}
	return info.DigestIn(image.Repository), err
}

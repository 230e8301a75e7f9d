package bunnynet

import (
	"context"
	"errors"

	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// localImages shows the runtime's images as a registry would.
type localImages struct{ runtime runtime.Images }

func (l localImages) References(ctx context.Context, account string) ([]string, error) {
	all, err := l.runtime.Images(runtime.WithWorkload(ctx, workload.Key{Account: account}))
	var references []string
	for _, image := range all {
		references = append(references, image.Tags...)
	}
	return references, err
}

func (l localImages) Image(ctx context.Context, account, repository, tag string) (images.Image, error) {
	ctx = runtime.WithWorkload(ctx, workload.Key{Account: account})
	info, err := l.runtime.Image(ctx, workload.Image{Repository: repository, Tag: tag})
	if errors.Is(err, runtime.ErrNotFound) {
		err = images.ErrNotFound
	}
	return images.Image{Digest: info.DigestIn(repository), Ports: info.Ports, Volumes: info.Volumes, Env: info.Env, Labels: info.Labels}, err
}

package server

import (
	"context"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// withVendorImages is the runtime as the engine sees it: with the images that vendors
// hold themselves. The engine is made before the vendors are mounted, and runs after.
type withVendorImages struct {
	runtime.Runtime
	server *Server
}

func (r withVendorImages) images() runtime.Images {
	var images runtime.Images = r.Runtime
	for _, hooks := range r.server.hooks {
		if hooks.Images != nil {
			images = hooks.Images(images)
		}
	}
	return images
}

func (r withVendorImages) Image(ctx context.Context, image workload.Image) (runtime.ImageInfo, error) {
	return r.images().Image(ctx, image)
}

func (r withVendorImages) Pull(ctx context.Context, image workload.Image, login workload.Secret, progress func(string)) error {
	return r.images().Pull(ctx, image, login, progress)
}

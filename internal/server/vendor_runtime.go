package server

import (
	"context"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// withVendors is the runtime as the engine sees it: with the images that vendors hold themselves,
// and the variables that they add. The engine is made before the vendors are mounted, and runs after.
type withVendors struct {
	runtime.Runtime
	server *Server
}

func (r withVendors) hooks() api.Hooks { return api.JoinHooks(r.server.hooks...) }

func (r withVendors) Image(ctx context.Context, image workload.Image) (runtime.ImageInfo, error) {
	return r.hooks().Images(r.Runtime).Image(ctx, image)
}

func (r withVendors) Pull(ctx context.Context, image workload.Image, login workload.Secret, progress func(string)) error {
	return r.hooks().Images(r.Runtime).Pull(ctx, image, login, progress)
}

func (r withVendors) Platforms(ctx context.Context, image workload.Image, login workload.Secret) ([]string, error) {
	return r.hooks().Images(r.Runtime).Platforms(ctx, image, login)
}

func (r withVendors) Start(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig) (runtime.Run, error) {
	if err := r.addVariables(pod, &config.Container); err != nil {
		return runtime.Run{}, err
	}
	return r.Runtime.Start(ctx, pod, config)
}

func (r withVendors) RunOnce(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig, command runtime.Command) (int, error) {
	if err := r.addVariables(pod, &config.Container); err != nil {
		return 0, err
	}
	return r.Runtime.RunOnce(ctx, pod, config, command)
}

func (r withVendors) addVariables(pod runtime.PodConfig, c *workload.Container) error {
	added, err := r.hooks().Variables(pod, *c)
	isReplaced := func(own workload.EnvVar) bool {
		return slices.ContainsFunc(added, func(v workload.EnvVar) bool { return v.Name == own.Name })
	}
	c.Env = append(slices.DeleteFunc(slices.Clone(c.Env), isReplaced), added...)
	return err
}

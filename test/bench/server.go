package main

import (
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// server is a running bunnysim.
type server struct {
	process
	*client.Client
}

// serve starts bunnysim on a new state file.
func (b *bench) serve(ctx context.Context, flags ...string) (server, error) {
	dir, err := os.MkdirTemp(b.dir, "state-")
	if err != nil {
		return server{}, err
	}
	return b.serveFrom(ctx, dir, flags...)
}

func (b *bench) serveFrom(ctx context.Context, dir string, flags ...string) (server, error) {
	address, err := freeAddress()
	if err != nil {
		return server{}, err
	}
	args := append([]string{"serve", "--addr", address, "--data-dir", dir, "--pull", "never", "--plan", "unlimited"}, flags...)
	p, err := b.launch(ctx, site{url: "http://" + address + "/_sim/health"}, b.bunnysim, args...)
	return server{p, client.New("http://"+address, "bench")}, err
}

// app is one pod of the idle server behind a CDN endpoint.
func (b *bench) app(probes mc.Probes) mc.AppRequest {
	return mc.AppRequest{
		Name:           "bench",
		RuntimeType:    mc.RuntimeShared,
		AutoScaling:    &mc.AutoScaling{Min: 1, Max: 1},
		RegionSettings: mc.RegionSettingsRequest{Required: []string{"DE"}},
		Containers: []mc.ContainerRequest{{
			Name: "web", ImageRegistryID: "1155", ImageNamespace: "bunnysim", ImageName: "bench", ImageTag: b.tag,
			Probes:    probes,
			Endpoints: []mc.EndpointRequest{{DisplayName: "www", CDN: &mc.CDNRequest{PortMappings: []mc.PortMapping{{ContainerPort: 8080}}}}},
		}},
	}
}

// httpProbe has the platform's default period.
func httpProbe() *mc.Probe {
	return &mc.Probe{InitialDelaySeconds: new(1), HTTPGet: &mc.HTTPProbe{Request: mc.HTTPProbeRequest{Path: "/", Port: 8080}}}
}

// deployed is an app that has answered.
type deployed struct {
	id string
	site
}

// deploy creates n apps, at most 20 at once, and returns when all have answered through the edge.
func (s server) deploy(ctx context.Context, app mc.AppRequest, n int) ([]deployed, error) {
	apps := make([]deployed, n)
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(manyApps)
	for i := range apps {
		all.Go(func() error {
			id, err := s.CreateApp(ctx, app)
			if err != nil {
				return err
			}
			made, err := s.App(ctx, id)
			if err != nil {
				return err
			}
			apps[i] = deployed{id, site{s.URL(), made.DisplayEndpoint.Address}}
			return apps[i].await(ctx, pollGap(n))
		})
	}
	return apps, all.Wait()
}

// pollGap keeps the asking from taking the processor away from what is measured.
func pollGap(apps int) time.Duration {
	return time.Duration(min(apps, manyApps)) * 3 * time.Millisecond
}

func (s server) status(ctx context.Context, app deployed) (workload.Status, error) {
	described, err := s.Describe(ctx, app.id, false)
	return described.Status, err
}

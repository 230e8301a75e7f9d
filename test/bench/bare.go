package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"golang.org/x/sync/errgroup"

	ourdocker "github.com/bunnysim/bunnysim/internal/runtime/docker"
)

// bare measures the least that a burst of pods can cost: Docker's own work for them, with no bunnysim.
func (b *bench) bare(ctx context.Context) ([]row, error) {
	location, err := ourdocker.Find("")
	if err != nil {
		return nil, err
	}
	engine, err := location.Client()
	if err != nil {
		return nil, err
	}
	b.onDone(engine.Close)
	network := "bunnysim-bench-" + b.tag
	if err := docker("network", "create", network); err != nil {
		return nil, err
	}
	b.onDone(func() error { return docker("network", "rm", network) })

	r := row{what: "20 pods by bare Docker calls, with no bunnysim, against 20 `docker run -d -p`", unit: " ms"}
	r, err = r.inTurns((b.rounds+2)/3, func() (float64, error) {
		took, err := b.barePods(ctx, engine, network)
		return took, errors.Join(err, settle(ctx))
	}, func() (float64, error) {
		took, _, err := b.dockerRun(ctx, manyApps)
		return took, errors.Join(err, settle(ctx))
	})
	return []row{r}, err
}

// barePods times pods of a sandbox and a container each, to their first answers.
func (b *bench) barePods(ctx context.Context, engine *client.Client, network string) (float64, error) {
	run := func(name, network, address string) error {
		config := container.Config{Image: b.image(), Entrypoint: []string{"/idle", address}}
		if _, err := engine.ContainerCreate(ctx, &config, &container.HostConfig{NetworkMode: container.NetworkMode(network)}, nil, nil, name); err != nil {
			return err
		}
		return engine.ContainerStart(ctx, name, container.StartOptions{})
	}
	remove := []string{"rm", "-f"}
	took, err := timed(func() error {
		var all errgroup.Group
		for i := range manyApps {
			sandbox, app := fmt.Sprintf("%s-pod-%d", network, i), fmt.Sprintf("%s-app-%d", network, i)
			remove = append(remove, app, sandbox)
			all.Go(func() error {
				if err := errors.Join(run(sandbox, network, ":8081"), run(app, "container:"+sandbox, ":8080")); err != nil {
					return err
				}
				found, err := engine.ContainerInspect(ctx, sandbox)
				if err != nil {
					return err
				}
				return site{url: "http://" + found.NetworkSettings.Networks[network].IPAddress + ":8080"}.await(ctx, pollGap(manyApps))
			})
		}
		return all.Wait()
	})
	return took, errors.Join(err, docker(remove...))
}

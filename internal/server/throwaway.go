package server

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// throwaway is a runtime whose Close removes volumes too.
type throwaway struct {
	runtime.Runtime
	// hasVolumes spares a server that never made one from waiting for Docker, which may be away.
	hasVolumes atomic.Bool
}

func (t *throwaway) Start(ctx context.Context, pod runtime.PodConfig, config runtime.ContainerConfig) (runtime.Run, error) {
	if len(config.Mounts) > 0 {
		t.hasVolumes.Store(true)
	}
	return t.Runtime.Start(ctx, pod, config)
}

func (t *throwaway) ImportVolume(ctx context.Context, id string, archive io.Reader) error {
	t.hasVolumes.Store(true)
	return t.Runtime.ImportVolume(ctx, id, archive)
}

func (t *throwaway) Close(ctx context.Context) error {
	err := t.Runtime.Close(ctx)
	if !t.hasVolumes.Load() {
		return err
	}
	volumes, listErr := t.VolumeIDs(ctx)
	for _, volume := range volumes {
		err = errors.Join(err, t.RemoveVolume(ctx, volume))
	}
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	// The instance's claim stayed for the volumes' sake.
	return t.Runtime.Close(ctx)
}

package bunnynet

import (
	"path/filepath"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func cdnProduct() product {
	return product{rules: pullzone.SnapshotRules(), migrations: pullzone.Migrations(), mount: mountCDN}
}

func mountCDN(s *site) (api.Hooks, error) {
	network, err := cdn.New(cdn.Config{
		Edge: s.Edge, Now: s.Clock.Now, Findings: s.Telemetry, Go: s.Go, Log: s.Log,
		Storage:      s.storageOrigin,
		AllowOrigins: s.AllowOrigins,
		PassThrough:  s.Lenient.Has(workload.LenientCDN),
		Dir:          filepath.Join(s.DataDir, "cdn-cache"),
		Limits:       cdn.DefaultLimits(),
		Secret: func(account, id string) (string, error) {
			var secret workload.Secret
			err := s.Store.View(account, func(tx *state.Tx) (err error) {
				secret, err = state.Secrets.Get(tx, id)
				return err
			})
			return secret.Value, err
		},
	})
	if err != nil {
		return api.Hooks{}, err
	}
	pullzone.MountWithStorage(s.Core, s.Store, storage.Exists)
	network.Mount(s.Core)
	s.server.Control.Add(network.ControlRoutes()...)
	return api.Hooks{Close: network.Close}, nil
}

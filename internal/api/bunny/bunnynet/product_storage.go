package bunnynet

import (
	"encoding/json"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage/s3"
	"github.com/bunnysim/bunnysim/internal/state"
)

func storageProduct() product {
	return product{
		rules:   storage.SnapshotRules(),
		domains: []string{storage.Domain},
		mount: func(s *site) (api.Hooks, error) {
			zones, err := storage.Mount(s.server, s.Core, storage.Config{
				Store: s.Store, DataDir: s.DataDir, TLSAddr: s.TLSAddr,
				PullZones:       func(*state.Tx, int64) ([]json.RawMessage, error) { return nil, nil },
				DeletePullZones: func(*state.Tx, int64) error { return nil },
			})
			if err != nil {
				return api.Hooks{}, err
			}
			s.server.MountService(s3.Service(s3.Config{Storage: zones, OwnHost: s.server.KnownHost, Now: s.Clock.Now, Warn: s.Log.Warn}))
			s.server.MountService(zones.Service())
			s.storageOrigin = zones.Origin
			return zones.Hooks(), nil
		},
	}
}

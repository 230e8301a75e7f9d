package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage/s3"
)

func storageProduct() product {
	return product{
		rules:   storage.SnapshotRules(),
		domains: []string{storage.Domain},
		mount: func(s *site) (api.Hooks, error) {
			zones, err := storage.Mount(s.server, s.Core, storage.Config{
				Store: s.Store, DataDir: s.DataDir, TLSAddr: s.TLSAddr,
				PullZones: pullzone.OfStorageZone, DeletePullZones: pullzone.DeleteOfStorageZone,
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

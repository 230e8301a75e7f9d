package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

func containersProduct() product {
	return product{
		rules:      mc.SnapshotRules(),
		migrations: mc.Migrations(),
		mount: func(s *site) (api.Hooks, error) {
			return mc.Mount(s.server, s.MC, s.Platform)
		},
	}
}

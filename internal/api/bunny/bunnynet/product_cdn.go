package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
)

func cdnProduct() product {
	return product{
		rules: pullzone.SnapshotRules(),
		mount: func(s *site) (api.Hooks, error) {
			pullzone.Mount(s.Core, s.Store)
			return api.Hooks{}, nil
		},
	}
}

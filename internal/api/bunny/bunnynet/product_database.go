package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database"
)

func databaseProduct() product {
	return product{
		rules:   database.SnapshotRules(),
		domains: []string{database.Domain},
		mount:   func(s *site) (api.Hooks, error) { return database.Mount(s.server, s.Core, s.Platform) },
	}
}

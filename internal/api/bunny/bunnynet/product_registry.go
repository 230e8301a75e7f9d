package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/api/bunny/user"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func registryProduct() product {
	return product{
		rules: registry.SnapshotRules(),
		mount: func(s *site) (api.Hooks, error) {
			pull := s.Pull
			if s.Simulated {
				pull = workload.PullNever
			}
			registry.Mount(s.MC, registry.Config{
				Store: s.Store, InUse: mc.AppsUsingRegistry, Changed: mc.RegistryChanged, Engine: localImages{s.Runtime}, Pull: pull,
			})
			user.Mount(s.Core)
			return api.Hooks{}, nil
		},
	}
}

package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry/oci"
	"github.com/bunnysim/bunnysim/internal/api/bunny/user"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func registryProduct() product {
	return product{
		rules:   registry.SnapshotRules(),
		domains: []string{oci.Host},
		mount: func(s *site) (api.Hooks, error) {
			pull := s.Pull
			if s.Simulated {
				pull = workload.PullNever
			}
			own := oci.Mount(s.server, s.DataDir, s.Store.Instance())
			registry.Mount(s.MC, registry.Config{
				Store: s.Store, InUse: mc.AppsUsingRegistry, Changed: mc.RegistryChanged, Engine: localImages{s.Runtime}, Pull: pull, Pushed: own.Of,
			})
			user.Mount(s.Core)
			return own.Hooks(), nil
		},
	}
}

package bunnynet

import (
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
	"github.com/bunnysim/bunnysim/internal/api/bunny/scripts"
	"github.com/bunnysim/bunnysim/internal/api/bunny/shield"
)

// dnsProduct also has the other parts of the core API that are only stored, and the route for clones.
func dnsProduct() product {
	return product{
		rules:      slices.Concat(dns.SnapshotRules(), scripts.SnapshotRules(), shield.SnapshotRules()),
		migrations: dns.Migrations(),
		mount: func(s *site) (api.Hooks, error) {
			dns.Mount(s.Core, s.Store)
			scripts.Mount(s.Core, s.Store)
			shield.Mount(s.server, s.Store)
			core.MountRegions(s.Core)
			return api.Hooks{}, mountClone(s)
		},
	}
}

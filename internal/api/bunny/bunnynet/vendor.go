// Package bunnynet joins the packages of bunny.net's products into one vendor.
package bunnynet

import (
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/api/bunny/user"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Vendor returns bunny.net.
func Vendor() api.Vendor {
	return api.Vendor{
		Name:   "bunny",
		Mount:  mount,
		Locate: mc.Locate,
		Domains: api.Domains{
			API:     []string{"api.bunny.net"},
			Served:  []string{"bunny.run", "b-cdn.net"},
			Refused: []string{"bunny.net", "bunnycdn.com", "bunnydb.net", "bunnyinfra.net", "mediadelivery.net"},
		},
		Variables:  variables,
		Migrations: mc.Migrations(),
		Snapshot: snapshot.Schema{
			Rules:      slices.Concat(registry.SnapshotRules(), pullzone.SnapshotRules(), mc.SnapshotRules(), dns.SnapshotRules()),
			Recipients: registry.Recipients,
			Rename:     pullzone.Rename,
		},
	}
}

func mount(server *api.Server, p api.Platform) (api.Hooks, error) {
	pull := p.Pull
	if p.Simulated {
		pull = workload.PullNever
	}

	routers := bunny.Mount(server)
	apps, err := mc.Mount(server, routers.MC, p)
	registry.Mount(routers.MC, registry.Config{
		Store:   p.Store,
		InUse:   mc.AppsUsingRegistry,
		Changed: mc.RegistryChanged,
		Engine:  localImages{p.Runtime},
		Pull:    pull,
	})
	pullzone.Mount(routers.Core, p.Store)
	dns.Mount(routers.Core, p.Store)
	user.Mount(routers.Core)
	return api.JoinHooks(apps), err
}

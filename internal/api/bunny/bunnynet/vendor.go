// Package bunnynet joins the packages of bunny.net's products into one vendor.
package bunnynet

import (
	"errors"
	"net/http"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// product is one part of bunny.net, with a file of its own here.
type product struct {
	mount      func(*site) (api.Hooks, error)
	rules      []snapshot.Rule
	migrations []state.Migration
	// domains are the production names that it serves.
	domains []string
}

// site is what products are mounted on.
type site struct {
	api.Platform
	bunny.Routers
	server *api.Server
	// storageOrigin serves a storage zone's files to the CDN.
	storageOrigin func(account string, zone int64) http.Handler
}

// products are mounted, restored from a snapshot and migrated in this order, so each may rely on those before it.
func products() []product {
	return []product{registryProduct(), storageProduct(), cdnProduct(), containersProduct(), dnsProduct(), databaseProduct()}
}

// Vendor returns bunny.net.
func Vendor() api.Vendor {
	vendor := api.Vendor{
		Name:   "bunny",
		Mount:  mount,
		Locate: mc.Locate,
		Domains: api.Domains{
			API:     []string{"api.bunny.net"},
			Served:  []string{"bunny.run", "b-cdn.net"},
			Refused: []string{"bunny.net", "bunnycdn.com", "bunnydb.net", "bunnyinfra.net", "mediadelivery.net"},
		},
		Variables: variables,
		Snapshot:  snapshot.Schema{Recipients: registry.Recipients, Rename: pullzone.Rename},
	}
	for _, p := range products() {
		vendor.Snapshot.Rules = append(vendor.Snapshot.Rules, p.rules...)
		vendor.Migrations = append(vendor.Migrations, p.migrations...)
		vendor.Domains.Served = append(vendor.Domains.Served, p.domains...)
	}
	return vendor
}

func mount(server *api.Server, platform api.Platform) (api.Hooks, error) {
	s := &site{Platform: platform, Routers: bunny.Mount(server), server: server}
	var mounted []api.Hooks
	for _, p := range products() {
		hooks, err := p.mount(s)
		if err != nil {
			return api.Hooks{}, errors.Join(err, api.JoinHooks(mounted...).Close())
		}
		mounted = append(mounted, hooks)
	}
	return api.JoinHooks(mounted...), nil
}

package bunnynet

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
)

func dnsProduct() product {
	return product{
		rules: dns.SnapshotRules(),
		mount: func(s *site) (api.Hooks, error) {
			dns.Mount(s.Core, s.Store)
			return api.Hooks{}, nil
		},
	}
}

package bunnynet

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
)

// maxCloned is room for a DNS zone of some 30,000 records.
const maxCloned = 16 << 20

// mountClone adds the route through which `bunnysim clone` stores what it has read.
func mountClone(s *site) error {
	plan, err := mc.PlanNamed(s.Plan)
	storers := map[string]func(core.Call) error{
		"registry": registry.StoreClone, "storagezone": storage.StoreClone, "pullzone": pullzone.StoreClone, "app": plan.StoreClone, "dnszone": dns.StoreClone,
	}
	const kinds = "registry, storagezone, pullzone, app or dnszone"
	s.server.Control.Add(api.ControlRoute{
		Route: "POST /clone/{kind}", ID: "storeClone", Summary: "Store a resource under its own ID, given another server's answer about it",
		Params: []api.Param{{Name: "kind", Type: "string", Description: "One of " + kinds + "."}},
		Body:   reflect.TypeFor[map[string]json.RawMessage](),
		Handler: core.HandleUpTo(s.Store, maxCloned, http.StatusNoContent, func(c core.Call) (core.None, error) {
			if store := storers[c.Param("kind")]; store != nil {
				return core.None{}, store(c)
			}
			return core.None{}, api.Errorf(http.StatusNotFound, "The kind must be %s, not %.50q.", kinds, c.Param("kind"))
		}),
	})
	return err
}

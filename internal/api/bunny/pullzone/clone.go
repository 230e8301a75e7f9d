package pullzone

import (
	"cmp"
	"errors"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// StoreClone stores a zone with the IDs that it has in another server's answer. Its origin need not be there yet.
func StoreClone(c core.Call) error {
	var (
		z       zone
		members settings
		sent    struct {
			zoneRequest
			ID        int64 `json:"Id"`
			Hostnames []hostname
		}
	)
	err := cmp.Or(c.Decode(&members), c.Decode(&sent, func(report *api.Report) {
		z = zone{ID: sent.ID, Name: sent.Name, Hostnames: sent.Hostnames, Settings: settings{}.merged(members, report)}
		z.replaceEdgeRules(sent.EdgeRules, report)
	}))
	if err != nil {
		return err
	}
	assign(&z.OriginType, sent.OriginType)
	assign(&z.OriginURL, sent.OriginURL)
	if z.OriginType == originContainer {
		assign(&z.App, sent.App)
		assign(&z.Endpoint, sent.Endpoint)
	}
	return core.StoreClone(c.Tx, zones, core.Key(z.ID), z, func(tx *state.Tx, id string, z zone) error {
		return errors.Join(z.writeSecrets(tx, sent.secrets), restore(tx, id, z))
	})
}

package dns

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// StoreClone stores a zone and its records with the IDs that they have in another server's answer.
func StoreClone(c core.Call) error {
	var sent struct {
		wholeZone
		// These hide the zone's own: bunny.net writes times without an offset.
		DateCreated, DateModified string
	}
	// A zone may have more records than the decoder of requests takes.
	if err := json.Unmarshal(c.Body, &sent); err != nil {
		return api.Errorf(http.StatusBadRequest, "The body is no DNS zone: %v.", err)
	}
	z := sent.wholeZone
	z.DateCreated, z.DateModified = core.Now(), core.Now()
	return core.StoreClone(c.Tx, zones, core.Key(z.ID), z.zone, func(tx *state.Tx, id string, _ zone) error {
		var report api.Report
		report.Check(!core.Has(tx, domains, strings.ToLower(z.Domain)), "Domain", "is taken by another DNS zone")
		for i, r := range z.Records {
			r.check(api.Path("Records").Index(i), &report)
		}
		if err := report.Err(); err != nil {
			return err
		}
		if err := restoreZone(tx, id, z.zone); err != nil {
			return err
		}
		return z.storeRecords(tx)
	})
}

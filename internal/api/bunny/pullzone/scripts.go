package pullzone

import (
	"encoding/json"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// originScript is the kind of origin that is an edge script.
const originScript originType = 4

// Linked is a pull zone that names an edge script, as the script's answer shows it.
type Linked struct {
	ID              int64 `json:"Id"`
	PullZoneName    string
	DefaultHostname string
}

// ByScript returns the zones that name a script, as their origin or their middleware, by the script's ID.
func ByScript(tx *state.Tx) (map[int64][]Linked, error) {
	all, err := zones.All(tx)
	linked := map[int64][]Linked{}
	for _, z := range all {
		for _, setting := range []string{"EdgeScriptId", "MiddlewareScriptId"} {
			var script float64
			if json.Unmarshal(z.Settings[setting], &script) == nil && script > 0 {
				linked[int64(script)] = append(linked[int64(script)], Linked{z.ID, z.Name, z.Name + "." + cdnDomain})
			}
		}
	}
	return linked, err
}

// CreateForScript makes a zone whose origin is a script.
func CreateForScript(tx *state.Tx, name string, script int64) error {
	var report api.Report
	if err := checkName(tx, name, &report); err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return api.Invalid(api.Problem{Field: "LinkedPullZoneName", Message: fmt.Sprintf("will not do: %v", err)})
	}
	z, err := newZone(tx, name)
	if err != nil {
		return err
	}
	z.OriginType, z.Settings = originScript, settings{"EdgeScriptId": json.RawMessage(core.Key(script))}
	return z.save(tx)
}

// Remove deletes a linked zone.
func (l Linked) Remove(tx *state.Tx) error {
	if !Exists(tx, l.ID) { // it may name its script twice
		return nil
	}
	z, err := zones.Get(tx, core.Key(l.ID))
	if err != nil {
		return err
	}
	return z.remove(tx)
}

package scripts

import (
	"errors"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// SnapshotRules load this package's tables.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{
		snapshot.Source(scripts, restore),
		snapshot.Source(codes, func(tx *state.Tx, id string, _ code) error { return needScript(tx, id) }),
		snapshot.Source(releases, func(tx *state.Tx, key string, r release) error {
			if core.PartKey(core.OwnerOf(key), r.ID) != key {
				return snapshot.ErrWrongID
			}
			return needScript(tx, core.Key(core.OwnerOf(key)))
		}),
	}
}

func restore(tx *state.Tx, id string, s script) error {
	if core.Key(s.ID) != id {
		return snapshot.ErrWrongID
	}
	var report api.Report
	s.check(&report)
	report.Check(s.Variables != nil && s.Secrets != nil, "EdgeScriptVariables", "and Secrets must be lists")
	report.Check(core.Has(tx, codes, id), "Code", "is missing from %s", codes)
	if !core.Has(tx, state.Secrets, s.secretID(deploymentKey)) {
		return errors.Join(report.Err(), s.newKey(tx))
	}
	return report.Err()
}

func needScript(tx *state.Tx, id string) error {
	if !core.Has(tx, scripts, id) {
		return errors.New("its script is missing")
	}
	return nil
}

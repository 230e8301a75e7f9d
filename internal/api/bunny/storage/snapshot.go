package storage

import (
	"fmt"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// SnapshotRules load this package's tables. A snapshot holds no files.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{snapshot.Source(zones, restore), snapshot.Derived(zoneIDs)}
}

func restore(tx *state.Tx, id string, z Zone) error {
	if core.Key(z.ID) != id {
		return snapshot.ErrWrongID
	}
	var report api.Report
	if z.check(&report, "ReplicationRegions"); report.Err() != nil {
		return report.Err()
	}
	if other, err := zoneIDs.Get(tx, z.Name); err == nil {
		return fmt.Errorf("the storage zone %d has the name %s too", other, z.Name)
	}
	return z.save(tx)
}

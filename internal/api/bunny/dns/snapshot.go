package dns

import (
	"errors"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// SnapshotRules load this package's tables.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{
		snapshot.Source(zones, restoreZone), snapshot.Derived(domains),
		snapshot.Source(records, restoreRecord), snapshot.Source(scans, restoreScan),
	}
}

func restoreZone(tx *state.Tx, id string, z zone) error {
	switch {
	case core.Key(z.ID) != id:
		return snapshot.ErrWrongID
	case !core.IsDomain(z.Domain):
		return errors.New("it must have a Domain such as example.com")
	}
	return z.create(tx)
}

func restoreRecord(tx *state.Tx, key string, r record) error {
	switch zone := core.OwnerOf(key); {
	case core.PartKey(zone, r.ID) != key:
		return snapshot.ErrWrongID
	case !core.Has(tx, zones, core.Key(zone)):
		return errors.New("its zone is missing")
	}
	var report api.Report
	r.check("", &report)
	return report.Err()
}

func restoreScan(tx *state.Tx, id string, s scan) error {
	if core.Key(s.ZoneID) != id || !core.Has(tx, zones, id) {
		return errors.New("it must be stored under the ID of its zone")
	}
	return nil
}

// Migrations bring what earlier versions stored up to date.
func Migrations() []state.Migration {
	return []state.Migration{{Name: "bunny.dns-records-apart", Run: splitZones}}
}

// splitZones takes the records out of the zones that hold them.
func splitZones(tx *state.Tx) error {
	const whole = state.Table[wholeZone](zones)
	for _, key := range whole.IDs(tx, "") {
		z, err := whole.Get(tx, key)
		if err != nil {
			return err
		}
		if err := errors.Join(zones.Put(tx, key, z.zone), z.storeRecords(tx)); err != nil {
			return err
		}
		if core.IsDomain(z.Domain) {
			if err := domains.Put(tx, strings.ToLower(z.Domain), z.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeRecords keeps the IDs of the records. One that has none of its own, as in an edited snapshot, gets one.
func (z wholeZone) storeRecords(tx *state.Tx) (err error) {
	var nameless []record
	for _, r := range z.Records {
		if key := core.PartKey(z.ID, r.ID); r.ID <= 0 || core.Has(tx, records, key) {
			nameless = append(nameless, r)
		} else {
			err = errors.Join(err, records.Put(tx, key, r))
		}
	}
	for _, r := range nameless {
		err = errors.Join(err, z.add(tx, &r))
	}
	return err
}

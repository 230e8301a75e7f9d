package snapshot

import (
	"encoding/json"
	"maps"

	"github.com/bunnysim/bunnysim/internal/state"
)

// migrated returns a snapshot's tables as this version would have written them.
// The migrations are those of the state file, so they run in a scratch transaction.
func (l *Loader) migrated(account string, s Snapshot, pending []state.Migration) (tables Tables, err error) {
	if len(pending) == 0 {
		return s.Tables, nil
	}
	err = l.Store.Scratch(account, func(tx *state.Tx) error {
		if err := fill(tx, s.Tables); err != nil {
			return err
		}
		for _, migration := range pending {
			if err := migration.Run(tx); err != nil {
				return err
			}
		}
		taken, err := Take(tx, true)
		tables = taken.Tables
		return err
	})
	if err != nil {
		return nil, err
	}
	// Take leaves out what is not configuration, but the snapshot must still be refused for it.
	for name, records := range s.Tables {
		if !isConfiguration(name) {
			tables[name] = maps.Clone(records)
		}
	}
	return tables, nil
}

// fill stores tables as they are, in place of the account's configuration.
func fill(tx *state.Tx, tables Tables) error {
	if err := Clear(tx); err != nil {
		return err
	}
	for name, records := range tables {
		for _, id := range sorted(records) {
			if err := state.Table[json.RawMessage](name).Put(tx, id, records[id]); err != nil {
				return err
			}
		}
	}
	return nil
}

package state

import (
	"errors"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Change is what one transaction did to an account. Watchers share its values, and must not edit them.
type Change struct {
	Account string
	// Stored marks the call with which Watch hands over what the account already has. It has no Records.
	Stored bool
	// Records holds the IDs that were written or deleted, by table. An ID may be there twice.
	Records map[string][]string

	// These hold the new values of the tables that every API writes. Nil stands for a deleted record.
	Workloads map[workload.Key]*workload.Spec
	Routes    map[workload.Key]*workload.Route
	Secrets   map[workload.Key]*workload.Secret
}

// Watch tells watcher of all stored workloads and routes, and from then on of
// each change. A watcher holds up the write that it hears of, so it must be
// quick, and it must not call Update.
func (s *Store) Watch(watcher func(Change)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	accounts, err := s.Accounts()
	if err != nil {
		return err
	}
	for _, account := range accounts {
		stored := Change{Account: account, Stored: true}
		err := s.View(account, func(tx *Tx) error {
			return errors.Join(
				noteRecords(tx, Workloads, &stored.Workloads, Workloads.IDs(tx, "")...),
				noteRecords(tx, Routes, &stored.Routes, Routes.IDs(tx, "")...))
		})
		if err != nil {
			return err
		}
		watcher(stored)
	}
	s.watchers = append(s.watchers, watcher)
	return nil
}

// note adds a record that was just written or deleted to the transaction's change.
func (tx *Tx) note(table, id string) error {
	if tx.change.Records == nil {
		tx.change.Records = map[string][]string{}
	}
	tx.change.Records[table] = append(tx.change.Records[table], id)
	switch table {
	case string(Workloads):
		return noteRecords(tx, Workloads, &tx.change.Workloads, id)
	case string(Routes):
		return noteRecords(tx, Routes, &tx.change.Routes, id)
	case string(Secrets):
		return noteRecords(tx, Secrets, &tx.change.Secrets, id)
	}
	return nil
}

// noteRecords reads records back, so that watchers get just what a restart would give them.
func noteRecords[T any](tx *Tx, table Table[T], changed *map[workload.Key]*T, ids ...string) error {
	if *changed == nil {
		*changed = map[workload.Key]*T{}
	}
	for _, id := range ids {
		key := workload.Key{Account: tx.account, ID: id}
		switch record, err := table.Get(tx, id); {
		case err == nil:
			(*changed)[key] = &record
		case errors.Is(err, ErrNotFound):
			(*changed)[key] = nil
		default:
			return err
		}
	}
	return nil
}

package server

import (
	"errors"
	"log/slog"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// What the edge and the telemetry keep across restarts, by route and by workload.
const (
	ports     state.Table[int]               = "run.ports"
	histories state.Table[telemetry.History] = "run.history"
)

func get[T any](store *state.Store, table state.Table[T], key workload.Key) (record T, err error) {
	err = store.View(key.Account, func(tx *state.Tx) error {
		record, err = table.Get(tx, key.ID)
		return err
	})
	return record, err
}

// recordAll writes the records of each account in one transaction.
func recordAll[T any](store *state.Store, records map[workload.Key]T, write func(tx *state.Tx, id string, record T) error) (err error) {
	byAccount := map[string][]workload.Key{}
	for key := range records {
		byAccount[key.Account] = append(byAccount[key.Account], key)
	}
	for account, keys := range byAccount {
		err = errors.Join(err, store.Record(account, func(tx *state.Tx) (err error) {
			for _, key := range keys {
				err = errors.Join(err, write(tx, key.ID, records[key]))
			}
			return err
		}))
	}
	return err
}

// portBook is the edge's memory.
type portBook struct {
	store *state.Store
	log   *slog.Logger
}

func (b portBook) Port(route workload.Key) (int, bool) {
	port, err := get(b.store, ports, route)
	return port, err == nil
}

// SetPorts writes each account's ports in one transaction.
func (b portBook) SetPorts(changed map[workload.Key]int) error {
	return recordAll(b.store, changed, func(tx *state.Tx, id string, port int) error {
		if port == 0 {
			return ports.Delete(tx, id)
		}
		return ports.Put(tx, id, port)
	})
}

func (b portBook) Ports() map[workload.Key]int {
	all := map[workload.Key]int{}
	accounts, err := b.store.Accounts()
	for _, account := range accounts {
		err = errors.Join(err, b.store.View(account, func(tx *state.Tx) error {
			for _, id := range ports.IDs(tx, "") {
				port, err := ports.Get(tx, id)
				if err != nil {
					return err
				}
				all[workload.Key{Account: account, ID: id}] = port
			}
			return nil
		}))
	}
	if err != nil {
		b.log.Warn("some endpoints may move to other ports", "error", err)
	}
	return all
}

// historyStore is the telemetry's memory.
type historyStore struct{ store *state.Store }

func (h historyStore) Load(key workload.Key) (telemetry.History, error) {
	history, err := get(h.store, histories, key)
	if errors.Is(err, state.ErrNotFound) {
		err = nil
	}
	return history, err
}

// Save writes each account's histories in one transaction.
func (h historyStore) Save(changed map[workload.Key]telemetry.History) error {
	return recordAll(h.store, changed, histories.Put)
}

func (h historyStore) Delete(key workload.Key) error {
	return h.store.Record(key.Account, func(tx *state.Tx) error { return histories.Delete(tx, key.ID) })
}

// Package storage emulates Bunny Storage: zones on the core API, the file API,
// and a zone as the origin of a pull zone. Package s3 adds the S3 API.
//
// A zone is a record of the state file. Its files are in a files.Store, which
// is removed once the record has gone.
package storage

import (
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Config is what Storage needs from the rest of the server.
type Config struct {
	Store *state.Store
	// DataDir is the folder of the state file.
	DataDir string
	// TLSAddr stands for a zone's host names in answers to a client on this machine.
	TLSAddr string
	// PullZones returns the pull zones whose origin a zone is, as the API shows them.
	PullZones func(tx *state.Tx, zoneID int64) ([]json.RawMessage, error)
	// DeletePullZones deletes them.
	DeletePullZones func(tx *state.Tx, zoneID int64) error
}

// Storage holds the zones of all accounts.
type Storage struct {
	config Config
	server *api.Server
	root   *files.Root
	owners owners
}

// Mount adds the routes of zones to the core API, and those that show files to /_sim.
// The caller mounts Service, after any service that shares its paths.
func Mount(server *api.Server, router api.Router, config Config) (*Storage, error) {
	s := &Storage{config: config, server: server, root: files.NewRoot(filepath.Join(config.DataDir, "storage", config.Store.Instance()))}
	s.addZoneRoutes(router)
	server.Control.Add(s.controlRoutes()...)
	// An account that a kill left with files and no records is in no Reconcile.
	accounts, _ := s.root.Accounts()
	for _, account := range accounts {
		_ = s.removeOrphans(account) // files that stay are no reason not to start
	}
	return s, config.Store.Watch(func(change state.Change) { s.owners.follow(config.Store, change) })
}

// Hooks remove the files of zones that have gone, as by a reset or a snapshot.
func (s *Storage) Hooks() api.Hooks {
	return api.Hooks{Reconcile: s.reconcile, Reset: s.removeOrphans, Close: s.root.Close}
}

func (s *Storage) reconcile(_ context.Context, changes api.Changes) (time.Duration, error) {
	changed := changes.All
	err := s.config.Store.View(changes.Account, func(tx *state.Tx) error {
		changed = changed || len(api.Changed(tx, changes, zoneIDs)) > 0
		return nil
	})
	if err != nil || !changed {
		return 0, err
	}
	return 0, s.removeOrphans(changes.Account)
}

// removeOrphans deletes the files that belong to none of an account's zones.
func (s *Storage) removeOrphans(account string) error {
	return s.root.RemoveExcept(account, func() (map[string]bool, error) {
		all, err := s.zonesOf(account)
		keep := map[string]bool{}
		for _, z := range all {
			keep[z.filesName()], keep[z.partsName()] = true, true
		}
		return keep, err
	})
}

func (s *Storage) zonesOf(account string) (all []Zone, err error) {
	err = s.config.Store.View(account, func(tx *state.Tx) error {
		all, err = zones.All(tx)
		return err
	})
	return all, err
}

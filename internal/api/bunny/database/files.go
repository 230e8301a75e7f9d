package database

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
	"github.com/bunnysim/bunnysim/internal/state"
)

const fileSuffix = ".sqlite"

// files keeps the databases' files, at <dir>/<account>/<id>.sqlite. A record
// is stored before its file is made, and deleted before its file is.
type files struct {
	store  *state.Store
	dir    string
	limits sqlite.Limits

	// sweeping makes a sweep wait for one that is still deleting. It is taken before mu.
	sweeping sync.Mutex

	mu sync.Mutex
	// known holds the files that were asked for, by account and ID.
	known map[string]map[string]*file
}

// file is a database's rows, and what was done with them since the server started.
type file struct {
	*sqlite.File
	meter meter
}

func newFiles(store *state.Store, dir string, limits sqlite.Limits) *files {
	return &files{store: store, dir: dir, limits: limits, known: map[string]map[string]*file{}}
}

// get looks for the record under the lock, so that a late request cannot bring a deleted database's file back.
func (f *files) get(account, id string) (found *file, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.store.View(account, func(tx *state.Tx) error {
		_, err := find(tx, id)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.entry(account, id), nil
}

// entry needs f.mu.
func (f *files) entry(account, id string) *file {
	if f.known[account] == nil {
		f.known[account] = map[string]*file{}
	}
	if f.known[account][id] == nil {
		f.known[account][id] = &file{File: sqlite.NewFile(filepath.Join(f.dir, account, id+fileSuffix), f.limits)}
	}
	return f.known[account][id]
}

// size is 0 for a database that has been deleted meanwhile.
func (f *files) size(account, id string) int64 {
	found, err := f.get(account, id)
	if err != nil {
		return 0
	}
	return found.Size()
}

// sweep deletes the files of an account that have no record.
func (f *files) sweep(account string) error {
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	orphans, err := f.orphans(account)
	// Removing waits for running statements, so it is done outside mu. Meanwhile a request finds the file closed.
	for _, orphan := range orphans {
		err = errors.Join(err, orphan.Remove())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.known[account], func(id string, _ *file) bool { return orphans[id] != nil })
	if len(f.known[account]) == 0 {
		delete(f.known, account)
		_ = os.Remove(filepath.Join(f.dir, account)) // this fails, as it should, unless the folder is empty
	}
	return err
}

func (f *files) orphans(account string) (map[string]*file, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names, err := readDir(filepath.Join(f.dir, account))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if id, ok := strings.CutSuffix(name.Name(), fileSuffix); ok && isID(id) {
			f.entry(account, id)
		}
	}
	orphans := maps.Clone(f.known[account])
	err = f.store.View(account, func(tx *state.Tx) error {
		for _, id := range databases.IDs(tx, "") {
			delete(orphans, id)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return orphans, nil
}

// sweepAll finishes the deletions that a kill has cut short.
func (f *files) sweepAll() error {
	accounts, err := readDir(f.dir)
	for _, account := range accounts {
		if account.IsDir() {
			err = errors.Join(err, f.sweep(account.Name()))
		}
	}
	return err
}

func readDir(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (f *files) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, byID := range f.known {
		for _, known := range byID {
			known.Close()
		}
	}
	return nil
}

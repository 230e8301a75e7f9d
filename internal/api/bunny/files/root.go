package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Root is a folder of stores, by account and name. Both are of bunnysim's making, and never a user's text.
type Root struct {
	dir string

	mu     sync.Mutex
	stores map[string]*Store // by folder
	closed bool
}

// NewRoot returns the stores in dir, and touches no file yet.
func NewRoot(dir string) *Root { return &Root{dir: dir, stores: map[string]*Store{}} }

// Store returns one store, which is empty if it was never written to.
func (r *Root) Store(account, name string) *Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir := filepath.Join(r.dir, account, name)
	if r.stores[dir] == nil {
		r.stores[dir] = &Store{dir: dir, closed: r.closed}
	}
	return r.stores[dir]
}

// Accounts lists the accounts that have a store on disk.
func (r *Root) Accounts() ([]string, error) { return folders(r.dir) }

// RemoveExcept deletes an account's stores and all that they hold, but for those that wanted names.
// No store is handed out while wanted runs, so one that comes into use meanwhile is not lost.
func (r *Root) RemoveExcept(account string, wanted func() (map[string]bool, error)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	keep, err := wanted()
	if err != nil {
		return err
	}
	parent := filepath.Join(r.dir, account)
	for dir, store := range r.stores {
		if filepath.Dir(dir) == parent && !keep[filepath.Base(dir)] {
			err = errors.Join(err, store.Close())
			delete(r.stores, dir)
		}
	}
	names, listErr := folders(parent)
	for _, name := range names {
		if !keep[name] {
			// The index goes first, so that a kill leaves no entry without its content.
			dir := filepath.Join(parent, name)
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, indexName)), os.RemoveAll(dir))
		}
	}
	if len(keep) == 0 {
		err = errors.Join(err, os.RemoveAll(parent))
	}
	return errors.Join(err, listErr)
}

// Close closes all stores.
func (r *Root) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, store := range r.stores {
		err = errors.Join(err, store.Close())
	}
	return err
}

func folders(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

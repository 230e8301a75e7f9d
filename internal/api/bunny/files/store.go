// Package files keeps users' files on disk, for Storage and the registry.
//
// A Store is a folder with an index, and a file of a random name for each
// entry's content. A user's path is only a key of that index, never a path of
// the host. Content is synced before the index names it and removed after the
// index has dropped it, so a kill can leave nothing but unnamed content, which
// the next opening removes.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

const indexName = "index.db"

var (
	// ErrNotFound is for a key that has no entry.
	ErrNotFound = errors.New("no such file")
	// ErrClosed is for a store that was closed or removed while a request used it.
	ErrClosed = errors.New("the files were deleted, or the server is stopping")
)

// Store holds files by key. It is made on disk by its first write.
type Store struct {
	dir string

	mu     sync.Mutex // guards index and closed
	index  *bolt.DB
	closed bool

	// unlinking keeps content from being removed between its look-up and its opening.
	unlinking sync.RWMutex
}

// open returns no index if there is none on disk, unless create is set.
func (s *Store) open(create bool) (*bolt.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if s.index != nil {
		return s.index, nil
	}
	path := filepath.Join(s.dir, indexName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil
		}
		if err := createIndex(path); err != nil {
			return nil, err
		}
	}
	index, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("open the index %s: %w", path, err)
	}
	if err := s.removeUnnamed(index); err != nil {
		return nil, errors.Join(err, index.Close())
	}
	s.index = index
	return index, nil
}

// createIndex moves a finished index into place, since bbolt cannot open one whose making was cut short.
func createIndex(path string) error {
	dir, unfinished := filepath.Dir(path), path+".new"
	if err := errors.Join(makeDir(dir), os.RemoveAll(unfinished)); err != nil {
		return err
	}
	index, err := bolt.Open(unfinished, 0o600, nil)
	if err != nil {
		return err
	}
	err = index.Update(func(tx *bolt.Tx) error {
		_, errEntries := tx.CreateBucket([]byte(entriesBucket))
		_, errTotals := tx.CreateBucket([]byte(totalsBucket))
		return errors.Join(errEntries, errTotals)
	})
	if err := errors.Join(err, index.Close()); err != nil {
		return err
	}
	if err := os.Rename(unfinished, path); err != nil {
		return err
	}
	return syncDir(dir)
}

// removeUnnamed removes the content that no entry names.
func (s *Store) removeUnnamed(index *bolt.DB) error {
	named := map[string]bool{indexName: true}
	err := index.View(func(btx *bolt.Tx) error {
		tx := &Tx{bolt: btx}
		for entry := range tx.Scan("", "") {
			named[entry.ID] = true
		}
		return tx.err
	})
	if err != nil {
		return err
	}
	present, err := os.ReadDir(s.dir)
	for _, file := range present {
		if !named[file.Name()] {
			err = errors.Join(err, os.Remove(s.path(file.Name())))
		}
	}
	return err
}

// View runs fn on a consistent view of the entries.
func (s *Store) View(fn func(*Tx) error) error {
	index, err := s.open(false)
	switch {
	case err != nil:
		return err
	case index == nil:
		return fn(&Tx{})
	}
	return orClosed(index.View((&Tx{}).run(fn)))
}

// Update runs fn and stores all that it wrote, or nothing if it fails. What it wrote is on disk when it returns.
func (s *Store) Update(fn func(*Tx) error) error {
	index, err := s.open(true)
	if err != nil {
		return err
	}
	tx := &Tx{store: s}
	if err := index.Update(tx.run(fn)); err != nil {
		return orClosed(err)
	}
	for _, draft := range tx.kept {
		draft.kept = true
	}
	for _, id := range tx.dropped {
		s.unlinking.Lock()
		_ = os.Remove(s.path(id)) // what stays is removed at the next opening
		s.unlinking.Unlock()
	}
	return nil
}

// Get returns a key's entry.
func (s *Store) Get(key string) (entry Entry, err error) {
	err = s.View(func(tx *Tx) error {
		entry, err = tx.Get(key)
		return err
	})
	return entry, err
}

// Put is an Update that puts one draft.
func (s *Store) Put(key string, draft *Draft, labels Labels) (entry Entry, err error) {
	err = s.Update(func(tx *Tx) error {
		entry, err = tx.Put(key, draft, labels)
		return err
	})
	return entry, err
}

// Open returns a key's entry and content. The content stays readable if the entry is replaced or deleted.
func (s *Store) Open(key string) (Entry, *os.File, error) {
	s.unlinking.RLock()
	defer s.unlinking.RUnlock()
	entry, err := s.Get(key)
	if err != nil {
		return Entry{}, nil, err
	}
	if !entry.HasContent() {
		return Entry{}, nil, ErrNotFound
	}
	content, err := os.Open(s.path(entry.ID))
	return entry, content, err
}

// Close releases the index. The store cannot be used afterwards.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.index == nil {
		return nil
	}
	return s.index.Close()
}

func (s *Store) path(id string) string { return filepath.Join(s.dir, id) }

// Package state keeps bunnysim's records in one bbolt file: JSON values in
// tables, by account. A write that has returned is on disk.
//
// Before bbolt gets a file, damage.go reads its pages. bbolt's own Tx.Check would
// not give the same refusals: it runs in a goroutine of its own, where a damaged
// page makes it panic or fault past any recover, and it accepts a file whose newer
// meta page is broken, which silently undoes the last answered write.
package state

import (
	"errors"
	"fmt"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// DefaultAccount is the account that all ordinary keys share.
const DefaultAccount = "default"

// Store is an open state file.
type Store struct {
	db       *bolt.DB
	instance string

	// writing makes watchers hear of changes in the order of their commits.
	writing  sync.Mutex
	watchers []func(Change)
}

// Tx is a transaction on one account's records.
type Tx struct {
	tx      *bolt.Tx
	account string
	change  Change
	// shrunk holds the tables that a record was deleted from.
	shrunk map[string]bool
	// numbered says that a number was given out.
	numbered bool
}

// Account names the account that tx reads and writes.
func (tx *Tx) Account() string { return tx.account }

// Instance returns the ID that labels everything that is made for this state file.
func (s *Store) Instance() string { return s.instance }

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// View runs fn on a consistent view of an account.
func (s *Store) View(account string, fn func(*Tx) error) error {
	return s.db.View(func(tx *bolt.Tx) error { return fn(&Tx{tx: tx, account: account}) })
}

// Update runs fn and stores all that it wrote, or nothing if it fails. The
// watchers have heard of the change when Update returns.
func (s *Store) Update(account string, fn func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	change, err := s.write(account, fn)
	if err != nil || len(change.Records) == 0 {
		return err
	}
	for _, watcher := range s.watchers {
		watcher(change)
	}
	return nil
}

// Record is Update for bunnysim's own bookkeeping. It tells no watcher, and a
// watcher may call it.
func (s *Store) Record(account string, fn func(*Tx) error) error {
	_, err := s.write(account, fn)
	return err
}

// errUnchanged rolls back a transaction that wrote nothing, since even an empty commit waits for the disk.
var errUnchanged = errors.New("nothing to store")

// write returns fn's error as it is, so that a refusal can pass through.
func (s *Store) write(account string, fn func(*Tx) error) (Change, error) {
	tx := &Tx{account: account, change: Change{Account: account}}
	var refusal error
	err := s.db.Update(func(btx *bolt.Tx) error {
		tx.tx = btx
		if refusal = fn(tx); refusal != nil {
			return refusal
		}
		if len(tx.change.Records) == 0 && !tx.numbered {
			return errUnchanged
		}
		return tx.dropEmptyBuckets()
	})
	if errors.Is(err, errUnchanged) {
		return tx.change, nil
	}
	if err != nil && refusal == nil {
		err = fmt.Errorf("write the state file %s: %w", s.db.Path(), err)
	}
	return tx.change, err
}

// Accounts lists the accounts that have stored anything.
func (s *Store) Accounts() ([]string, error) {
	var accounts []string
	err := s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(accountsBucket)).ForEachBucket(func(name []byte) error {
			accounts = append(accounts, string(name))
			return nil
		})
	})
	return accounts, err
}

// NextNumber returns a number, from 1, that this state file has given to no account before.
func (tx *Tx) NextNumber() (uint64, error) {
	tx.numbered = true
	return tx.tx.Bucket([]byte(metaBucket)).NextSequence()
}

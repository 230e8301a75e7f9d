package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// ErrNotFound is returned by Get for an ID that has no record.
var ErrNotFound = errors.New("no such record")

// Table names a set of records of one type. The package that owns the type
// declares the table as a constant, with a prefix of its own: "bunny.apps".
// Tables that start with "run." hold what bunnysim observed or assigned; all
// others hold configuration.
type Table[T any] string

// The tables that every API writes.
const (
	Workloads Table[workload.Spec]   = "workloads"
	Routes    Table[workload.Route]  = "routes"
	Secrets   Table[workload.Secret] = "secrets"
)

// QueueLengths holds, by a queue's name, the length that workloads scale by. A user sets it: bunnysim runs no queue.
const QueueLengths Table[int64] = "run.queues"

// Get returns one record.
func (t Table[T]) Get(tx *Tx, id string) (T, error) {
	var data []byte
	if bucket := tx.table(string(t)); bucket != nil {
		data = bucket.Get([]byte(id))
	}
	if data == nil {
		var none T
		return none, ErrNotFound
	}
	return t.decode(id, data)
}

// Put stores a record. Storing what is there already is no change.
func (t Table[T]) Put(tx *Tx, id string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode %s/%s: %w", t, id, err)
	}
	return tx.put(string(t), id, data)
}

// Delete removes a record, if it is there.
func (t Table[T]) Delete(tx *Tx, id string) error {
	return tx.delete(string(t), id)
}

// DeletePrefixed removes the records whose IDs start with prefix.
func (t Table[T]) DeletePrefixed(tx *Tx, prefix string) error {
	for _, id := range t.IDs(tx, prefix) {
		if err := t.Delete(tx, id); err != nil {
			return err
		}
	}
	return nil
}

// All returns every record, in the order of their IDs.
func (t Table[T]) All(tx *Tx) ([]T, error) { return t.Prefixed(tx, "") }

// Prefixed returns the records whose IDs start with prefix, in order.
func (t Table[T]) Prefixed(tx *Tx, prefix string) ([]T, error) {
	var records []T
	for _, id := range t.IDs(tx, prefix) {
		record, err := t.Get(tx, id)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// IDs returns the IDs that start with prefix, in order. It decodes no record.
func (t Table[T]) IDs(tx *Tx, prefix string) []string {
	bucket := tx.table(string(t))
	if bucket == nil {
		return nil
	}
	var ids []string
	cursor, start := bucket.Cursor(), []byte(prefix)
	for id, _ := cursor.Seek(start); id != nil && bytes.HasPrefix(id, start); id, _ = cursor.Next() {
		ids = append(ids, string(id))
	}
	return ids
}

func (t Table[T]) decode(id string, data []byte) (T, error) {
	var record T
	if err := json.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("the stored record %s/%s is damaged: %w", t, id, err)
	}
	return record, nil
}

// Tables lists the account's tables that hold a record, in order.
func (tx *Tx) Tables() (names []string) {
	account := tx.tx.Bucket([]byte(accountsBucket)).Bucket([]byte(tx.account))
	if account == nil {
		return nil
	}
	cursor := account.Cursor()
	for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
		if !isEmpty(account.Bucket(name)) {
			names = append(names, string(name))
		}
	}
	return names
}

// table returns nil for a table that was never written to.
func (tx *Tx) table(name string) *bolt.Bucket {
	account := tx.tx.Bucket([]byte(accountsBucket)).Bucket([]byte(tx.account))
	if account == nil {
		return nil
	}
	return account.Bucket([]byte(name))
}

func (tx *Tx) put(table, id string, data []byte) error {
	account, err := tx.tx.Bucket([]byte(accountsBucket)).CreateBucketIfNotExists([]byte(tx.account))
	if err != nil {
		return err
	}
	bucket, err := account.CreateBucketIfNotExists([]byte(table))
	if err != nil {
		return err
	}
	if bytes.Equal(bucket.Get([]byte(id)), data) {
		return nil
	}
	if err := bucket.Put([]byte(id), data); err != nil {
		return fmt.Errorf("store %s/%s: %w", table, id, err)
	}
	return tx.note(table, id)
}

func (tx *Tx) delete(table, id string) error {
	bucket := tx.table(table)
	if bucket == nil || bucket.Get([]byte(id)) == nil {
		return nil
	}
	if err := bucket.Delete([]byte(id)); err != nil {
		return fmt.Errorf("delete %s/%s: %w", table, id, err)
	}
	if tx.shrunk == nil {
		tx.shrunk = map[string]bool{}
	}
	tx.shrunk[table] = true
	return tx.note(table, id)
}

// dropEmptyBuckets lets a table go with its last record, and an account with its last table.
func (tx *Tx) dropEmptyBuckets() error {
	accounts := tx.tx.Bucket([]byte(accountsBucket))
	account := accounts.Bucket([]byte(tx.account))
	if len(tx.shrunk) == 0 || account == nil {
		return nil
	}
	for name := range tx.shrunk {
		if isEmpty(account.Bucket([]byte(name))) {
			if err := account.DeleteBucket([]byte(name)); err != nil {
				return err
			}
		}
	}
	if isEmpty(account) {
		return accounts.DeleteBucket([]byte(tx.account))
	}
	return nil
}

func isEmpty(bucket *bolt.Bucket) bool {
	first, _ := bucket.Cursor().First()
	return first == nil
}

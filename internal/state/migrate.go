package state

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

// Migration brings the records that an earlier version stored up to date. It runs
// once for each account of a state file, and on each older snapshot that is loaded.
// It must leave the hash of every pod template alone, or the upgrade replaces pods.
type Migration struct {
	// Name is stored in the files that have had the migration, so it never changes: "bunny.generated-zones".
	Name string
	// Run rewrites one account's records. To read a shape that the record's type no
	// longer has, declare a second Table of the same name with the old shape.
	Run func(*Tx) error
}

// Pending returns the migrations that are not among those done, in their order.
// One that is done and unknown shows that a newer bunnysim wrote the data.
func Pending(all []Migration, done []string) ([]Migration, error) {
	for _, name := range done {
		if !slices.ContainsFunc(all, func(m Migration) bool { return m.Name == name }) {
			return nil, fmt.Errorf("has had the migration %.100q, which this bunnysim does not know: upgrade bunnysim", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m Migration) bool { return slices.Contains(done, m.Name) }), nil
}

// Migrations names the migrations that the state file has had.
func (tx *Tx) Migrations() (names []string) {
	if done := tx.tx.Bucket([]byte(metaBucket)).Bucket([]byte(migrationsBucket)); done != nil {
		cursor := done.Cursor()
		for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
			names = append(names, string(name))
		}
	}
	return names
}

// Migrate runs the migrations that the file has not had, in one transaction:
// after a kill or a failure the file is as it was. It must come before Watch.
func (s *Store) Migrate(all []Migration) error {
	var pending []Migration
	err := s.View("", func(tx *Tx) (err error) {
		pending, err = Pending(all, tx.Migrations())
		return err
	})
	if err != nil {
		return fmt.Errorf("the state file %s %w, or choose another --data-dir", s.Path(), err)
	}
	if len(pending) == 0 {
		return nil
	}
	accounts, err := s.Accounts()
	if err == nil {
		err = s.db.Update(func(tx *bolt.Tx) error { return migrate(tx, accounts, pending) })
	}
	if err != nil {
		return fmt.Errorf("the state file %s could not be upgraded, and was left as it is: %w", s.Path(), err)
	}
	return nil
}

func migrate(btx *bolt.Tx, accounts []string, pending []Migration) error {
	meta := btx.Bucket([]byte(metaBucket))
	done, err := meta.CreateBucketIfNotExists([]byte(migrationsBucket))
	if err != nil {
		return err
	}
	for _, migration := range pending {
		for _, account := range accounts {
			tx := &Tx{tx: btx, account: account}
			if err := migration.Run(tx); err != nil {
				return fmt.Errorf("%s: %w", migration.Name, err)
			}
			err = errors.Join(err, tx.dropEmptyBuckets())
		}
		err = errors.Join(err, done.Put([]byte(migration.Name), []byte{}))
	}
	return errors.Join(err, meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))))
}

// Scratch runs fn in a write transaction that is then thrown away.
func (s *Store) Scratch(account string, fn func(*Tx) error) error {
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails only on a transaction that has ended.
	return fn(&Tx{tx: tx, account: account})
}

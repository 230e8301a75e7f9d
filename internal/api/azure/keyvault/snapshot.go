package keyvault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// SnapshotRules load this package's tables.
func SnapshotRules(find func(tx *state.Tx, name string) (Vault, error)) []snapshot.Rule {
	open := func(tx *state.Tx, key string) (Secrets, error) {
		name, _, _ := strings.Cut(key, "/")
		vault, err := find(tx, name)
		return Secrets{Tx: tx, Vault: vault}, err
	}
	return []snapshot.Rule{
		snapshot.Source(secrets, func(tx *state.Tx, key string, record secret) error {
			s, err := open(tx, key)
			if err != nil {
				return err
			}
			if !isName(record.Name) || s.key(record.Name) != key {
				return snapshot.ErrWrongID
			}
			if _, err := s.latest(record); err != nil {
				return fmt.Errorf("its latest version: %w", err)
			}
			return nil
		}),
		snapshot.Source(versions, func(tx *state.Tx, key string, v Version) error {
			s, err := open(tx, key)
			if err != nil {
				return err
			}
			if !isName(v.ID) || s.key(v.Secret, v.ID) != key {
				return snapshot.ErrWrongID
			}
			if _, err := secrets.Get(tx, s.key(v.Secret)); err != nil {
				return errors.New("it is a version of no secret")
			}
			return Change{ContentType: &v.ContentType, Tags: v.Tags}.check()
		}),
	}
}

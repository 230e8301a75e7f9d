package snapshot

import (
	"maps"

	"github.com/bunnysim/bunnysim/internal/state"
)

// Schema is one vendor's part of a Loader, which explains the fields. Each may be nil.
type Schema struct {
	Rules      []Rule
	Recipients func(*state.Tx) (map[string]string, error)
	Rename     func(account, host string) (from, to string)
}

// NewLoader returns a loader of the tables of all the schemas.
func NewLoader(store *state.Store, migrations []state.Migration, all ...Schema) *Loader {
	loader := &Loader{Store: store, Migrations: migrations, Recipients: schemas(all).recipients, Rename: schemas(all).rename}
	for _, schema := range all {
		loader.Rules = append(loader.Rules, schema.Rules...)
	}
	return loader
}

type schemas []Schema

func (s schemas) recipients(tx *state.Tx) (map[string]string, error) {
	all := map[string]string{}
	for _, schema := range s {
		if schema.Recipients == nil {
			continue
		}
		some, err := schema.Recipients(tx)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, some)
	}
	return all, nil
}

func (s schemas) rename(account, host string) (from, to string) {
	for _, schema := range s {
		if schema.Rename != nil && from == "" {
			from, to = schema.Rename(account, host)
		}
	}
	return from, to
}

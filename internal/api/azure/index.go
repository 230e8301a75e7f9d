package azure

import (
	"errors"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/state"
)

// These indexes find an app without reading the others, so that a write costs
// the same in an environment of any size. Each value is the key of a record in
// apps. An environment is known by its domain, which every app holds.
const (
	// appsByWorkload is keyed by the workload's ID.
	appsByWorkload state.Table[string] = "azure.apps.byWorkload"
	// appsByName is keyed by "<domain>/<name>/<workload>".
	appsByName state.Table[string] = "azure.apps.byName"
	// appsByPort is keyed by "<domain>/<TCP port>/<external or internal>/<workload>".
	appsByPort state.Table[string] = "azure.apps.byPort"
)

type indexEntry struct {
	table state.Table[string]
	id    string
}

func (a app) indexEntries() []indexEntry {
	entries := []indexEntry{{appsByWorkload, a.Workload}, {appsByName, namePrefix(a.Domain, a.Body.Name) + a.Workload}}
	for _, p := range a.tcpPorts() {
		// External ports sort first, so that the first other user of a port shows whether any is external.
		reach := "internal/"
		if p.External {
			reach = "external/"
		}
		entries = append(entries, indexEntry{appsByPort, portPrefix(a.Domain, p.exposed()) + reach + a.Workload})
	}
	return entries
}

func namePrefix(domain, name string) string { return domain + "/" + name + "/" }

func portPrefix(domain string, port int) string { return fmt.Sprintf("%s/%d/", domain, port) }

func (a app) addToIndexes(tx *state.Tx) (err error) {
	for _, entry := range a.indexEntries() {
		err = errors.Join(err, entry.table.Put(tx, entry.id, keyOf(a.Body.ID)))
	}
	return err
}

// removeFromIndexes removes the entries of the stored app with this ID, if there is one.
func removeFromIndexes(tx *state.Tx, id string) error {
	stored, err := apps.Get(tx, keyOf(id))
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	for _, entry := range stored.indexEntries() {
		err = errors.Join(err, entry.table.Delete(tx, entry.id))
	}
	return err
}

// lookUp returns the app of an index entry.
func lookUp(tx *state.Tx, index state.Table[string], id string) (app, error) {
	key, err := index.Get(tx, id)
	if err != nil {
		return app{}, err
	}
	return apps.Get(tx, key)
}

// firstOther returns the first app under a prefix of an index that is not the one with this ID, or nil.
func firstOther(tx *state.Tx, index state.Table[string], prefix, id string) (*app, error) {
	for _, entry := range index.IDs(tx, prefix) {
		if other, err := lookUp(tx, index, entry); err != nil || other.Body.ID != id {
			return &other, err
		}
	}
	return nil, nil
}

// apps returns the environment's apps, which may be in any group.
func (e environment) apps(tx *state.Tx) (all []app, err error) {
	for _, entry := range appsByName.IDs(tx, e.domain()+"/") {
		a, err := lookUp(tx, appsByName, entry)
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

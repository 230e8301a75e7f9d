package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// storedResources holds the resources of every type that has no table of its own.
	storedResources state.Table[stored] = "azure.resources"
	// storedByName holds the key of each resource whose name is unique in its account, under "<type>/<name>".
	storedByName state.Table[string] = "azure.resources.byName"
)

const (
	maxStoredBytes   = 256 << 10
	maxStoredInGroup = 2000
)

// stored is a resource of any type. It has the members that Resource Manager allows at the top of one.
type stored struct {
	resource
	Kind             string    `json:"kind,omitzero"`
	SKU              object    `json:"sku,omitzero"`
	Identity         *identity `json:"identity,omitzero"`
	ManagedBy        string    `json:"managedBy,omitzero"`
	Plan             opaque    `json:"plan,omitzero"`
	Zones            opaque    `json:"zones,omitzero"`
	Placement        opaque    `json:"placement,omitzero"`
	ExtendedLocation opaque    `json:"extendedLocation,omitzero"`
	Properties       object    `json:"properties,omitzero"`
}

// findStored returns a resource, or a 404.
func findStored(tx *state.Tx, id string) (stored, error) { return find(tx, storedResources, id) }

// findByName returns a resource of a kind whose names are unique, or a 404.
func findByName(tx *state.Tx, kind, name string) (stored, error) {
	key, err := find(tx, storedByName, kind+"/"+name)
	if err != nil {
		return stored{}, err
	}
	return findStored(tx, key)
}

// namesOf returns the names, in lower case, of the resources of a kind whose names are unique.
func namesOf(tx *state.Tx, kind string) (names []string) {
	for _, key := range storedByName.IDs(tx, keyOf(kind)+"/") {
		names = append(names, lastSegment(key))
	}
	return names
}

// storedUnder returns the resources below an ID that match. It decodes no other.
func storedUnder(tx *state.Tx, id string, match func(address) bool) (all []stored, err error) {
	for _, key := range storedResources.IDs(tx, keyOf(id)+"/") {
		if a, _ := parseAddress(key); match(a) {
			r, err := storedResources.Get(tx, key)
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	return all, nil
}

// children returns those of one type, such as "subnets".
func (r stored) children(tx *state.Tx, word string) ([]stored, error) {
	return storedUnder(tx, r.ID+"/"+word, func(a address) bool { return a.parent == keyOf(r.ID) })
}

func (r stored) indexEntries() (entries []indexEntry) {
	if kindOf(r.Type).Unique != "" {
		entries = append(entries, indexEntry{storedByName, keyOf(r.Type + "/" + r.Name)})
	}
	if r.Type == roleAssignmentType {
		entries = append(entries, indexEntry{assignmentsByPrincipal, assignmentOf(r).key()})
	}
	return entries
}

// save stores the resource, unless it is too large or another has its place in an index.
func (r stored) save(tx *state.Tx) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if len(text) > maxStoredBytes {
		return refuse(http.StatusRequestEntityTooLarge, "RequestEntityTooLarge", "A resource may have %d bytes of JSON, and %s would have %d.", maxStoredBytes, r.Name, len(text))
	}
	for _, entry := range r.indexEntries() {
		if holder, err := entry.table.Get(tx, entry.id); err == nil && holder != keyOf(r.ID) {
			if entry.table == assignmentsByPrincipal {
				return refuse(http.StatusConflict, "RoleAssignmentExists", "The role assignment already exists, as %s.", lastSegment(holder))
			}
			return refuse(http.StatusConflict, kindOf(r.Type).Unique, "The name %s is taken by %s.", r.Name, holder)
		}
		if err := entry.table.Put(tx, entry.id, keyOf(r.ID)); err != nil {
			return err
		}
	}
	return storedResources.Put(tx, keyOf(r.ID), r)
}

// remove deletes the resource with its children and extensions.
func (r stored) remove(tx *state.Tx) error {
	return errors.Join(removeStoredUnder(tx, r.ID), r.removeAlone(tx))
}

func (r stored) removeAlone(tx *state.Tx) (err error) {
	if remove := kindOf(r.Type).Remove; remove != nil {
		err = remove(tx, r)
	}
	for _, entry := range r.indexEntries() {
		err = errors.Join(err, entry.table.Delete(tx, entry.id))
	}
	return errors.Join(err, storedResources.Delete(tx, keyOf(r.ID)))
}

// removeStoredUnder deletes all that is stored below the ID of a group, or of a resource of any type.
func removeStoredUnder(tx *state.Tx, id string) error {
	all, err := listUnder(tx, storedResources, id)
	for _, r := range slices.Backward(all) {
		err = errors.Join(err, r.removeAlone(tx))
	}
	return err
}

// findAny returns what a resource of any type has in common with the others, or a 404.
func findAny(tx *state.Tx, id string) (resource, error) {
	switch a, _ := parseAddress(id); {
	case a.is(appType):
		found, err := find(tx, apps, id)
		return found.Body.resource, err
	case a.is(environmentType):
		found, err := find(tx, environments, id)
		return found.Body.resource, err
	case a.is(workspaceType):
		found, err := find(tx, workspaces, id)
		return found.resource, err
	}
	found, err := findStored(tx, id)
	return found.resource, err
}

// findParent checks that what the address lies in exists, and returns its ID as it was first spelled.
// Of an extension's scope only the root must exist, since the rest may be in a data plane, as a vault's secret is.
func findParent(tx *state.Tx, a address) (id string, err error) {
	known := a.subscription
	if a.group != "" {
		g, err := findGroupByID(tx, a.group)
		if err != nil {
			return "", err
		}
		known = g.ID
	}
	if !a.topLevel() {
		required := a.root
		if a.child {
			required = a.parent
		}
		r, err := findAny(tx, required)
		if isNotFound(err) {
			return "", refuse(http.StatusNotFound, "ParentResourceNotFound", "The resource %s was not found.", required)
		} else if err != nil {
			return "", err
		}
		known = r.ID
	}
	return respelled(a.parent, known), nil
}

// respelled returns an ID whose first segments are replaced by those of start.
func respelled(id, start string) string {
	return strings.Join(append([]string{start}, strings.Split(id, "/")[strings.Count(start, "/")+1:]...), "/")
}

// checkRoom refuses a group, or a subscription outside its groups, that holds too many resources.
func checkRoom(tx *state.Tx, a address) error {
	if len(storedResources.IDs(tx, keyOf(cmp.Or(a.group, a.subscription))+"/providers/")) > maxStoredInGroup {
		return refuse(http.StatusConflict, "ResourceQuotaExceeded", "%s may hold %d stored resources, children included.", cmp.Or(a.group, a.subscription), maxStoredInGroup)
	}
	return nil
}

// restoreStored checks a record of a snapshot, and indexes it.
func restoreStored(tx *state.Tx, id string, r stored) error {
	a, ok := parseAddress(r.ID)
	if err := checkID(id, r.resource, kindOf(r.Type).Type); err != nil || !ok || a.name == "" || !a.is(r.Type) {
		return snapshot.ErrWrongID
	}
	if r.Properties == nil {
		return errors.New("it has no properties")
	}
	// The checks of a write run on a copy, so that the record stays as it is.
	again := write{stored: r, before: r, tx: tx, report: &api.Report{}}
	again.Properties, again.SKU = maps.Clone(r.Properties), maps.Clone(r.SKU)
	_, err := findParent(tx, a)
	return cmp.Or(err, checkStorable(a), again.complete(), again.report.Err(), r.save(tx))
}

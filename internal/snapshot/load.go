package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/problems"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Loader loads snapshots into a store. All of its fields but Migrations are required.
type Loader struct {
	Store      *state.Store
	Migrations []state.Migration
	// Rules are those of the APIs' own tables. Sources are restored in this order.
	Rules []Rule
	// Recipients says which host each of an account's passwords is sent to, by the secret's ID.
	Recipients func(*state.Tx) (map[string]string, error)
	// Rename returns the part of a host name that was made up at random, if it
	// has one, and the account's own stand-in for it.
	Rename func(account, host string) (from, to string)

	// loading keeps two accounts from each finding the same host name free.
	loading sync.Mutex
}

// Load replaces an account's configuration in one transaction, and returns
// notes on all that is not as the snapshot has it. If the snapshot is at fault,
// the error is a problems.List.
func (l *Loader) Load(account string, s Snapshot) (notes []string, err error) {
	l.loading.Lock()
	defer l.loading.Unlock()
	job := &load{Loader: l, rules: append(sharedRules(), l.Rules...), leftOut: s.SecretsLeftOut}
	pending, err := state.Pending(l.Migrations, s.Migrations)
	if err != nil {
		return nil, refusal("the snapshot", "%v", err)
	}
	tables, failure := l.migrated(account, s, pending)
	if failure != nil {
		tables = s.Tables // Reading them will most likely name the record at fault.
	}
	if job.read(account, tables); failure != nil {
		job.problems.Add("the snapshot", "is of an earlier version, and could not be upgraded: %v", failure)
	}
	if len(job.problems) > 0 {
		return nil, job.problems
	}
	if err := job.avoidTakenHosts(account); err != nil {
		return nil, err
	}
	err = l.Store.Update(account, func(tx *state.Tx) error {
		for _, step := range []func(*state.Tx) error{job.replace, job.restore, job.compare} {
			if err := step(tx); err != nil {
				return err
			}
			if len(job.problems) > 0 {
				return job.problems
			}
		}
		return nil
	})
	return job.notes, err
}

// load is one call of Load.
type load struct {
	*Loader
	rules    []Rule
	tables   Tables
	leftOut  []string
	problems problems.List
	notes    []string
}

func (l *load) problem(table, id, format string, args ...any) {
	l.problems.Add(fmt.Sprintf("tables[%q][%.100q]", table, id), format, args...)
}

func (l *load) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// read checks the shape of each record.
func (l *load) read(account string, tables Tables) {
	l.tables = Tables{}
	for _, table := range sorted(tables) {
		i := slices.IndexFunc(l.rules, func(rule Rule) bool { return rule.table == table })
		if i < 0 {
			l.problems.Add(fmt.Sprintf("tables[%.100q]", table), "is no table that this bunnysim can load")
			continue
		}
		l.tables[table] = map[string]json.RawMessage{}
		for _, id := range sorted(tables[table]) {
			record, err := l.rules[i].canonical(account, tables[table][id])
			if err != nil {
				l.problem(table, id, "is damaged: %v", err)
			}
			l.tables[table][id] = record
		}
	}
}

// avoidTakenHosts gives a copy of another account's apps host names of its own.
// A name leads to one account only, and the copy's visitors would reach the original.
func (l *load) avoidTakenHosts(account string) error {
	taken, err := l.hostsOfOthers(account)
	routes := l.tables[string(state.Routes)]
	for _, id := range sorted(routes) {
		for _, host := range hostsOf(routes[id]) {
			if from, to := l.Rename(account, host); taken[host] && from != "" {
				l.rename(from, to)
				l.note("%s is now %s, because another account has that name.", from, to)
				break
			}
		}
		for _, host := range hostsOf(routes[id]) {
			if taken[host] {
				l.note("Another account has %s too, and its visitors may go there.", host)
			}
		}
	}
	return err
}

func hostsOf(route json.RawMessage) []string {
	var read workload.Route
	_ = json.Unmarshal(route, &read) // its shape has been checked
	return read.Hosts
}

func (l *load) hostsOfOthers(account string) (map[string]bool, error) {
	taken := map[string]bool{}
	accounts, err := l.Store.Accounts()
	for _, other := range slices.DeleteFunc(accounts, func(name string) bool { return name == account }) {
		err = errors.Join(err, l.Store.View(other, func(tx *state.Tx) error {
			routes, err := state.Routes.All(tx)
			for _, route := range routes {
				for _, host := range route.Hosts {
					taken[host] = true
				}
			}
			return err
		}))
	}
	return taken, err
}

// rename also reaches the variables and DNS records that hold the name.
func (l *load) rename(from, to string) {
	for _, records := range l.tables {
		for _, id := range sorted(records) {
			record := bytes.ReplaceAll(records[id], []byte(from), []byte(to))
			delete(records, id)
			records[string(bytes.ReplaceAll([]byte(id), []byte(from), []byte(to)))] = record
		}
	}
}

// replace stores the sources in place of the account's configuration.
func (l *load) replace(tx *state.Tx) error {
	kept := map[string]workload.Secret{}
	for _, id := range l.leftOut {
		if secret, err := state.Secrets.Get(tx, id); err == nil && l.tables[string(state.Secrets)][id] == nil {
			kept[id] = secret
		}
	}
	before, err := l.Recipients(tx)
	if err := errors.Join(err, Clear(tx)); err != nil {
		return err
	}
	for _, rule := range l.rules {
		for _, id := range sorted(l.tables[rule.table]) {
			if rule.restore == nil {
				break
			}
			if err := state.Table[json.RawMessage](rule.table).Put(tx, id, l.tables[rule.table][id]); err != nil {
				l.problem(rule.table, id, "cannot be stored: %v", errors.Unwrap(err))
			}
		}
	}
	after, err := l.Recipients(tx)
	for id, secret := range kept {
		// Another server gives out the same IDs, and no password may go to a host that it was not meant for.
		if before[id] == after[id] {
			err = errors.Join(err, state.Secrets.Put(tx, id, secret))
		}
	}
	return err
}

// restore stops at the first table with a problem, since later ones rely on it.
func (l *load) restore(tx *state.Tx) error {
	for _, rule := range l.rules {
		if rule.restore == nil || len(l.problems) > 0 {
			continue
		}
		for _, id := range sorted(l.tables[rule.table]) {
			if err := rule.restore(tx, id); err != nil {
				l.problem(rule.table, id, "is wrong: %v", err)
			}
		}
	}
	return nil
}

// compare holds what is stored now against the snapshot. A derived record may
// differ: an older bunnysim may have derived it, or its source was edited.
func (l *load) compare(tx *state.Tx) error {
	stored, err := Take(tx, false)
	for _, rule := range l.rules {
		if rule.optional || rule.table == string(state.Secrets) {
			continue
		}
		have, given := stored.Tables[rule.table], l.tables[rule.table]
		for _, id := range sorted(have) {
			if given[id] == nil {
				l.problem(rule.table, id, "is missing, although other records call for it")
			}
		}
		for _, id := range sorted(given) {
			if have[id] == nil {
				l.problem(rule.table, id, "belongs to no other record")
			} else if rule.restore == nil && !bytes.Equal(have[id], given[id]) {
				l.note("%s/%s differed from the API's own records, and was made anew from them.", rule.table, id)
			}
		}
	}
	for _, id := range l.leftOut {
		if !slices.Contains(stored.SecretsLeftOut, id) {
			l.note("The secret %.100q is not in the snapshot, and could not be kept: set it again.", id)
		}
	}
	return err
}

func sorted[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

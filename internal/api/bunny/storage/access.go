package storage

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/state"
)

// The failures of Unlock, which each API puts into its own words.
var (
	ErrNoZone        = errors.New("no such storage zone")
	ErrWrongPassword = errors.New("wrong password")
)

// Access is a zone, as one of its passwords opens it.
type Access struct {
	Zone
	Account  string
	ReadOnly bool
	// Files holds a file under its CleanPath, and a folder that may be empty as a mark that ends in a slash.
	Files *files.Store
	// Parts holds the unfinished multipart uploads.
	Parts *files.Store
}

// Unlock finds the zone of that name whose password the caller knows. Accounts
// may each have a zone of one name, so that tests can run side by side: the
// password tells them apart. With ErrWrongPassword, Account is set if only one has the name.
func (s *Storage) Unlock(ctx context.Context, name string, knows func(password string) bool) (Access, error) {
	name = strings.ToLower(name)
	accounts := s.owners.of(name)
	if caller, ok := podnet.CallerOf(ctx); ok {
		accounts = slices.DeleteFunc(accounts, func(account string) bool { return account != caller.Workload.Account })
	}
	var opened []Access
	for _, account := range accounts {
		switch access, err := s.unlockIn(account, name, knows); {
		case err == nil:
			opened = append(opened, access)
		case !errors.Is(err, ErrWrongPassword) && !errors.Is(err, state.ErrNotFound):
			return Access{}, err
		}
	}
	switch {
	case len(opened) == 1:
		return opened[0], nil
	case len(opened) > 1:
		return Access{}, api.Errorf(http.StatusConflict,
			"Several accounts have the zone %s with this password, as after loading one snapshot with its secrets into each. Reset the password in yours.", name)
	case len(accounts) == 0:
		return Access{}, ErrNoZone
	case len(accounts) == 1:
		return Access{Account: accounts[0]}, ErrWrongPassword
	}
	return Access{}, ErrWrongPassword
}

func (s *Storage) unlockIn(account, name string, knows func(string) bool) (Access, error) {
	var z Zone
	var full, readOnly string
	err := s.config.Store.View(account, func(tx *state.Tx) (err error) {
		if z, err = zoneNamed(tx, name); err != nil {
			return err
		}
		if full, err = z.password(tx, fullAccess); err != nil {
			return err
		}
		readOnly, err = z.password(tx, readOnlyAccess)
		return err
	})
	if err != nil {
		return Access{}, err
	}
	mayWrite := knows(full)
	if !mayWrite && !knows(readOnly) {
		return Access{}, ErrWrongPassword
	}
	return Access{Zone: z, Account: account, ReadOnly: !mayWrite, Files: s.filesOf(account, z), Parts: s.root.Store(account, z.partsName())}, nil
}

func (s *Storage) filesOf(account string, z Zone) *files.Store {
	return s.root.Store(account, z.filesName())
}

// HasZone reports whether any account has a zone of that name.
func (s *Storage) HasZone(name string) bool { return len(s.owners.of(strings.ToLower(name))) > 0 }

// owners knows which accounts have a zone of a name, since a request for a file names no account.
type owners struct {
	mu       sync.RWMutex
	accounts map[string][]string
}

func (o *owners) of(name string) []string {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return slices.Clone(o.accounts[name])
}

// follow is a watcher of the store.
func (o *owners) follow(store *state.Store, change state.Change) {
	names := change.Records[string(zoneIDs)]
	if !change.Stored && len(names) == 0 {
		return
	}
	// A view fails only once the store is closed.
	_ = store.View(change.Account, func(tx *state.Tx) error {
		if change.Stored {
			names = zoneIDs.IDs(tx, "")
		}
		for _, name := range names {
			_, err := zoneIDs.Get(tx, name)
			o.set(name, change.Account, err == nil)
		}
		return nil
	})
}

func (o *owners) set(name, account string, owns bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.accounts == nil {
		o.accounts = map[string][]string{}
	}
	o.accounts[name] = slices.DeleteFunc(o.accounts[name], func(other string) bool { return other == account })
	if owns {
		o.accounts[name] = append(o.accounts[name], account)
	} else if len(o.accounts[name]) == 0 {
		delete(o.accounts, name)
	}
}

package state_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// appending adds its name to an account's note.
func appending(name string) state.Migration {
	return state.Migration{Name: name, Run: func(tx *state.Tx) error {
		note, err := notes.Get(tx, "1")
		return errors.Join(err, notes.Put(tx, "1", note+name))
	}}
}

func storeWithNotes(t *testing.T, dir string) *state.Store {
	store := open(t, dir)
	for _, account := range []string{"a", "b"} {
		testkit.Must(t, store.Update(account, func(tx *state.Tx) error { return notes.Put(tx, "1", account) }))
	}
	return store
}

func TestEachMigrationRunsOnceForEachAccountInOrder(t *testing.T) {
	dir := t.TempDir()
	store := storeWithNotes(t, dir)
	testkit.Must(t, store.Migrate([]state.Migration{appending("z"), appending("y")}))
	testkit.Must(t, store.Close())

	store = open(t, dir)
	testkit.Must(t, store.Migrate([]state.Migration{appending("z"), appending("x"), appending("y")}))
	if got := slices.Concat(allNotes(t, store, "a"), allNotes(t, store, "b")); !slices.Equal(got, []string{"azyx", "bzyx"}) {
		t.Errorf("the notes are %q", got)
	}
	if err := store.Migrate([]state.Migration{appending("z")}); err == nil || !strings.Contains(err.Error(), "upgrade bunnysim") {
		t.Errorf("an older version got %v", err)
	}
}

func TestFailedMigrationChangesNothing(t *testing.T) {
	store := storeWithNotes(t, t.TempDir())
	failing := state.Migration{Name: "failing", Run: func(*state.Tx) error { return errors.New("no") }}
	if err := store.Migrate([]state.Migration{appending("z"), failing}); err == nil || !strings.Contains(err.Error(), "failing: no") {
		t.Fatalf("got %v", err)
	}
	testkit.Must(t, store.Migrate([]state.Migration{appending("z")}))
	if got := allNotes(t, store, "a"); !slices.Equal(got, []string{"az"}) {
		t.Errorf("the notes are %q", got)
	}
}

func TestAnAccountGoesWithItsLastRecord(t *testing.T) {
	store := storeWithNotes(t, t.TempDir())
	each := func(do func(tx *state.Tx, id string) error) {
		testkit.Must(t, store.Update("a", func(tx *state.Tx) (err error) {
			for i := range 2000 {
				err = errors.Join(err, do(tx, fmt.Sprint(i)))
			}
			return err
		}))
	}
	each(func(tx *state.Tx, id string) error { return notes.Put(tx, id, strings.Repeat("x", 100)) })
	each(notes.Delete)
	if got := testkit.Value(store.Accounts())(t); !slices.Equal(got, []string{"b"}) {
		t.Errorf("the accounts are %q", got)
	}
}

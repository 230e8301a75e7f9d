package state_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const notes state.Table[string] = "test.notes"

func open(t *testing.T, dir string) *state.Store {
	t.Helper()
	store, err := state.Open(dir)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	return store
}

func allNotes(t *testing.T, store *state.Store, account string) (all []string) {
	t.Helper()
	testkit.Must(t, store.View(account, func(tx *state.Tx) (err error) {
		all, err = notes.All(tx)
		return err
	}))
	return all
}

func TestRecordsAndInstanceSurviveReopening(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	testkit.Must(t, first.Update("a", func(tx *state.Tx) error {
		return errors.Join(notes.Put(tx, "2", "two"), notes.Put(tx, "1", "one"))
	}))
	testkit.Must(t, first.Close())

	second := open(t, dir)
	if diff := cmp.Diff([]string{"one", "two"}, allNotes(t, second, "a")); diff != "" {
		t.Error(diff)
	}
	if got := allNotes(t, second, "b"); got != nil {
		t.Errorf("another account sees %v", got)
	}
	if second.Instance() == "" || second.Instance() != first.Instance() {
		t.Errorf("the instance went from %q to %q", first.Instance(), second.Instance())
	}
}

func TestFailedUpdateStoresNothingAndTellsNobody(t *testing.T) {
	store, refusal := open(t, t.TempDir()), errors.New("refused")
	testkit.Must(t, store.Watch(func(c state.Change) { t.Errorf("heard of %v", c) }))
	err := store.Update("a", func(tx *state.Tx) error {
		testkit.Must(t, notes.Put(tx, "1", "one"))
		testkit.Must(t, state.Workloads.Put(tx, "w", workload.Spec{}))
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v, want the refusal", err)
	}
	if got := allNotes(t, store, "a"); got != nil {
		t.Errorf("stored %v", got)
	}
}

func TestUpdateThatChangesNothingLeavesTheFileAlone(t *testing.T) {
	store := open(t, t.TempDir())
	rewrites := func(update func(*state.Tx) error) bool {
		t.Helper()
		before, err := os.ReadFile(store.Path())
		testkit.Must(t, errors.Join(err, store.Update("a", update)))
		after, err := os.ReadFile(store.Path())
		testkit.Must(t, err)
		return !bytes.Equal(before, after)
	}
	put := func(tx *state.Tx) error { return notes.Put(tx, "1", "one") }
	if !rewrites(put) {
		t.Error("a new record was not written")
	}
	if rewrites(put) || rewrites(func(tx *state.Tx) error { return notes.DeletePrefixed(tx, "2") }) {
		t.Error("the file was written with nothing to store")
	}
}

func TestNumberIsGivenOnceEvenIfNoRecordHoldsIt(t *testing.T) {
	store := open(t, t.TempDir())
	for want := uint64(1); want <= 2; want++ {
		testkit.Must(t, store.Update("a", func(tx *state.Tx) error {
			got, err := tx.NextNumber()
			if got != want {
				t.Errorf("got the number %d, want %d", got, want)
			}
			return err
		}))
	}
}

func TestDeletePrefixedLeavesOtherRecords(t *testing.T) {
	store := open(t, t.TempDir())
	testkit.Must(t, store.Update("a", func(tx *state.Tx) (err error) {
		for _, id := range []string{"1", "1/a", "1/b", "10/a"} {
			err = errors.Join(err, notes.Put(tx, id, id))
		}
		return errors.Join(err, notes.DeletePrefixed(tx, "1/"))
	}))
	if diff := cmp.Diff([]string{"1", "10/a"}, allNotes(t, store, "a")); diff != "" {
		t.Error(diff)
	}
}

func TestWatcherHearsWhatIsStoredThenEachChange(t *testing.T) {
	store, key := open(t, t.TempDir()), workload.Key{Account: "a", ID: "w"}
	put := func(name string) {
		testkit.Must(t, store.Update("a", func(tx *state.Tx) error {
			return state.Workloads.Put(tx, "w", workload.Spec{Key: key, Name: name})
		}))
	}
	put("stored")
	var heard []string
	testkit.Must(t, store.Watch(func(c state.Change) {
		if spec := c.Workloads[key]; spec != nil {
			heard = append(heard, spec.Name)
		} else {
			heard = append(heard, "deleted")
		}
	}))
	put("changed")
	put("changed")
	testkit.Must(t, store.Update("a", func(tx *state.Tx) error { return state.Workloads.Delete(tx, "w") }))
	if diff := cmp.Diff([]string{"stored", "changed", "deleted"}, heard); diff != "" {
		t.Error(diff)
	}
}

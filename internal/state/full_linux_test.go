package state_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	testkit.OnSmallDisk(t, "2m", func(disk testkit.Disk) { fillDisk(t, disk) })
}

func fillDisk(t *testing.T, disk testkit.Disk) {
	wantFull := func(err error) {
		t.Helper()
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the state file "+disk.Dir) {
			t.Fatalf("got %v, want to hear which file has no space", err)
		}
	}
	put := func(store *state.Store, id, text string) error {
		return store.Update("a", func(tx *state.Tx) error { return notes.Put(tx, id, text) })
	}
	used, fresh := filepath.Join(disk.Dir, "used"), filepath.Join(disk.Dir, "fresh")
	store, long := open(t, used), strings.Repeat("x", 200<<10)
	testkit.Must(t, put(store, "1", "kept"))
	disk.Fill()

	wantFull(put(store, "2", long))
	_, err := state.Open(fresh)
	wantFull(err)
	testkit.Must(t, store.Close())
	store = open(t, used)
	wantFull(put(store, "2", long))

	disk.Free()
	open(t, fresh)
	testkit.Must(t, put(store, "3", long))
	testkit.Must(t, store.Close())
	if got := allNotes(t, open(t, used), "a"); !slices.Equal(got, []string{"kept", long}) {
		t.Errorf("the file holds %.20q", got)
	}
}

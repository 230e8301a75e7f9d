package state_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const diskVariable = "BUNNYSIM_TEST_SMALL_DISK"

// The test runs itself again in a mount namespace, where it can have a small disk.
func TestFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	if disk := os.Getenv(diskVariable); disk != "" {
		fillDisk(t, disk)
		return
	}
	var output bytes.Buffer
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), diskVariable+"="+t.TempDir()), &output, &output
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := child.Start(); err != nil {
		testkit.Missing(t, "a mount namespace: %v", err)
	}
	if err := child.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
}

func fillDisk(t *testing.T, disk string) {
	testkit.Must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"))
	wantFull := func(err error) {
		t.Helper()
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the state file "+disk) {
			t.Fatalf("got %v, want to hear which file has no space", err)
		}
	}
	put := func(store *state.Store, id, text string) error {
		return store.Update("a", func(tx *state.Tx) error { return notes.Put(tx, id, text) })
	}
	used, fresh, ballast := filepath.Join(disk, "used"), filepath.Join(disk, "fresh"), filepath.Join(disk, "ballast")
	store, long := open(t, used), strings.Repeat("x", 200<<10)
	testkit.Must(t, put(store, "1", "kept"))
	_ = os.WriteFile(ballast, make([]byte, 2<<20), 0o600) // as much as fits

	wantFull(put(store, "2", long))
	_, err := state.Open(fresh)
	wantFull(err)
	testkit.Must(t, store.Close())
	store = open(t, used)
	wantFull(put(store, "2", long))

	testkit.Must(t, os.Remove(ballast))
	open(t, fresh)
	testkit.Must(t, put(store, "3", long))
	testkit.Must(t, store.Close())
	if got := allNotes(t, open(t, used), "a"); !slices.Equal(got, []string{"kept", long}) {
		t.Errorf("the file holds %.20q", got)
	}
}

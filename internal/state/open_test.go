package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// usedFile returns a file with branches, records that span pages, small tables and free pages.
func usedFile(t *testing.T) (data []byte, records []string) {
	store := open(t, t.TempDir())
	for round := range 3 {
		testkit.Must(t, store.Update("a", func(tx *state.Tx) (err error) {
			for i := range 60 {
				err = errors.Join(err, notes.Put(tx, fmt.Sprint(i), strings.Repeat("note ", round+i*i/3)))
			}
			return errors.Join(err, notes.Delete(tx, "30"))
		}))
	}
	testkit.Must(t, store.Update("b", func(tx *state.Tx) error { return notes.Put(tx, "1", "one") }))
	records, path := allNotes(t, store, "a"), store.Path()
	testkit.Must(t, store.Close())
	return readFile(t, path), records
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}

// edited returns a file after bbolt has put one value into it.
func edited(t *testing.T, data []byte, value string, path ...string) []byte {
	name := filepath.Join(t.TempDir(), "edited")
	testkit.Must(t, os.WriteFile(name, data, 0o600))
	db, err := bolt.Open(name, 0o600, nil)
	testkit.Must(t, err)
	testkit.Must(t, db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(path[0]))
		testkit.Must(t, err)
		for _, name := range path[1 : len(path)-1] {
			bucket = bucket.Bucket([]byte(name))
		}
		return bucket.Put([]byte(path[len(path)-1]), []byte(value))
	}))
	testkit.Must(t, db.Close())
	return readFile(t, name)
}

// openCopy opens data as the state file of dir. A refusal must name the file and leave it alone.
func openCopy(t *testing.T, dir string, data []byte) (*state.Store, error) {
	t.Helper()
	path := filepath.Join(dir, state.FileName)
	testkit.Must(t, os.WriteFile(path, data, 0o600))
	store, err := state.Open(dir)
	if err != nil && (!strings.Contains(err.Error(), path) || !bytes.Equal(readFile(t, path), data)) {
		t.Fatalf("the file was changed, or is not named in: %v", err)
	}
	return store, err
}

func TestUnusableFileIsRefusedWithItsReasonAndLeftAlone(t *testing.T) {
	good, _ := usedFile(t)
	for name, test := range map[string]struct {
		data   []byte
		reason string
	}{
		"empty":      {nil, "damaged (it is too short)"},
		"text":       {[]byte("hello\n"), "damaged (it is too short)"},
		"garbage":    {bytes.Repeat([]byte("garbage "), 1<<14), "damaged (invalid database)"},
		"truncated":  {good[:5*os.Getpagesize()], "damaged (its end is cut off)"},
		"bad record": {edited(t, good, `{"cut`, "accounts", "b", string(notes), "1"), `"accounts/b/test.notes/1" is unreadable`},
		"bad format": {edited(t, good, "one", "meta", "format"), "damaged (its format"},
		"newer":      {edited(t, good, "3", "meta", "format"), "it has format 3 and this bunnysim reads format 2; upgrade"},
		"foreign":    {edited(t, nil, "value", "meta", "key"), "it is not bunnysim's"},
	} {
		if _, err := openCopy(t, t.TempDir(), test.data); err == nil || !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s: got %v, want %q", name, err, test.reason)
		}
	}
}

func TestOverwrittenPageIsRefusedUnlessItWasFree(t *testing.T) {
	testkit.Slow(t)
	good, records := usedFile(t)
	dir, size, refused := t.TempDir(), os.Getpagesize(), 0
	for at := 0; at < len(good); at += size {
		for _, fill := range []byte{0, 0xff} {
			store, err := openCopy(t, dir, slices.Concat(good[:at], bytes.Repeat([]byte{fill}, size), good[at+size:]))
			if err != nil {
				refused++
				continue
			}
			if !slices.Equal(allNotes(t, store, "a"), records) || len(allNotes(t, store, "b")) != 1 {
				t.Errorf("with page %d full of %#x the file opens, and has other records", at/size, fill)
			}
			testkit.Must(t, store.Close())
		}
	}
	if refused == 0 {
		t.Error("no page mattered")
	}
}

// The start of a page holds its counts, offsets and links, which are what bbolt trusts.
func TestFileWithAWrongByteIsRefusedOrWorks(t *testing.T) {
	testkit.Slow(t)
	good, _ := usedFile(t)
	dir, size, random := t.TempDir(), os.Getpagesize(), rand.New(rand.NewPCG(1, 2))
	rollBack := errors.New("nothing needs to reach the disk")
	for range 300 {
		data := slices.Clone(good)
		data[random.IntN(len(good)/size)*size+random.IntN(96)] ^= 1 << random.IntN(8)
		store, err := openCopy(t, dir, data)
		if err != nil {
			continue
		}
		err = store.Update("a", func(tx *state.Tx) error {
			for _, id := range notes.IDs(tx, "") {
				_, err := notes.Get(tx, id)
				testkit.Must(t, errors.Join(err, notes.Delete(tx, id)))
			}
			return rollBack
		})
		if !errors.Is(err, rollBack) {
			t.Error(err)
		}
		testkit.Must(t, store.Close())
	}
}

func TestEveryFileThatWasOnlyWrittenToIsSound(t *testing.T) {
	testkit.Slow(t)
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	for round := range 30 {
		store := open(t, dir)
		testkit.Must(t, store.Update(fmt.Sprint(round%2), func(tx *state.Tx) (err error) {
			for range 400 {
				if id := fmt.Sprintf("%0200d", random.IntN(500)); random.IntN(10) < round%11 {
					err = errors.Join(err, notes.Delete(tx, id))
				} else {
					err = errors.Join(err, notes.Put(tx, id, strings.Repeat("x", 1<<random.IntN(14))))
				}
			}
			return err
		}))
		testkit.Must(t, store.Close())
	}
}

func TestOneOfTheServersThatStartTogetherGetsTheFile(t *testing.T) {
	dir := t.TempDir()
	var starts sync.WaitGroup
	stores := make(chan *state.Store, 4)
	for range cap(stores) {
		starts.Go(func() {
			if store, err := state.Open(dir); err == nil {
				stores <- store
			} else if !errors.Is(err, state.ErrLocked) || !strings.Contains(err.Error(), "--data-dir") {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	if len(stores) != 1 {
		t.Fatalf("%d servers have the file", len(stores))
	}
	testkit.Must(t, (<-stores).Close())
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestFileIsPrivateToItsUser(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode on Windows")
	}
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, state.FileName)
	for range 2 {
		testkit.Must(t, open(t, dir).Close())
		for _, name := range []string{dir, path} {
			info, err := os.Stat(name)
			testkit.Must(t, err)
			if info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", name, info.Mode())
			}
		}
		testkit.Must(t, os.Chmod(path, 0o644)) // as a copy might have
	}
}

// BenchmarkOpen opens 10 MB of records, which is about a thousand apps.
func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	store, err := state.Open(dir)
	testkit.Must(b, err)
	testkit.Must(b, store.Update("a", func(tx *state.Tx) (err error) {
		for i := range 5000 {
			err = errors.Join(err, notes.Put(tx, fmt.Sprint(i), strings.Repeat("x", 2000)))
		}
		return err
	}))
	for b.Loop() {
		testkit.Must(b, store.Close())
		store, err = state.Open(dir)
		testkit.Must(b, err)
	}
	testkit.Must(b, store.Close())
}

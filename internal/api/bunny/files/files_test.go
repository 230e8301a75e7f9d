package files_test

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func put(store *files.Store, key, content string) error {
	draft, err := store.Receive(strings.NewReader(content))
	if err != nil {
		return err
	}
	defer draft.Discard()
	_, err = store.Put(key, draft, files.Labels{})
	return err
}

func read(store *files.Store, key string) (string, error) {
	_, content, err := store.Open(key)
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return string(text), err
}

func TestStoreAgreesWithAMap(t *testing.T) {
	testkit.Slow(t)
	key := rapid.StringMatching(`[ab/é]{1,4}`)
	rapid.Check(t, func(r *rapid.T) {
		dir, model := t.TempDir(), map[string]string{}
		root := files.NewRoot(dir)
		defer func() { testkit.Must(t, root.Close()) }()
		for range rapid.IntRange(1, 8).Draw(r, "steps") {
			switch k, store := key.Draw(r, "key"), root.Store("account", "name"); rapid.IntRange(0, 5).Draw(r, "step") {
			case 0:
				maps.DeleteFunc(model, func(other, _ string) bool { return strings.HasPrefix(other, k) })
				testkit.Must(t, store.Update(func(tx *files.Tx) error {
					_, err := tx.DeleteAll(k)
					return err
				}))
			case 1: // as a kill would, this leaves a draft behind
				testkit.Value(store.Receive(strings.NewReader("never put")))(t)
				testkit.Must(t, root.Close())
				root = files.NewRoot(dir)
			default:
				model[k] = rapid.String().Draw(r, "content")
				testkit.Must(t, put(store, k, model[k]))
			}
		}
		store := root.Store("account", "name")
		compareContent(r, store, model)
		compareChildren(r, store, model, rapid.SampledFrom([]string{"", "a", "a/", "/"}).Draw(r, "prefix"))
		if onDisk := testkit.Value(os.ReadDir(filepath.Join(dir, "account", "name")))(t); len(onDisk) != len(model)+1 {
			r.Fatalf("the folder has %v for the index and %d files", onDisk, len(model))
		}
	})
}

func compareContent(r *rapid.T, store *files.Store, model map[string]string) {
	var want, got files.Totals
	for key, content := range model {
		want.Files, want.Bytes = want.Files+1, want.Bytes+int64(len(content))
		if text, err := read(store, key); err != nil || text != content {
			r.Fatalf("%q has %q, %v; want %q", key, text, err, content)
		}
	}
	err := store.View(func(tx *files.Tx) error {
		got = tx.Totals()
		return nil
	})
	if err != nil || got != want {
		r.Fatalf("the totals are %v, %v; want %v", got, err, want)
	}
}

// compareChildren pages through a level one entry at a time.
func compareChildren(r *rapid.T, store *files.Store, model map[string]string, prefix string) {
	var want, got []string
	for key := range model {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			want = append(want, prefix+strings.SplitAfter(rest, "/")[0])
		}
	}
	slices.Sort(want)
	err := store.View(func(tx *files.Tx) error {
		for after, more := "", true; more; {
			more = false
			for entry := range tx.Children(prefix, "/", after) {
				got, after, more = append(got, entry.Key), entry.Key, true
				break
			}
		}
		return nil
	})
	if want = slices.Compact(want); err != nil || !slices.Equal(got, want) {
		r.Fatalf("below %q are %q, %v; want %q", prefix, got, err, want)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	root := files.NewRoot(t.TempDir())
	defer root.Close()
	store, refusal := root.Store("account", "name"), errors.New("refused")
	testkit.Must(t, put(store, "a", "old"))
	draft := testkit.Value(store.Receive(strings.NewReader("new")))(t)
	err := store.Update(func(tx *files.Tx) error {
		testkit.Value(tx.Put("a", draft, files.Labels{}))(t)
		return refusal
	})
	draft.Discard()
	if content := testkit.Value(read(store, "a"))(t); !errors.Is(err, refusal) || content != "old" {
		t.Errorf("got %v and %q", err, content)
	}
}

func TestReadersSeeWholeFilesWhileTheyAreReplaced(t *testing.T) {
	root := files.NewRoot(t.TempDir())
	defer root.Close()
	store := root.Store("account", "name")
	testkit.Must(t, put(store, "a", strings.Repeat("0", 1000)))
	var workers sync.WaitGroup
	for _, digit := range []string{"1", "2", "3", "4"} {
		workers.Go(func() {
			for range 15 {
				if err := put(store, "a", strings.Repeat(digit, 1000)); err != nil {
					t.Error(err)
				}
			}
		})
		workers.Go(func() {
			for range 500 {
				if text, err := read(store, "a"); err != nil || strings.Count(text, text[:1]) != 1000 {
					t.Errorf("read %q, %v", text, err)
				}
			}
		})
	}
	workers.Wait()
}

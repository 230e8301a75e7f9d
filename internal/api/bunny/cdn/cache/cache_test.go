package cache_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/cache"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func limits() cache.Limits { return cache.Limits{Memory: 3000, Disk: 1000, InMemory: 100, Body: 600} }

func put(z *cache.Zone[string], key string, body []byte) error {
	_, version := z.Get(key)
	w := z.NewWriter(key, version, key, 0, -1)
	defer w.Discard()
	for part := range slices.Chunk(body, 70) {
		w.Add(part)
	}
	return w.Commit()
}

// read returns nil for a key that has no entry.
func read(t testing.TB, z *cache.Zone[string], key string) []byte {
	e, _ := z.Get(key)
	if e == nil {
		return nil
	}
	if file := testkit.Value(e.Open())(t); file != nil {
		defer file.Close()
		return testkit.Value(io.ReadAll(file))(t)
	}
	return e.Body
}

func filesSize(t testing.TB, dir string) (size int64) {
	for _, name := range testkit.Value(filepath.Glob(dir + "/*"))(t) {
		size += testkit.Value(os.Stat(name))(t).Size()
	}
	return size
}

func TestAKeyGivesItsLatestBodyOrNoneWithinTheLimits(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		c := testkit.Value(cache.New[string](dir, limits()))(t)
		zones, model := []*cache.Zone[string]{c.NewZone(), c.NewZone()}, []map[string][]byte{{}, {}}
		for step := range rapid.IntRange(1, 20).Draw(rt, "steps") {
			i, key := rapid.IntRange(0, 1).Draw(rt, "zone"), rapid.StringMatching("[a-e]").Draw(rt, "key")
			body := bytes.Repeat([]byte{byte(step)}, rapid.IntRange(1, 700).Draw(rt, "size"))
			switch err := put(zones[i], key, body); {
			case len(body) > 600 != errors.Is(err, cache.ErrTooLarge):
				rt.Fatalf("%d bytes gave %v", len(body), err)
			case err == nil:
				if model[i][key] = body; !bytes.Equal(read(t, zones[i], key), body) {
					rt.Fatal("the latest entry is not there")
				}
			}
			if rapid.Bool().Draw(rt, "purge") {
				zones[1-i].Purge(func(value string) bool { return value == key })
				delete(model[1-i], key)
			}
			if got := read(t, zones[1-i], key); got != nil && !bytes.Equal(got, model[1-i][key]) {
				rt.Fatalf("the other zone has %v, want %v or none", got, model[1-i][key])
			}
			if memory, disk := c.Used(); memory > 3000 || disk > 1000 || disk != filesSize(t, dir) {
				rt.Fatalf("%d bytes of memory and %d of disk are counted, with %d in files", memory, disk, filesSize(t, dir))
			}
		}
		zones[0].Close()
		zones[1].Close()
		if memory, disk := c.Used(); memory != 0 || disk != 0 || !errors.Is(put(zones[0], "a", nil), cache.ErrPurged) {
			rt.Fatalf("closed zones use %d and %d bytes, or take more", memory, disk)
		}
	})
}

func TestWhatWasUsedLongestAgoMakesRoom(t *testing.T) {
	z := testkit.Value(cache.New[string](t.TempDir(), limits()))(t).NewZone()
	body := make([]byte, 400)
	testkit.Must(t, errors.Join(put(z, "old", body), put(z, "unused", body)))
	read(t, z, "old")
	testkit.Must(t, put(z, "new", body))
	if read(t, z, "old") == nil || read(t, z, "unused") != nil {
		t.Error("the wrong entry was evicted")
	}
}

func TestAVariantIsMadeOnceAndCounted(t *testing.T) {
	c := testkit.Value(cache.New[string](t.TempDir(), limits()))(t)
	z, made := c.NewZone(), 0
	testkit.Must(t, put(z, "a", []byte("body")))
	before, _ := c.Used()
	e, _ := z.Get("a")
	for range 2 {
		e.Variant("large", func([]byte) []byte {
			made++
			return make([]byte, 1000)
		})
	}
	if after, _ := c.Used(); made != 1 || after-before != 1000 {
		t.Errorf("it was made %d times, and counts %d bytes", made, after-before)
	}
}

func TestABodyThatCannotBeWrittenIsNotKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	c := testkit.Value(cache.New[string](dir, limits()))(t)
	testkit.Must(t, os.WriteFile(dir, nil, 0o600))
	z := c.NewZone()
	err := put(z, "a", make([]byte, 400))
	if _, disk := c.Used(); err == nil || disk != 0 || read(t, z, "a") != nil {
		t.Errorf("got %v, with %d bytes counted", err, disk)
	}
}

// Package cache keeps the CDN's copies of answers: small bodies in memory and
// large ones in files, each within a limit. What was used longest ago makes
// room. It knows nothing of HTTP's rules, and does not outlast its process.
package cache

import (
	"container/list"
	"os"
	"sync"
)

// Limits bound a cache, in bytes.
type Limits struct {
	Memory, Disk int64
	// InMemory is the largest body that is kept in memory, and Body the largest that is kept at all.
	InMemory, Body int64
}

// Cache holds the entries of all zones. An entry carries a value of type T beside its body.
type Cache[T any] struct {
	dir    string
	limits Limits

	// mu guards the zones too.
	mu sync.Mutex
	// small and large list the entries with bodies in memory and in files, the one used last first.
	small, large list.List
	// disk includes the bodies that are being written.
	memory, disk int64
}

// New returns an empty cache. It deletes dir, and makes it again when a body needs a file.
func New[T any](dir string, limits Limits) (*Cache[T], error) {
	return &Cache[T]{dir: dir, limits: limits}, os.RemoveAll(dir)
}

// Close deletes the files. Nothing may use the cache afterwards.
func (c *Cache[T]) Close() error { return os.RemoveAll(c.dir) }

// Used returns the bytes that count against the limits.
func (c *Cache[T]) Used() (memory, disk int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.memory, c.disk
}

// Zone is a set of keys of its own. No entry can be reached through another zone.
type Zone[T any] struct {
	cache   *Cache[T]
	entries map[string]*Entry[T]
	bytes   int64
	version Version
	closed  bool
}

// Version counts a zone's purges. An answer that was asked for before a purge is not stored after it.
type Version uint64

// NewZone returns an empty zone.
func (c *Cache[T]) NewZone() *Zone[T] { return &Zone[T]{cache: c} }

// Get returns the entry of a key, or nil, and the version to store a newer answer with.
func (z *Zone[T]) Get(key string) (*Entry[T], Version) {
	z.cache.mu.Lock()
	defer z.cache.mu.Unlock()
	e := z.entries[key]
	if e != nil {
		z.cache.listOf(e).MoveToFront(e.rank)
	}
	return e, z.version
}

// Size returns the number of entries, and the bytes of their bodies.
func (z *Zone[T]) Size() (entries int, bytes int64) {
	z.cache.mu.Lock()
	defer z.cache.mu.Unlock()
	return len(z.entries), z.bytes
}

// Purge removes the entries whose values match, and returns their number.
func (z *Zone[T]) Purge(matches func(T) bool) (purged int) {
	z.cache.mu.Lock()
	defer z.cache.mu.Unlock()
	z.version++
	for _, e := range z.entries {
		if matches(e.Value) {
			z.cache.remove(e)
			purged++
		}
	}
	return purged
}

// Close removes all entries, and lets no more be stored.
func (z *Zone[T]) Close() {
	z.cache.mu.Lock()
	z.closed = true
	z.cache.mu.Unlock()
	z.Purge(func(T) bool { return true })
}

func (c *Cache[T]) listOf(e *Entry[T]) *list.List {
	if e.file != "" {
		return &c.large
	}
	return &c.small
}

// add replaces the entry of the same key. The disk space of its file is counted already.
func (c *Cache[T]) add(e *Entry[T]) {
	z := e.zone
	if old := z.entries[e.key]; old != nil {
		c.remove(old)
	}
	if z.entries == nil {
		z.entries = map[string]*Entry[T]{}
	}
	z.entries[e.key], e.rank = e, c.listOf(e).PushFront(e)
	z.bytes += e.Size
	c.useMemory(e.memory)
}

func (c *Cache[T]) remove(e *Entry[T]) {
	if e.rank == nil {
		return
	}
	c.listOf(e).Remove(e.rank)
	e.rank = nil
	delete(e.zone.entries, e.key)
	e.zone.bytes -= e.Size
	c.memory -= e.memory
	if e.file != "" {
		c.disk -= e.Size
		_ = os.Remove(e.file) // Windows keeps a file that is being read. Close deletes it.
	}
}

// useMemory counts more bytes, and evicts until all fit.
func (c *Cache[T]) useMemory(bytes int64) {
	c.memory += bytes
	for _, entries := range [...]*list.List{&c.small, &c.large} {
		for c.memory > c.limits.Memory && entries.Len() > 0 {
			c.remove(entries.Back().Value.(*Entry[T]))
		}
	}
}

// reserveDisk evicts files until more bytes fit, and reports whether they do.
func (c *Cache[T]) reserveDisk(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.disk+bytes > c.limits.Disk {
		if c.large.Len() == 0 {
			return false
		}
		c.remove(c.large.Back().Value.(*Entry[T]))
	}
	c.disk += bytes
	return true
}

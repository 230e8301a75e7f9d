package cache

import (
	"container/list"
	"os"
)

// Entry is a stored answer. Its body never changes, and can still be read after the entry is removed, once it is open.
type Entry[T any] struct {
	Value T
	Size  int64
	// Body is the body if it is in memory. Otherwise Open gives it.
	Body []byte

	zone *Zone[T]
	key  string
	file string

	// Cache.mu guards these. rank is nil once the entry is removed.
	rank     *list.Element
	memory   int64
	variants map[string][]byte
}

// Open returns the body's file, or nil if the body is in memory. It fails if the entry was removed since Get.
func (e *Entry[T]) Open() (*os.File, error) {
	if e.file == "" {
		return nil, nil
	}
	return os.Open(e.file)
}

// Variant returns another form of a body in memory, such as a compressed one. It is made on first use, and kept.
func (e *Entry[T]) Variant(name string, convert func(body []byte) []byte) []byte {
	c := e.zone.cache
	c.mu.Lock()
	variant, made := e.variants[name]
	c.mu.Unlock()
	if made {
		return variant
	}
	variant = convert(e.Body)

	c.mu.Lock()
	defer c.mu.Unlock()
	if _, made := e.variants[name]; !made && e.rank != nil {
		if e.variants == nil {
			e.variants = map[string][]byte{}
		}
		e.variants[name] = variant
		e.memory += int64(cap(variant))
		c.useMemory(int64(cap(variant)))
	}
	return variant
}

// Remove takes the entry out of the cache, if it is still there.
func (e *Entry[T]) Remove() {
	e.zone.cache.mu.Lock()
	defer e.zone.cache.mu.Unlock()
	e.zone.cache.remove(e)
}

package cache

import (
	"errors"
	"os"
)

// entryOverhead is about what an entry takes in memory beside its key, its value and its body.
const entryOverhead = 512

// The reasons why a body is not stored, besides those of the file system.
var (
	ErrTooLarge = errors.New("it is too large for the cache")
	ErrPurged   = errors.New("the zone was purged while it was fetched")
	errEnded    = errors.New("the writer has ended")
)

// Writer stores one body as it passes. It is for one goroutine, which ends it with Commit or Discard.
type Writer[T any] struct {
	entry   *Entry[T]
	version Version
	file    *os.File
	// reserved is the disk space that is counted for the file.
	reserved int64
	err      error
}

// NewWriter begins an entry. valueBytes is about what the value takes in memory, and size is the body's, or -1.
func (z *Zone[T]) NewWriter(key string, version Version, value T, valueBytes, size int64) *Writer[T] {
	w := &Writer[T]{version: version, entry: &Entry[T]{Value: value, zone: z, key: key, memory: entryOverhead + int64(len(key)) + valueBytes}}
	switch limits := z.cache.limits; {
	case size > limits.Body:
		w.err = ErrTooLarge
	case size > 0 && size <= limits.InMemory:
		w.entry.Body = make([]byte, 0, size)
	}
	return w
}

// Add appends to the body. It cannot fail, since the visitor must get the body even if the cache cannot keep it: Commit says why not.
func (w *Writer[T]) Add(data []byte) {
	if w.err == nil {
		if err := w.add(data); err != nil {
			w.end(err)
		}
	}
}

func (w *Writer[T]) add(data []byte) (err error) {
	e, c := w.entry, w.entry.zone.cache
	if e.Size += int64(len(data)); e.Size <= c.limits.InMemory {
		e.Body = append(e.Body, data...)
		return nil
	}
	if e.Size > c.limits.Body || !c.reserveDisk(e.Size-w.reserved) {
		return ErrTooLarge
	}
	w.reserved = e.Size
	if w.file == nil {
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return err
		}
		if w.file, err = os.CreateTemp(c.dir, "body-"); err != nil {
			return err
		}
		data, e.Body, e.file = append(e.Body, data...), nil, w.file.Name()
	}
	_, err = w.file.Write(data)
	return err
}

// Commit stores the entry, or says why it could not.
func (w *Writer[T]) Commit() error {
	if w.err != nil {
		return w.err
	}
	if err := w.commit(); err != nil {
		w.end(err)
		return err
	}
	w.err = errEnded
	return nil
}

func (w *Writer[T]) commit() error {
	if w.file != nil {
		if err := w.file.Close(); err != nil {
			return err
		}
	}
	e, z := w.entry, w.entry.zone
	e.memory += int64(cap(e.Body))
	z.cache.mu.Lock()
	defer z.cache.mu.Unlock()
	if z.version != w.version || z.closed {
		return ErrPurged
	}
	z.cache.add(e)
	return nil
}

// Discard drops a body that was not committed. After Commit it does nothing.
func (w *Writer[T]) Discard() {
	if w.err == nil {
		w.end(errEnded)
	}
}

func (w *Writer[T]) end(cause error) {
	if w.file != nil {
		_ = w.file.Close() // Nothing will read it.
		_ = os.Remove(w.file.Name())
	}
	c := w.entry.zone.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disk -= w.reserved
	w.err, w.entry.Body = cause, nil
}

// Err says why the body will not be stored, if that is known already.
func (w *Writer[T]) Err() error { return w.err }

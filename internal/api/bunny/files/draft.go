package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"

	"github.com/google/uuid"
)

// Draft is content that no key has yet. It is written, sealed and then put
// under a key. One goroutine uses it at a time, and in the end calls Discard.
type Draft struct {
	store *Store
	id    string
	file  *os.File
	sum   hash.Hash
	size  int64

	sealed, kept bool
}

// Create starts an empty draft.
func (s *Store) Create() (*Draft, error) {
	if _, err := s.open(true); err != nil {
		return nil, err
	}
	// The lock keeps a file from appearing in a folder that is being removed.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	id := uuid.NewString()
	file, err := os.OpenFile(s.path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &Draft{store: s, id: id, file: file, sum: sha256.New()}, nil
}

// Receive returns a sealed draft of all that content holds. An error of content is returned as it is.
func (s *Store) Receive(content io.Reader) (*Draft, error) {
	draft, err := s.Create()
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(draft, content); err == nil {
		err = draft.Seal()
	}
	if err != nil {
		draft.Discard()
		return nil, err
	}
	return draft, nil
}

// Write appends to the draft.
func (d *Draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	d.sum.Write(p[:n])
	d.size += int64(n)
	return n, err
}

// Size counts the bytes written so far.
func (d *Draft) Size() int64 { return d.size }

// SHA256 is that of the bytes written so far, in lower-case hex.
func (d *Draft) SHA256() string { return hex.EncodeToString(d.sum.Sum(nil)) }

// Seal ends the writing, and returns once the content is on disk.
func (d *Draft) Seal() error {
	if err := errors.Join(d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	if err := syncDir(d.store.dir); errors.Is(err, os.ErrNotExist) {
		return ErrClosed
	} else if err != nil {
		return err
	}
	d.sealed = true
	return nil
}

// Discard removes the content, unless a key has been given it.
func (d *Draft) Discard() {
	if !d.kept {
		_ = d.file.Close()                // Seal may have done so
		_ = os.Remove(d.store.path(d.id)) // what stays is removed at the next opening
	}
}

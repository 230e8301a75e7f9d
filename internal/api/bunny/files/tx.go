package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	entriesBucket = "entries"
	totalsBucket  = "totals"
	totalsKey     = "totals"
)

// Entry is what a store knows of a key. One without content is a mark, such as a folder or a tag.
type Entry struct {
	Key string `json:"-"`
	// ID is a UUID, which names the content on disk.
	ID   string `json:"id,omitzero"`
	Size int64  `json:"size,omitzero"`
	// SHA256 is the content's, in lower-case hex.
	SHA256  string    `json:"sha256,omitzero"`
	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
	Labels
}

// Labels are the parts of an entry that its writer chooses.
type Labels struct {
	ContentType string `json:"contentType,omitzero"`
	ETag        string `json:"etag,omitzero"`
	// Target is what a mark stands for.
	Target string `json:"target,omitzero"`
}

// HasContent reports whether the entry is a file, and not a mark.
func (e Entry) HasContent() bool { return e.ID != "" }

// Totals count a store's files, and leave out its marks.
type Totals struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Tx is a transaction on a store's entries. If it meets a damaged entry, it fails as a whole.
type Tx struct {
	// bolt is nil in a view of a store that was never written to.
	bolt *bolt.Tx
	// store is nil in a view.
	store *Store
	err   error

	added   Totals
	kept    []*Draft
	dropped []string
}

func (tx *Tx) run(fn func(*Tx) error) func(*bolt.Tx) error {
	return func(btx *bolt.Tx) error {
		tx.bolt = btx
		err := fn(tx)
		if err == nil && tx.added != (Totals{}) {
			err = tx.write(totalsBucket, totalsKey, tx.Totals())
		}
		if tx.err != nil {
			return tx.err
		}
		return err
	}
}

// Get returns a key's entry, or ErrNotFound.
func (tx *Tx) Get(key string) (Entry, error) {
	entry := Entry{Key: key}
	if tx.bolt == nil || !tx.decode(key, tx.bolt.Bucket([]byte(entriesBucket)).Get([]byte(key)), &entry) {
		return Entry{}, ErrNotFound
	}
	return entry, nil
}

// Has reports whether a key has an entry.
func (tx *Tx) Has(key string) bool {
	_, err := tx.Get(key)
	return err == nil
}

// Totals includes what the transaction has written so far.
func (tx *Tx) Totals() (stored Totals) {
	if tx.bolt != nil {
		tx.decode(totalsKey, tx.bolt.Bucket([]byte(totalsBucket)).Get([]byte(totalsKey)), &stored)
	}
	return Totals{Files: stored.Files + tx.added.Files, Bytes: stored.Bytes + tx.added.Bytes}
}

// Scan yields the entries whose keys start with prefix and sort after the key after, in order.
func (tx *Tx) Scan(prefix, after string) iter.Seq[Entry] { return tx.Children(prefix, "", after) }

// Children is Scan for one level of a tree. Keys that have the delimiter after
// the prefix are yielded once, as a mark whose key ends in that delimiter.
// Its cost does not grow with the number of keys below such a mark.
func (tx *Tx) Children(prefix, delimiter, after string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if tx.bolt == nil {
			return
		}
		cursor := tx.bolt.Bucket([]byte(entriesBucket)).Cursor()
		key, data := cursor.Seek([]byte(max(prefix, after)))
		for key != nil && bytes.HasPrefix(key, []byte(prefix)) {
			entry := Entry{Key: string(key)}
			if !tx.decode(entry.Key, data, &entry) {
				return
			}
			if end := bytes.Index(key[len(prefix):], []byte(delimiter)); delimiter != "" && end >= 0 {
				entry = Entry{Key: entry.Key[:len(prefix)+end+len(delimiter)], Created: entry.Created, Changed: entry.Created}
				key, data = cursor.Seek([]byte(entry.Key + "\xff")) // no UTF-8 text has that byte
			} else {
				key, data = cursor.Next()
			}
			if entry.Key > after && !yield(entry) {
				return
			}
		}
	}
}

// Put gives a key the content of a sealed draft, in place of any that it has.
func (tx *Tx) Put(key string, draft *Draft, labels Labels) (Entry, error) {
	if !draft.sealed {
		return Entry{}, errors.New("the draft is not sealed")
	}
	if draft.store != tx.store { // its own was removed, and the content with it
		return Entry{}, ErrClosed
	}
	tx.kept = append(tx.kept, draft)
	tx.added.Files++
	tx.added.Bytes += draft.Size()
	return tx.replace(Entry{Key: key, ID: draft.id, Size: draft.Size(), SHA256: draft.SHA256(), Labels: labels})
}

// Mark gives a key an entry without content.
func (tx *Tx) Mark(key string, labels Labels) error {
	_, err := tx.replace(Entry{Key: key, Labels: labels})
	return err
}

func (tx *Tx) replace(entry Entry) (Entry, error) {
	entry.Changed = time.Now().UTC()
	entry.Created = entry.Changed
	if old, err := tx.Get(entry.Key); err == nil {
		entry.Created = old.Created
		tx.drop(old)
	}
	return entry, tx.write(entriesBucket, entry.Key, entry)
}

// Delete removes a key's entry, or returns ErrNotFound.
func (tx *Tx) Delete(key string) error {
	old, err := tx.Get(key)
	if err != nil {
		return err
	}
	tx.drop(old)
	return tx.bolt.Bucket([]byte(entriesBucket)).Delete([]byte(key))
}

// DeleteAll removes the entries whose keys start with prefix, and counts them.
func (tx *Tx) DeleteAll(prefix string) (int, error) {
	entries := slices.Collect(tx.Scan(prefix, ""))
	for _, entry := range entries {
		if err := tx.Delete(entry.Key); err != nil {
			return 0, err
		}
	}
	return len(entries), nil
}

func (tx *Tx) drop(entry Entry) {
	if entry.HasContent() {
		tx.dropped = append(tx.dropped, entry.ID)
		tx.added.Files--
		tx.added.Bytes -= entry.Size
	}
}

func (tx *Tx) write(bucket, key string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return tx.bolt.Bucket([]byte(bucket)).Put([]byte(key), data)
}

// decode reports whether there was a record to read.
func (tx *Tx) decode(key string, data []byte, record any) bool {
	if data == nil {
		return false
	}
	if err := json.Unmarshal(data, record); err != nil {
		tx.err = fmt.Errorf("the entry %.100q of %s is damaged: %w", key, tx.bolt.DB().Path(), err)
	}
	return tx.err == nil
}

func orClosed(err error) error {
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return ErrClosed
	}
	return err
}

package telemetry

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Query selects events or log lines.
type Query struct {
	Account string
	// Workload is an ID. Empty selects all of the account's workloads.
	Workload string
	// After is the Seq of the last item that the reader has. One that was not
	// given out yet counts as zero.
	After uint64
	// Last keeps only the newest so many of the stored items. Zero keeps all,
	// and a negative number none.
	Last int
}

func (q Query) selects(key workload.Key) bool {
	return key.Account == q.Account && (q.Workload == "" || key.ID == q.Workload)
}

// item is what a feed holds.
type item interface {
	sequence() uint64
	// size is about the memory that the item takes.
	size() int
}

// bounds limit a feed: items and bytes for each workload, and bytes for all.
type bounds struct{ items, bytes, totalBytes int }

// feed is the recent items of every workload, numbered in one sequence, and
// the readers who follow them.
type feed[T item] struct {
	bounds bounds

	mu        sync.Mutex
	seq       uint64
	bytes     int
	rings     map[workload.Key]*ring[T]
	followers map[*Follower[T]]struct{}
	closed    bool
}

// ring is one workload's items, oldest first. It starts empty and grows by use.
type ring[T item] struct {
	items []T
	bytes int
	// evicted is the number of the newest item that had to make room.
	evicted uint64
}

// newFeed numbers from the time, so that a reader who comes back after a
// restart of the server is behind all new items, and skips none.
func newFeed[T item](b bounds) *feed[T] {
	return &feed[T]{
		bounds:    b,
		seq:       uint64(time.Now().UnixMicro()),
		rings:     map[workload.Key]*ring[T]{},
		followers: map[*Follower[T]]struct{}{},
	}
}

func (f *feed[T]) add(key workload.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rings[key] = &ring[T]{}
}

func (f *feed[T]) remove(key workload.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r := f.rings[key]; r != nil {
		f.bytes -= r.bytes
		delete(f.rings, key)
	}
	for follower := range f.followers {
		if follower.query.Workload != "" && follower.query.selects(key) {
			f.end(follower)
		}
	}
}

// publish stores the item that build makes, given its number and the
// workload's stored items. If build names one of those by its index, the new
// item replaces it. For an unknown workload build is not called.
func (f *feed[T]) publish(key workload.Key, build func(seq uint64, stored []T) (next T, replaces int)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r := f.rings[key]
	if r == nil {
		return
	}
	f.seq++
	next, replaces := build(f.seq, r.items)
	grown := next.size()
	if replaces >= 0 {
		grown -= r.items[replaces].size()
		r.items = slices.Delete(r.items, replaces, replaces+1)
	}
	r.items = append(r.items, next)
	r.bytes += grown
	f.bytes += grown
	f.trim(r, f.bounds.bytes)
	if f.bytes > f.bounds.totalBytes {
		f.trimLargest()
	}
	for follower := range f.followers {
		if follower.query.selects(key) {
			follower.queue.push(next)
		}
	}
}

func (f *feed[T]) trim(r *ring[T], bytes int) {
	for len(r.items) > f.bounds.items || r.bytes > bytes {
		oldest := r.items[0]
		r.evicted = oldest.sequence()
		r.bytes -= oldest.size()
		f.bytes -= oldest.size()
		clear(r.items[:1])
		r.items = r.items[1:]
	}
}

// trimLargest makes room at the cost of the workloads that hold the most, so
// that a noisy one cannot push out a quiet one's items. It frees a tenth
// at once, because it visits every workload.
func (f *feed[T]) trimLargest() {
	for share := f.bounds.bytes; f.bytes > f.bounds.totalBytes/10*9; share = share * 7 / 8 {
		for _, r := range f.rings {
			if r.bytes > share {
				f.trim(r, share)
				// A workload that now falls silent would keep its large array.
				r.items = slices.Clone(r.items)
			}
		}
	}
}

func (f *feed[T]) recent(q Query) []T {
	f.mu.Lock()
	items, _ := f.collect(q)
	f.mu.Unlock()
	return newest(items, q.Last)
}

// collect returns the stored items that q selects, in no order, and whether
// any after q.After are gone.
func (f *feed[T]) collect(q Query) (items []T, gap bool) {
	if q.After > f.seq {
		q.After = 0
	}
	take := func(r *ring[T]) {
		from, _ := slices.BinarySearchFunc(r.items, q.After+1, func(it T, seq uint64) int {
			return cmp.Compare(it.sequence(), seq)
		})
		if q.Last != 0 {
			from = max(from, len(r.items)-max(q.Last, 0))
		}
		items = append(items, r.items[from:]...)
		gap = gap || (q.After > 0 && r.evicted > q.After)
	}
	if r := f.rings[workload.Key{Account: q.Account, ID: q.Workload}]; r != nil {
		take(r)
		return items, gap
	}
	for key, r := range f.rings {
		if q.selects(key) {
			take(r)
		}
	}
	return items, gap
}

// newest puts items in order, and keeps the last n if n is positive.
func newest[T item](items []T, n int) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a.sequence(), b.sequence()) })
	if n > 0 && len(items) > n {
		return items[len(items)-n:]
	}
	return items
}

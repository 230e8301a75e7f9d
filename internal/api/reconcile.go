package api

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// reconcileRetry is the real time between a failed Reconcile and the next.
const reconcileRetry = time.Second

// Changes is what has happened in one account since the last Reconcile.
type Changes struct {
	Account string
	// All says that anything may have changed: at the start, after an error, and when a wait is over.
	All bool

	records  map[string]set
	statuses set
}

type set map[string]struct{}

// Statuses returns the IDs of the workloads, of any vendor, whose status may have changed.
func (c Changes) Statuses() []string { return slices.Sorted(maps.Keys(c.statuses)) }

// Changed returns the IDs of a table's records that were written or deleted. With All, it adds those of all its records.
func Changed[T any](tx *state.Tx, c Changes, table state.Table[T]) []string {
	ids := slices.Collect(maps.Keys(c.records[string(table)]))
	if c.All {
		ids = append(ids, table.IDs(tx, "")...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Reconciler calls one vendor's Reconcile hook. An account has a goroutine only
// while it has changes or a wait, so a slow account holds up no other.
type Reconciler struct {
	reconcile func(context.Context, Changes) (time.Duration, error)
	log       *slog.Logger

	mu sync.Mutex
	// ctx is nil until Run.
	ctx      context.Context
	accounts map[string]*backlog
	running  sync.WaitGroup
}

// backlog is what an account's goroutine has yet to pass on.
type backlog struct {
	changes *Changes
	wake    chan struct{}
}

// NewReconciler returns a reconciler that gathers changes, and passes them on once it runs.
func NewReconciler(hooks Hooks, log *slog.Logger) *Reconciler {
	return &Reconciler{reconcile: hooks.Reconcile, log: log, accounts: map[string]*backlog{}}
}

// RecordsChanged is a watcher of the store.
func (r *Reconciler) RecordsChanged(change state.Change) {
	r.note(change.Account, func(c *Changes) {
		c.All = c.All || change.Stored
		for table, ids := range change.Records {
			if c.records[table] == nil {
				c.records[table] = set{}
			}
			for _, id := range ids {
				c.records[table][id] = struct{}{}
			}
		}
	})
}

// StatusesChanged notes workloads whose status may have changed.
func (r *Reconciler) StatusesChanged(keys []workload.Key) {
	for _, key := range keys {
		r.note(key.Account, func(c *Changes) { c.statuses[key.ID] = struct{}{} })
	}
}

// Run returns when ctx has ended, and no call of the hook is left.
func (r *Reconciler) Run(ctx context.Context) {
	r.mu.Lock()
	r.ctx = ctx
	for account, b := range r.accounts {
		r.start(account, b)
	}
	r.mu.Unlock()

	<-ctx.Done()
	r.mu.Lock()
	r.ctx = nil
	r.mu.Unlock()
	r.running.Wait()
}

func (r *Reconciler) note(account string, add func(*Changes)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.accounts[account]
	if b == nil {
		b = &backlog{wake: make(chan struct{}, 1)}
		r.accounts[account] = b
		r.start(account, b)
	}
	if b.changes == nil {
		b.changes = &Changes{Account: account, records: map[string]set{}, statuses: set{}}
	}
	add(b.changes)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// start must be called with the lock held.
func (r *Reconciler) start(account string, b *backlog) {
	if ctx := r.ctx; ctx != nil {
		r.running.Go(func() { r.serve(ctx, account, b) })
	}
}

// serve passes on an account's changes, until it has none and no wait.
func (r *Reconciler) serve(ctx context.Context, account string, b *backlog) {
	var due time.Time
	for ctx.Err() == nil {
		if !due.IsZero() && !time.Now().Before(due) {
			due = time.Time{}
			r.note(account, func(c *Changes) { c.All = true })
		}
		switch changes := r.take(account, b, !due.IsZero()); {
		case changes != nil:
			if next := r.call(ctx, *changes); !next.IsZero() && (due.IsZero() || next.Before(due)) {
				due = next
			}
		case due.IsZero():
			return
		default:
			select {
			case <-ctx.Done():
			case <-b.wake:
			case <-time.After(time.Until(due)):
			}
		}
	}
}

// take empties a backlog. One that is empty already is dropped, unless its goroutine is waiting.
func (r *Reconciler) take(account string, b *backlog, waiting bool) (changes *Changes) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if changes, b.changes = b.changes, nil; changes == nil && !waiting {
		delete(r.accounts, account)
	}
	return changes
}

// call returns when the hook wants to be called again, or the zero time.
func (r *Reconciler) call(ctx context.Context, changes Changes) time.Time {
	again, err := r.reconcile(ctx, changes)
	if err != nil && ctx.Err() == nil {
		r.log.Warn("some records could not be brought up to date, and will be tried again", "error", err)
		again = reconcileRetry
	}
	if again <= 0 {
		return time.Time{}
	}
	return time.Now().Add(again)
}

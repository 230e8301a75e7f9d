package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/problems"
)

const (
	maxFaults     = 1000
	maxFaultDelay = 10 * time.Minute
)

// Fault makes requests to a vendor's API fail, or wait. The oldest fault that
// matches a request and is not used up hits it.
type Fault struct {
	// ID is assigned.
	ID string `json:"id,omitzero"`
	// Method and Path select requests; an empty one selects all. A * in Path
	// stands for any text, slashes included. The query is no part of a path.
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"`

	// Status, from 400 to 599, is answered in the error shape of the API addressed.
	Status int `json:"status,omitzero"`
	// Message replaces the error's text, and RetryAfter sets that header, in seconds.
	Message    string `json:"message,omitzero"`
	RetryAfter int    `json:"retryAfter,omitzero"`
	// Drop closes the connection without an answer.
	Drop bool `json:"drop,omitzero"`
	// DelayMs is real time to wait first. By itself it only slows the request.
	DelayMs int `json:"delayMs,omitzero"`
	// After lets the request take effect before the fault does.
	After bool `json:"after,omitzero"`

	// Count is the number of requests to hit. Zero is all, until the fault is deleted.
	Count int `json:"count,omitzero"`
	// Hits is the number of requests that it has hit.
	Hits int `json:"hits"`
}

// SelectorProblems returns what keeps a method and a path, of a Fault or a JournalQuery, from ever matching.
func SelectorProblems(method, path string) (found problems.List) {
	methods := []string{"", "*", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "DESCRIBE"}
	found.Check(slices.Contains(methods, strings.ToUpper(method)), "method", "must be an HTTP method such as POST, or be left out")
	found.Check(path == "" || path[0] == '/' || path[0] == '*', "path", "must start with / or *")
	found.Check(!strings.Contains(path, "?"), "path", "must hold no query")
	found.Check(!strings.HasPrefix(path, "/_sim"), "path", "must not be under /_sim, which has neither faults nor a journal")
	return found
}

func (f Fault) check() error {
	report := Report{List: SelectorProblems(f.Method, f.Path)}
	report.Check(f.Status == 0 || f.Status >= 400 && f.Status <= 599, "status", "must be from 400 to 599")
	report.Check(f.Status != 0 || f.Drop || f.DelayMs != 0, "status", "is required, unless drop or delayMs is set")
	report.Check(f.Status == 0 || !f.Drop, "drop", "cannot go with status: a dropped connection has no answer")
	report.Check(f.Status != 0 || f.Message == "", "message", "needs a status")
	report.Check(f.RetryAfter == 0 || f.RetryAfter > 0 && f.Status != 0, "retryAfter", "must be positive, and needs a status")
	report.Check(f.DelayMs >= 0 && int64(f.DelayMs) <= maxFaultDelay.Milliseconds(), "delayMs", "must be from 0 to 600000")
	report.Check(f.Count >= 0, "count", "must not be negative")
	return report.Err()
}

// Wait waits out the fault's delay, and reports whether ctx is still alive.
func (f Fault) Wait(ctx context.Context) bool {
	return f.DelayMs == 0 || clock.SleepReal(ctx, time.Duration(f.DelayMs)*time.Millisecond)
}

// Refusal is the error of a fault that has a Status.
func (f Fault) Refusal() *Error {
	return &Error{Status: f.Status, Detail: cmp.Or(f.Message, "This request was failed on purpose, by fault "+f.ID+" of bunnysim.")}
}

// Faults holds each account's faults, in memory.
type Faults struct {
	mu       sync.Mutex
	lastID   int
	accounts map[string][]Fault
}

// Add returns the fault with its ID, or a refusal.
func (fs *Faults) Add(account string, f Fault) (Fault, error) {
	if err := f.check(); err != nil {
		return Fault{}, err
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if len(fs.accounts[account]) >= maxFaults {
		return Fault{}, Errorf(http.StatusConflict, "The account has %d faults, counting those that are used up. Delete some first.", maxFaults)
	}
	fs.lastID++
	f.ID, f.Hits = strconv.Itoa(fs.lastID), 0
	fs.accounts[account] = append(fs.accounts[account], f)
	return f, nil
}

// List returns an account's faults, oldest first. Those that are used up stay, to show their hits.
func (fs *Faults) List(account string) []Fault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.Clone(fs.accounts[account])
}

// Delete removes a fault, and reports whether it was there.
func (fs *Faults) Delete(account, id string) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	i := slices.IndexFunc(fs.accounts[account], func(f Fault) bool { return f.ID == id })
	if i >= 0 {
		fs.accounts[account] = slices.Delete(fs.accounts[account], i, i+1)
	}
	return i >= 0
}

// Clear removes all of an account's faults.
func (fs *Faults) Clear(account string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.accounts, account)
}

// hit returns the fault for a request. The zero Fault does nothing.
func (fs *Faults) hit(account, method string, spellings []string) Fault {
	return fs.first(account, func(f Fault) bool { return matches(f.Method, f.Path, method, spellings) })
}

// HitMessage returns the fault for a message on a WebSocket, whose path is a prefix and the message's
// name. Only a fault whose path starts with the prefix can hit it, so that heartbeats use up no other.
func (fs *Faults) HitMessage(account, prefix, name string) Fault {
	return fs.first(account, func(f Fault) bool { return strings.HasPrefix(f.Path, prefix) && glob(f.Path, prefix+name) })
}

func (fs *Faults) first(account string, selects func(Fault) bool) Fault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for i, f := range fs.accounts[account] {
		if (f.Count == 0 || f.Hits < f.Count) && selects(f) {
			fs.accounts[account][i].Hits++
			return f
		}
	}
	return Fault{}
}

// matches reports whether a method and a path's pattern select a request.
func matches(wantMethod, pattern, method string, spellings []string) bool {
	if wantMethod != "" && wantMethod != "*" && !strings.EqualFold(wantMethod, method) {
		return false
	}
	if len(pattern) > 1 {
		pattern = strings.TrimSuffix(pattern, "/") // as the request's was
	}
	return pattern == "" || slices.ContainsFunc(spellings, func(path string) bool { return glob(pattern, path) })
}

func glob(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

package api

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// What the journal keeps for each account, and of each body.
const (
	JournalEntries   = 1000
	JournalBytes     = 8 << 20
	JournalBodyBytes = 64 << 10
)

// Exchange is a request to a vendor's API and its answer, with secrets masked.
type Exchange struct {
	// Seq orders exchanges by when they ended.
	Seq      uint64        `json:"seq"`
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"duration"`
	Method   string        `json:"method"`
	Path     string        `json:"path"`
	Query    string        `json:"query,omitzero"`
	// Status is 0 if no answer was sent.
	Status       int    `json:"status"`
	UserAgent    string `json:"userAgent,omitzero"`
	RequestBody  string `json:"requestBody,omitzero"`
	ResponseBody string `json:"responseBody,omitzero"`
	// Reasons say why the request was refused.
	Reasons []string `json:"reasons,omitempty"`
	// Fault is the ID of the fault that hit the request.
	Fault string `json:"fault,omitzero"`
}

// JournalQuery selects exchanges.
type JournalQuery struct {
	// Method and Path match as those of a Fault do.
	Method, Path string
	// After is the Seq of the last exchange that the reader has.
	After uint64
	// Variables shows the values of environment variables. Passwords and keys are never kept.
	Variables bool
}

// Journal keeps each account's latest exchanges, in memory.
type Journal struct {
	mu       sync.Mutex
	seq      uint64
	accounts map[string]*pages
}

// pages is one account's part of the journal.
type pages struct {
	entries []entry
	bytes   int
	// dropped is the Seq of the last entry that had to make room.
	dropped uint64
	// grown is closed by the next entry.
	grown chan struct{}
}

type entry struct {
	Exchange
	spellings []string
}

func (e entry) size() int {
	return len(e.Path) + len(e.Query) + len(e.UserAgent) + len(e.RequestBody) + len(e.ResponseBody) + len(strings.Join(e.Reasons, ""))
}

// Reading is what a journal held at one moment.
type Reading struct {
	Items []Exchange
	// Gap says that exchanges after the query's After are no longer kept.
	Gap bool
	// Seq is the After from which to go on, once Grown is closed.
	Seq   uint64
	Grown <-chan struct{}
}

// Read returns the exchanges that q selects, oldest first.
func (j *Journal) Read(account string, q JournalQuery) Reading {
	j.mu.Lock()
	if q.After > j.seq { // it was given out before a restart
		q.After = 0
	}
	p := j.pagesOf(account)
	entries := slices.Clone(p.entries)
	reading := Reading{Gap: q.After > 0 && q.After < p.dropped, Seq: j.seq, Grown: p.grown}
	j.mu.Unlock()

	for _, e := range entries {
		if e.Seq <= q.After || !matches(q.Method, q.Path, e.Method, e.spellings) {
			continue
		}
		if !q.Variables {
			e.RequestBody, e.ResponseBody = maskVariables(e.Path, e.RequestBody), maskVariables("", e.ResponseBody)
		}
		reading.Items = append(reading.Items, e.Exchange)
	}
	return reading
}

// Clear forgets an account's exchanges.
func (j *Journal) Clear(account string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	close(j.pagesOf(account).grown) // Its followers read again.
	delete(j.accounts, account)
}

func (j *Journal) add(account string, e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.seq++
	e.Seq = j.seq
	p := j.pagesOf(account)
	p.entries, p.bytes = append(p.entries, e), p.bytes+e.size()
	for len(p.entries) > JournalEntries || p.bytes > JournalBytes {
		p.dropped, p.bytes = p.entries[0].Seq, p.bytes-p.entries[0].size()
		p.entries[0], p.entries = entry{}, p.entries[1:]
	}
	close(p.grown)
	p.grown = make(chan struct{})
}

func (j *Journal) pagesOf(account string) *pages {
	if j.accounts[account] == nil {
		j.accounts[account] = &pages{grown: make(chan struct{})}
	}
	return j.accounts[account]
}

package hrana

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// storedOverhead makes even an empty stored text count toward the limit.
const storedOverhead = 1024

// stream is a connection, and the SQL that was stored on it.
type stream struct {
	access Access
	conn   *sqlite.Conn
	closed sync.Once

	// inUse is held by the request that has the stream, and guards what it stores.
	// A cursor hands out the next baton before it is done.
	inUse        sync.Mutex
	stored       map[int32]string
	storedBytes  int
	storedMemory *budget.Share

	// Server.mu guards the rest. While a request has the stream, expiry is nil.
	baton         string
	expiry        *time.Timer
	idleSince     time.Time
	inTransaction bool
}

// take returns the baton's stream, or a new one. The caller must call put.
func (s *Server) take(ctx context.Context, access Access, baton string) (*stream, error) {
	if baton == "" {
		return s.open(ctx, access)
	}
	s.mu.Lock()
	st := s.batons[baton]
	if st == nil || st.access != access {
		s.mu.Unlock()
		return nil, refuse(http.StatusBadRequest, "STREAM_EXPIRED", "The stream has expired, and its transaction was rolled back. "+
			"A baton works once, with the same access, within %v, and not after a restart.", s.limits.Idle)
	}
	s.revokeBaton(st)
	s.mu.Unlock()
	st.inUse.Lock()
	return st, nil
}

func (s *Server) open(ctx context.Context, access Access) (*stream, error) {
	if len(s.slots) == cap(s.slots) {
		s.closeOldestIdle()
	}
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, refuse(http.StatusTooManyRequests, "TOO_MANY_STREAMS", "All %d connections to bunnysim's databases are in use.", s.limits.Streams)
	}
	conn, err := access.File.Connect(access.ReadOnly)
	if err != nil {
		<-s.slots
		return nil, refuse(http.StatusServiceUnavailable, failure(err).Code, "The database cannot be opened: %v", err)
	}
	st := &stream{access: access, conn: conn, stored: map[int32]string{}, storedMemory: s.limits.Budget.Share()}
	st.inUse.Lock()
	return st, nil
}

// closeOldestIdle makes room, at the cost of a client that left its stream open outside a transaction.
func (s *Server) closeOldestIdle() {
	var oldest *stream
	s.mu.Lock()
	for _, st := range s.batons {
		if st.expiry != nil && !st.inTransaction && (oldest == nil || st.idleSince.Before(oldest.idleSince)) {
			oldest = st
		}
	}
	if oldest != nil {
		s.revokeBaton(oldest)
	}
	s.mu.Unlock()
	if oldest != nil {
		s.close(oldest)
	}
}

// issueBaton lets the next request have the stream, once this one has put it back.
func (s *Server) issueBaton(st *stream) streamHead {
	if st.conn.Closed() {
		return streamHead{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	st.baton = rand.Text()
	s.batons[st.baton] = st
	return streamHead{Baton: new(st.baton)}
}

// revokeBaton needs s.mu.
func (s *Server) revokeBaton(st *stream) {
	delete(s.batons, st.baton)
	if st.expiry != nil {
		st.expiry.Stop()
	}
	st.baton, st.expiry = "", nil
}

// put ends a request's use of a stream, and returns what the request did.
func (s *Server) put(st *stream) sqlite.Usage {
	defer st.inUse.Unlock()
	if st.conn.Closed() {
		s.close(st)
	}
	inTransaction := !st.conn.Autocommit()
	s.mu.Lock()
	if baton := st.baton; baton != "" {
		st.idleSince, st.inTransaction = time.Now(), inTransaction
		st.expiry = time.AfterFunc(s.limits.Idle, func() { s.expire(baton) })
	}
	s.mu.Unlock()
	return st.conn.TakeUsage()
}

func (s *Server) expire(baton string) {
	s.mu.Lock()
	st := s.batons[baton]
	if st != nil {
		s.revokeBaton(st)
	}
	s.mu.Unlock()
	if st != nil {
		s.close(st)
	}
}

func (s *Server) close(st *stream) {
	st.storedMemory.Release()
	st.closed.Do(func() {
		st.conn.Close()
		<-s.slots
	})
}

func (st *stream) store(id int32, sql string, limits Limits) error {
	if _, taken := st.stored[id]; taken {
		return &sqlite.Error{Code: "SQL_ID_IN_USE", Message: fmt.Sprintf("SQL text %d is already stored.", id)}
	}
	size := st.storedBytes + len(sql) + storedOverhead
	if size > limits.Bytes {
		return &sqlite.Error{Code: "SQL_STORE_TOO_LARGE", Message: "The stream stores too much SQL. Send close_sql for what it no longer needs."}
	}
	if !st.storedMemory.Grow(int64(size)) {
		return sqlite.ErrBudget(limits.Budget)
	}
	st.stored[id], st.storedBytes = sql, size
	return nil
}

func (st *stream) forget(id int32) {
	if sql, ok := st.stored[id]; ok {
		st.storedBytes -= len(sql) + storedOverhead
		delete(st.stored, id)
	}
}

// text returns the SQL that a request holds or refers to.
func (st *stream) text(t sqlText) (string, error) {
	if (t.SQL == nil) == (t.SQLID == nil) {
		return "", &sqlite.Error{Code: "PROTOCOL_ERROR", Message: "Exactly one of sql and sql_id is required."}
	}
	if t.SQL != nil {
		return *t.SQL, nil
	}
	sql, ok := st.stored[*t.SQLID]
	if !ok {
		return "", &sqlite.Error{Code: "SQL_NOT_FOUND", Message: fmt.Sprintf("SQL text %d is not stored on this stream.", *t.SQLID)}
	}
	return sql, nil
}

func (st *stream) run(ctx context.Context, sent *statement, sink *sqlite.Sink) error {
	sql, err := st.text(sent.sqlText)
	if err != nil {
		return err
	}
	bound := sqlite.Statement{SQL: sql, Named: map[string]sqlite.Value{}}
	for _, arg := range sent.Args {
		bound.Args = append(bound.Args, sqlite.Value(arg))
	}
	for _, arg := range sent.NamedArgs {
		bound.Named[arg.Name] = sqlite.Value(*arg.Value)
	}
	if sent.WantRows != nil && !*sent.WantRows {
		sink.Row = nil
	}
	return st.conn.Run(ctx, bound, sink)
}

// runBatch calls run, which reports success, for each step whose condition holds.
func (st *stream) runBatch(b *batch, run func(i int, sent *statement) bool) {
	outcomes := make([]outcome, len(b.Steps))
	for i, step := range b.Steps {
		switch {
		case step.condition != nil && !step.condition.holds(outcomes, st.conn.Autocommit()):
		case run(i, step.stmt):
			outcomes[i] = succeeded
		default:
			outcomes[i] = failed
		}
	}
}

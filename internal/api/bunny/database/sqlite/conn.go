package sqlite

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"
	"github.com/ncruces/go-sqlite3/ext/uuid"
)

const (
	pageSize = 4096
	// keptLogSize is what the write-ahead log shrinks to after a large transaction.
	keptLogSize = 8 << 20
	// lockWait outlasts any caller's deadline, which is what ends the wait for another writer.
	lockWait = time.Hour
	// openTime is the deadline of opening a connection.
	openTime = 30 * time.Second
)

// Conn is a connection. Its calls take turns, and return an *Error.
type Conn struct {
	file *File

	mu sync.Mutex
	// raw is nil once the connection is closed.
	raw    *sqlite3.Conn
	memory memory
	// refusal is why the authorizer denied the current statement.
	refusal string
	// hasEmptyLiteral says that the current text has a pair of quotes with nothing in it.
	hasEmptyLiteral bool
	// denyAll makes the authorizer deny everything, and vetoCommit turns a commit into a rollback.
	denyAll, vetoCommit bool
	usage               Usage
}

// Usage counts what a connection did.
type Usage struct {
	Statements, RowsReturned, RowsWritten int64
	Time                                  time.Duration
}

func (f *File) open(readOnly bool) (*Conn, error) {
	// Only a URI can ask for read-only along with a memory limit.
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(f.path), "/"), OmitHost: true}
	if readOnly {
		name.RawQuery = "mode=ro"
	}
	raw, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), f.limits.Memory), name.String())
	if err != nil {
		return nil, f.explain(err)
	}
	c := &Conn{file: f, raw: raw, memory: memory{share: f.limits.Budget.Share(), limit: f.limits.Memory}}
	ctx, cancel := context.WithTimeoutCause(context.Background(), openTime, errors.New("another program may have the file open"))
	defer cancel()
	if err := c.call(ctx, c.configure); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func (c *Conn) configure() error {
	if err := c.memory.install(c.raw); err != nil {
		return err
	}
	c.raw.Limit(sqlite3.LIMIT_LENGTH, int(c.file.limits.Value))
	c.raw.Limit(sqlite3.LIMIT_ATTACHED, 0)
	c.raw.Limit(sqlite3.LIMIT_FUNCTION_ARG, 127)
	c.raw.CommitHook(func() bool {
		c.memory.finishing = true
		return !c.vetoCommit
	})
	if err := errors.Join(c.raw.BusyTimeout(lockWait),
		fts5.Register(c.raw), rtree.Register(c.raw), uuid.Register(c.raw), replaceUUIDConversions(c.raw)); err != nil {
		return err
	}
	// With temp_store in memory, no sort or index writes a file of its own.
	err := c.raw.Exec(fmt.Sprintf(`
		PRAGMA journal_mode = wal; PRAGMA synchronous = full; PRAGMA temp_store = memory; PRAGMA trusted_schema = on;
		PRAGMA max_page_count = %d; PRAGMA journal_size_limit = %d; PRAGMA schema_version`, c.file.limits.Size/pageSize, keptLogSize))
	if err != nil {
		return err
	}
	_, err = c.raw.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
	return errors.Join(err, c.raw.SetAuthorizer(c.authorize))
}

// call is the one way into the driver. It runs fn until ctx ends or the file is closed.
func (c *Conn) call(ctx context.Context, fn func() error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.raw == nil {
		return errClosed()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.file.closed, func() { cancel(errClosed()) })()
	c.raw.SetInterrupt(ctx)
	c.refusal, c.memory.finishing, c.memory.lack = "", false, noLack

	// The driver panics when the connection's memory or stack is used up.
	defer func() {
		if cause := recover(); cause != nil {
			err = c.errExhausted(cause)
			c.release()
		}
	}()
	switch err := fn(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errInterrupted(context.Cause(ctx), err)
	case c.refusal != "":
		return &Error{Code: "SQL_PARSE_ERROR", Message: c.refusal}
	default:
		return c.file.explain(err)
	}
}

// Autocommit reports whether the connection is outside a transaction.
func (c *Conn) Autocommit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.raw == nil || c.raw.GetAutocommit()
}

// Closed reports whether the connection was closed: by Close, with its file, or for lack of memory.
func (c *Conn) Closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.raw == nil
}

// TakeUsage returns what the connection did since it was last asked.
func (c *Conn) TakeUsage() (usage Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	usage, c.usage = c.usage, Usage{}
	return usage
}

// Close waits for the running statement, and rolls back an open transaction.
func (c *Conn) Close() {
	c.mu.Lock()
	c.release()
	c.mu.Unlock()
	c.file.forget(c)
}

// release frees the connection's memory and locks. What was committed is on disk already.
func (c *Conn) release() {
	c.memory.finishing = true
	defer c.memory.share.Release()
	// Closing fails only while a statement is open, as one is after a panic.
	if c.raw != nil && c.raw.Close() != nil {
		c.vetoCommit = true
		for _, stmt := range slices.Collect(c.raw.Stmts()) {
			func() {
				defer func() { _ = recover() }() // closing it panics again, once it is closed
				_ = stmt.Close()
			}()
		}
		_ = c.raw.Close()
	}
	c.raw = nil
}

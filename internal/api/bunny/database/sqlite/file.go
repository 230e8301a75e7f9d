// Package sqlite runs strangers' SQL on a file, with Bunny Database's settings
// and refusals, and within limits on time, size and memory.
//
// The driver is SQLite translated to Go. Each connection has a memory of its
// own, which grows only within its limit and the server's budget. Nothing is
// loaded before the first one opens.
package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
)

// keepOpen is how long a file stays open after its last connection.
const keepOpen = 30 * time.Second

// Limits are in bytes.
type Limits struct {
	// Size is for the database, Memory for each connection, and Value for a text, a blob or a row.
	Size, Memory, Value int64
	// Budget is for the memory of all connections, those of other files too.
	Budget *budget.Budget
}

// File is one database. It is created by its first connection.
type File struct {
	path   string
	limits Limits
	// closed ends the statements that are running.
	closed context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	conns map[*Conn]bool
	// keeper is idle, and stays open between connections: closing the last one
	// would merge the write-ahead log into the file after every request.
	keeper *Conn
	idle   *time.Timer
}

// NewFile touches no disk.
func NewFile(path string, limits Limits) *File {
	f := &File{path: path, limits: limits, conns: map[*Conn]bool{}}
	f.closed, f.cancel = context.WithCancel(context.Background())
	return f
}

// Connect opens a connection, which the caller must close.
func (f *File) Connect(readOnly bool) (*Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed.Err() != nil {
		return nil, errClosed()
	}
	if f.keeper == nil {
		if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
			return nil, f.explain(err)
		}
		keeper, err := f.open(false)
		if err != nil {
			return nil, err
		}
		f.keeper, f.idle = keeper, time.AfterFunc(keepOpen, f.closeIfIdle)
	}
	conn, err := f.open(readOnly)
	if err == nil {
		f.conns[conn] = true
	}
	return conn, err
}

func (f *File) forget(conn *Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.conns, conn)
	if f.keeper != nil {
		f.idle.Reset(keepOpen)
	}
}

func (f *File) closeIfIdle() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.keeper != nil && len(f.conns) == 0 {
		f.idle.Stop()
		f.keeper.release()
		f.keeper = nil
	}
}

// Size returns the bytes that the database has, with what is still in its log.
func (f *File) Size() (size int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pages := &Sink{Row: func(row []Value) error {
		size = row[0].Int * pageSize
		return nil
	}}
	if f.keeper != nil && f.keeper.Run(context.Background(), Statement{SQL: "PRAGMA page_count"}, pages) == nil {
		return size
	}
	// A closed database has a log only after a kill.
	for _, name := range []string{f.path, f.path + "-wal"} {
		if info, err := os.Stat(name); err == nil {
			size += info.Size()
		}
	}
	return size
}

// Close stops the statements that are running, and rolls back open transactions.
func (f *File) Close() {
	f.cancel()
	f.mu.Lock()
	conns := slices.Collect(maps.Keys(f.conns))
	f.mu.Unlock()
	for _, conn := range conns {
		conn.Close()
	}
	f.closeIfIdle()
}

// Remove closes the database and deletes it. The main file goes last, so that
// no later database of that name can find a log that is not its own.
func (f *File) Remove() error {
	f.Close()
	for _, name := range []string{f.path + "-wal", f.path + "-shm", f.path + "-journal", f.path} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

package hrana_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/hrana"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func (c *client) wantOnlyOwnFiles() {
	c.t.Helper()
	for _, entry := range testkit.Value(os.ReadDir(c.dir))(c.t) {
		if !strings.HasPrefix(entry.Name(), "a b?c#%41.sqlite") {
			c.t.Errorf("the file %s was made", entry.Name())
		}
	}
}

// hurried returns a client of the same database, on a server whose requests have little time.
func (c *client) hurried() *client {
	other := c.another()
	other.server = hrana.NewServer(hrana.Limits{Time: briefly, Idle: testkit.Timeout, Bytes: 32 << 20, Statements: 10, Streams: 4, Budget: c.budget})
	return other
}

func TestSQLTouchesNoFileAndLiftsNoLimit(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)")
	other := filepath.Join(c.dir, "other")
	for _, sql := range []string{
		"ATTACH '" + other + "' AS other", "ATTACH 'file:' || '" + other + "' AS other", "ATTACH ':memory:' AS other",
		"VACUUM INTO '" + other + "'", "VACUUM", "ANALYZE", "CREATE TEMP TABLE x (a)", "CREATE TABLE temp.x (a)",
		"PRAGMA temp_store_directory = '" + c.dir + "'", "PRAGMA temp_store = file", "PRAGMA MAX_PAGE_COUNT = 1000000",
		"PRAGMA main.journal_mode = off", "PRAGMA synchronous = 0", "PRAGMA page_size = 512", "PRAGMA wal_autocheckpoint = 0",
		"PRAGMA writable_schema = on", "PRAGMA locking_mode = exclusive", "PRAGMA mmap_size = 1000000", "PRAGMA optimize", "PRAGMA wal_checkpoint",
		"SELECT * FROM pragma_optimize", "SELECT json_pretty('1')",
	} {
		c.fails(execute(sql), "SQL_PARSE_ERROR", "Bunny Database does not allow")
		c.fails(sequence("SELECT 1; "+sql), "SQL_PARSE_ERROR", "Bunny Database does not allow")
	}
	for _, sql := range []string{"SELECT load_extension('x')", "SELECT readfile('x')", "SELECT writefile('" + other + "', 'x')"} {
		c.fails(execute(sql), "SQL_INPUT_ERROR", "no such")
	}
	for _, sql := range []string{"SELECT * FROM fsdir('.')", "SELECT * FROM sqlite_dbpage"} {
		c.fails(execute(sql), "SQLITE_UNKNOWN", "no such")
	}
	// An empty argument looks like none to the authorizer.
	for _, pragma := range []string{"temp_store", "synchronous", "max_page_count", "journal_mode", "wal_autocheckpoint", "journal_size_limit"} {
		before := c.query("PRAGMA " + pragma)
		c.send(execute("PRAGMA " + pragma + " = ''"))
		c.want("PRAGMA "+pragma, before)
	}
	c.wantOnlyOwnFiles()
}

func TestReadOnlyAccessOnlyReads(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)", "INSERT INTO t VALUES (1)")
	reader := c.another()
	reader.access.ReadOnly = true
	reader.query("PRAGMA query_only = off", "BEGIN TRANSACTION READONLY", "COMMIT")
	for _, sql := range []string{"DELETE FROM t", "DROP TABLE t", "PRAGMA user_version = 3", "WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x"} {
		reader.fails(execute(sql), "SQLITE_READONLY", "read-only")
		reader.fails(sequence(sql), "SQLITE_READONLY", "read-only")
	}
	reader.want("SELECT a FROM t", "1")
}

func TestQueryThatNeverEndsIsStopped(t *testing.T) {
	testkit.Slow(t)
	c := start(t)
	c.query("CREATE TABLE t (a)")
	for _, request := range []string{
		execute(endless + "SELECT count(*) FROM n"),
		execute(endless+"SELECT i FROM n", `"want_rows": false`),
		sequence("BEGIN; INSERT INTO t VALUES (1);" + endless + "SELECT i FROM n"),
		sequence("BEGIN;" + strings.Repeat("UPDATE t SET a=1;", 500_000) + "COMMIT"),
	} {
		hurried := c.hurried()
		hurried.fails(request, "SQLITE_INTERRUPT", "took longer than "+briefly.String())
		if hurried.baton != nil {
			t.Error("the stream is still open")
		}
	}
	c.query("INSERT INTO t VALUES (2)")
	c.want("SELECT a FROM t", "2")
}

func TestCursorThatRunsOutOfTimeLeavesNoTransactionOpen(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)")
	hurried := c.hurried()
	w := hurried.post(hurried.server.Cursor, `{"batch": {"steps": [{"stmt": {"sql": "BEGIN"}}, {"stmt": {"sql": "INSERT INTO t VALUES (1)"}},
		{"stmt": {"sql": "`+endless+`SELECT count(*) FROM n"}}, {"stmt": {"sql": "ROLLBACK"}}]}}`)
	refused(t, w, http.StatusOK, "SQLITE_INTERRUPT")
	hurried.followCursor(w)
	hurried.fails(execute("COMMIT"), "STREAM_CLOSED", "rolled back")
	c.want("SELECT count(*) FROM t", "0")
}

func TestWriterIsToldOfTheLockThatItWaitedFor(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)", "BEGIN IMMEDIATE")
	c.hurried().fails(execute("INSERT INTO t VALUES (1)"), "SQLITE_BUSY", "locked by another connection")
}

func TestAbandonedTransactionIsRolledBack(t *testing.T) {
	c := start(t, func(l *limits) { l.Idle = time.Millisecond })
	c.send(sequence("CREATE TABLE t (a); BEGIN; INSERT INTO t VALUES (1)"))
	found := c.another().send(execute("INSERT INTO t VALUES (2)"), execute("SELECT sum(a) FROM t"), closeRequest)[1]
	if !strings.Contains(string(found.Response.Result), `"value":"2"`) {
		t.Errorf("got %s %v", found.Response.Result, found.Error)
	}
	refused(t, c.try(execute("COMMIT")), http.StatusBadRequest, "rolled back")
}

func TestIdleStreamsMakeRoomAndTransactionsDoNot(t *testing.T) {
	first := start(t, func(l *limits) { l.Streams = 2 })
	first.query("BEGIN")
	idle := first.another()
	idle.query("SELECT 1")
	first.another().query("SELECT 1")
	refused(t, idle.try(), http.StatusBadRequest, "STREAM_EXPIRED")
	first.query("COMMIT")

	full := first.hurried()
	for range 4 {
		full.another().query("BEGIN")
	}
	refused(t, full.try(), http.StatusTooManyRequests, "All 4 connections")
}

func TestSizesAreBounded(t *testing.T) {
	c := start(t, func(l *limits) { l.file.Size = 2e6 })
	c.query("CREATE TABLE t (a)")
	c.fails(execute(endless+"INSERT INTO t SELECT randomblob(9000) FROM n"), "SQLITE_FULL", "limit of 2 MB")
	c.fails(execute("SELECT randomblob(2e6)"), "SQLITE_TOOBIG", "1 MB in a value")
	c.fails(execute("SELECT zeroblob(9e5), zeroblob(9e5)"), "SQLITE_TOOBIG", "or a row")
	c.fails(execute(endless+"SELECT i FROM n"), "RESPONSE_TOO_LARGE", "/v3/cursor")
	refused(t, c.another().try(execute(strings.Repeat(" ", 1<<20))), http.StatusRequestEntityTooLarge, "larger than")
	refused(t, c.another().try(strings.Repeat(closeRequest+",", 5000)+closeRequest), http.StatusBadRequest, "5001 statements")
	c.send(`{"type": "store_sql", "sql_id": 1, "sql": "` + strings.Repeat(" ", 600_000) + `"}`)
	c.fails(`{"type": "store_sql", "sql_id": 2, "sql": "`+strings.Repeat(" ", 600_000)+`"}`, "SQL_STORE_TOO_LARGE", "close_sql")
}

func TestWriteWhoseRowsDoNotFitIsUndone(t *testing.T) {
	c := start(t)
	const write = "INSERT INTO t SELECT value FROM generate_series(1, 9) RETURNING zeroblob(5e5)"
	c.query("CREATE TABLE t (a)")
	c.fails(execute(write), "RESPONSE_TOO_LARGE", "")
	c.query("BEGIN")
	c.fails(execute(write), "RESPONSE_TOO_LARGE", "")
	c.fails(execute("COMMIT"), "SQLITE_UNKNOWN", "no transaction")
	c.want("SELECT count(*) FROM t", "0")
}

func TestLackOfMemoryEndsOnlyThatStream(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)", "BEGIN", "INSERT INTO t VALUES (1)")
	c.fails(execute(endless+"SELECT randomblob(9000) FROM n ORDER BY 1"), "SQLITE_NOMEM", "16 MB of memory")
	if c.baton != nil {
		t.Fatal("the stream is still open")
	}
	c.query("INSERT INTO t VALUES (2)")
	c.want("SELECT a FROM t", "2")

	union := func(terms int) string {
		return "INSERT INTO t SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", terms-1)
	}
	c.query(union(200))
	c.fails(execute(union(500)), "SQLITE_NOMEM", "nests too deeply")

	// However these end, the server and the database must survive them.
	for _, sql := range []string{
		"SELECT " + strings.Repeat("1 + ", 990) + "1", "SELECT " + strings.Repeat("(SELECT ", 900) + "1" + strings.Repeat(")", 900),
		"SELECT json('" + strings.Repeat("[", 990) + strings.Repeat("]", 990) + "')", "SELECT 'a' REGEXP '" + strings.Repeat("(", 40_000) + "'",
	} {
		t.Logf("%.20s: %v", sql, c.send(execute(sql), closeRequest)[0].Error)
	}
	c.want("PRAGMA integrity_check", "ok")
}

func TestClosingTheFileStopsItsStatements(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a)")
	go func() {
		testkit.Poll(func() bool { return c.access.File.Size() > 2*4096 })
		_ = c.access.File.Remove()
	}()
	c.fails(sequence("CREATE TABLE u (a);"+endless+"SELECT count(*) FROM n"), "SQLITE_INTERRUPT", "closed")
	refused(t, c.another().try(), http.StatusServiceUnavailable, "closed")
	testkit.Eventually(t, "the files to go", func() bool { return len(testkit.Value(os.ReadDir(c.dir))(t)) == 0 })
}

package hrana_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/hrana"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const sharedMemory = "64 MB of memory that all of bunnysim's SQL shares"

// startOnBudget also checks that all memory has been given back by the end of the test.
func startOnBudget(t *testing.T, changes ...func(*limits)) *client {
	memory := budget.New(64 << 20)
	t.Cleanup(func() {
		if used := memory.Used(); used != 0 {
			t.Errorf("%d bytes are still held", used)
		}
	})
	return start(t, append(changes, func(l *limits) { l.Budget, l.Bytes = memory, 4<<20 })...)
}

// leave takes the budget, but for some bytes.
func (c *client) leave(bytes int64) *budget.Share {
	others := c.budget.Share()
	others.Set(c.budget.Size() - c.budget.Used() - bytes)
	return others
}

func TestConnectionsShareOneBudget(t *testing.T) {
	c := startOnBudget(t)
	const sort = "SELECT randomblob(9000) FROM generate_series(1, 400) ORDER BY 1"
	c.query("CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')")
	var large []*client
	for {
		next := c.another()
		if r := next.send(execute(sort, `"want_rows": false`))[0]; r.Error.Code != "" {
			break
		}
		if large = append(large, next); len(large) > 12 {
			t.Fatalf("%d sorts hold only %d bytes", len(large), c.budget.Used())
		}
	}

	c.query("BEGIN", "INSERT INTO t VALUES ('undone')")
	c.fails(execute(sort, `"want_rows": false`), "SQLITE_NOMEM", sharedMemory)
	if c.baton != nil {
		t.Fatal("the stream is still open")
	}
	c.query("INSERT INTO t VALUES ('small')")
	large[0].want("SELECT a FROM t", "kept, small")

	for _, other := range large {
		other.send(closeRequest)
	}
	if r := c.send(execute(sort, `"want_rows": false`))[0]; r.Error.Code != "" {
		t.Errorf("once the others have closed: %v", r.Error)
	}
}

func TestWriteIsKeptExactlyIfItWasAnsweredWhereverMemoryEnds(t *testing.T) {
	c := startOnBudget(t)
	c.send(sequence("CREATE TABLE t (round, a UNIQUE); CREATE VIRTUAL TABLE search USING fts5(round)"), closeRequest)
	outcomes := map[string]int{}
	for round := range 48 {
		others := c.leave(int64(round) << 16)
		w := c.another().try(sequence(fmt.Sprintf(`BEGIN; INSERT INTO t SELECT %d, randomblob(900) FROM generate_series(1, 300);
			INSERT INTO search VALUES (%[1]d); COMMIT`, round)), closeRequest)
		others.Release()
		want := "300 1"
		if strings.Contains(w.Body.String(), sharedMemory) {
			want = "0 0"
		}
		outcomes[want]++
		c.want(fmt.Sprintf("SELECT count(*), (SELECT count(*) FROM search('%d')) FROM t WHERE round = %[1]d", round), want)
	}
	if len(outcomes) != 2 {
		t.Errorf("the outcomes are %v", outcomes)
	}
	c.want("PRAGMA integrity_check", "ok")
}

func TestAnswersAndStoredSQLAreInTheBudget(t *testing.T) {
	c := startOnBudget(t, func(l *limits) { l.file.Value = 4 << 20 })
	c.query("CREATE TABLE t (a)", "BEGIN", "INSERT INTO t VALUES (1)")
	store := func(id int) string {
		return fmt.Sprintf(`{"type": "store_sql", "sql_id": %d, "sql": "%s"}`, id, strings.Repeat(" ", 60_000))
	}
	// Each NUL takes six bytes in JSON.
	const escaped = "SELECT CAST(zeroblob(2e5) AS TEXT)"
	c.query(escaped)

	others := c.leave(100_000)
	c.fails(execute("SELECT value FROM generate_series(1, 5000)"), "SQLITE_NOMEM", sharedMemory)
	c.send(store(1))
	c.fails(store(2), "SQLITE_NOMEM", sharedMemory)
	others.Release()

	others = c.leave(2 << 20)
	c.fails(execute(escaped), "SQLITE_NOMEM", sharedMemory)
	c.query("COMMIT", "BEGIN")
	c.fails(execute("INSERT INTO t VALUES (2) RETURNING CAST(zeroblob(2e5) AS TEXT)"), "SQLITE_NOMEM", "The transaction was rolled back")
	w := c.post(c.server.Cursor, `{"baton": `+quote(c.baton)+`, "batch": {"steps": [{"stmt": {"sql": "`+escaped+`"}}]}}`)
	refused(t, w, http.StatusOK, sharedMemory)
	others.Release()

	c.followCursor(w)
	c.want("SELECT a FROM t", "1")
	c.send(closeRequest)
}

func TestLargeBodyWaitsForMemory(t *testing.T) {
	c := startOnBudget(t)
	c.query("CREATE TABLE t (a)")
	insert := execute("INSERT INTO t VALUES (1)" + strings.Repeat(" ", 100_000))
	others := c.leave(30 << 20)
	refused(t, c.hurried().try(insert), http.StatusTooManyRequests, "Nothing of the request has run")
	c.want("SELECT count(*) FROM t", "0")

	// A write to the pipe returns once the server has read it, and this body has no declared length.
	body, sender := io.Pipe()
	go func() {
		sent := `{"requests": [` + insert + `]}`
		_, _ = io.WriteString(sender, sent[:64<<10])
		others.Release()
		_, _ = io.WriteString(sender, sent[64<<10:])
		sender.Close()
	}()
	_, err := c.server.Pipeline(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", body), c.access)
	testkit.Must(t, err)
	c.want("SELECT count(*) FROM t", "1")
}

func TestClientThatStallsLosesItsMemory(t *testing.T) {
	c := startOnBudget(t)
	streams := hrana.NewServer(hrana.Limits{Time: briefly, Idle: briefly, Bytes: 32 << 20, Statements: 10, Streams: 4, Budget: c.budget})
	served := make(chan struct{}, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = streams.Pipeline(w, r, c.access)
		served <- struct{}{}
	}))
	defer server.Close()
	query := `{"requests": [` + execute("SELECT zeroblob(7e5) FROM generate_series(1, 10)") + "," + closeRequest + `]}`
	for _, sent := range []string{
		"Content-Length: 200000\r\n\r\n" + strings.Repeat(" ", 100_000),
		fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(query), query),
	} {
		conn := testkit.Value(net.Dial("tcp", server.Listener.Addr().String()))(t)
		testkit.Value(io.WriteString(conn, "POST / HTTP/1.1\r\nHost: localhost\r\n"+sent))(t)
		select {
		case <-served:
		case <-time.After(testkit.Timeout):
			t.Error("the request is still being served")
		}
		conn.Close()
	}
}

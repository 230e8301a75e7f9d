package hrana_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func sameJSON(t testing.TB, want, got string) {
	t.Helper()
	var a, b any
	testkit.Must(t, json.Unmarshal([]byte(want), &a))
	testkit.Must(t, json.Unmarshal([]byte(got), &b))
	if diff := cmp.Diff(a, b); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPipelineAnswersEachRequestAndGoesOnAfterAFailure(t *testing.T) {
	w := start(t).try(
		sequence("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT UNIQUE); INSERT INTO users VALUES (6, 'Ann')"),
		`{"type": "store_sql", "sql_id": 1, "sql": "INSERT INTO users (name) VALUES (:name)"}`,
		`{"type": "execute", "stmt": {"sql_id": 1, "named_args": [{"name": "name", "value": {"type": "text", "value": "Kit"}}]}}`,
		`{"type": "execute", "stmt": {"sql_id": 1, "args": [{"type": "text", "value": "Kit"}]}}`,
		`{"type": "describe", "sql": "SELECT name FROM users WHERE id IN (?, @b)"}`,
		execute("SELECT id, 1.0 AS f, x'0001ff20' AS b, NULL AS n FROM users WHERE id = 7; -- done"),
		execute("SELECT 1 AS one", `"want_rows": false`),
		`{"type": "close_sql", "sql_id": 1}`, `{"type": "get_autocommit"}`, closeRequest)
	sameJSON(t, `{"baton": null, "base_url": null, "results": [
		{"type": "ok", "response": {"type": "sequence"}},
		{"type": "ok", "response": {"type": "store_sql"}},
		{"type": "ok", "response": {"type": "execute", "result": {"cols": [], "rows": [], "affected_row_count": 1, "last_insert_rowid": "7"}}},
		{"type": "error", "error": {"code": "SQLITE_CONSTRAINT", "message": "SQLite error: UNIQUE constraint failed: users.name"}},
		{"type": "ok", "response": {"type": "describe", "result": {
			"params": [{"name": null}, {"name": "@b"}], "cols": [{"name": "name", "decltype": "TEXT"}], "is_explain": false, "is_readonly": true}}},
		{"type": "ok", "response": {"type": "execute", "result": {
			"cols": [{"name": "id", "decltype": "INTEGER"}, {"name": "f", "decltype": null}, {"name": "b", "decltype": null}, {"name": "n", "decltype": null}],
			"rows": [[{"type": "integer", "value": "7"}, {"type": "float", "value": 1}, {"type": "blob", "base64": "AAH/IA"}, {"type": "null"}]],
			"affected_row_count": 0, "last_insert_rowid": null}}},
		{"type": "ok", "response": {"type": "execute", "result": {
			"cols": [{"name": "one", "decltype": null}], "rows": [], "affected_row_count": 0, "last_insert_rowid": null}}},
		{"type": "ok", "response": {"type": "close_sql"}},
		{"type": "ok", "response": {"type": "get_autocommit", "is_autocommit": true}},
		{"type": "ok", "response": {"type": "close"}}]}`, w.Body.String())
}

func TestEveryValueComesBackAsItWasSent(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(rt *rapid.T) {
		text, blob := rapid.String().Draw(rt, "text"), rapid.SliceOf(rapid.Byte()).Draw(rt, "blob")
		values := fmt.Sprintf(`[{"type": "integer", "value": "%d"}, {"type": "float", "value": %v}, {"type": "text", "value": %s}, {"type": "blob", "base64": %q}]`,
			rapid.Int64().Draw(rt, "integer"), rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(rt, "float"),
			quote(&text), base64.RawStdEncoding.EncodeToString(blob))
		var found struct{ Rows []json.RawMessage }
		testkit.Must(t, json.Unmarshal(c.send(execute("SELECT ?, ?, ?, ?", `"args": `+values))[0].Response.Result, &found))
		sameJSON(t, values, string(found.Rows[0]))
	})
}

func TestOnlyWritesCountRowsAndOnlyInsertsHaveARowID(t *testing.T) {
	c := start(t)
	for _, step := range [][2]string{
		{"CREATE TABLE t (id INTEGER PRIMARY KEY, a)", "0 null"},
		{"INSERT INTO t VALUES (4, 1), (5, 1)", `2 "5"`},
		{"; /* select */ -- update\n insert or ignore into t values (5, 1)", `0 "5"`},
		{"UPDATE t SET a = 2", "2 null"},
		{"REPLACE INTO t VALUES (6, 1)", `1 "6"`},
		{`WITH RECURSIVE replace(a) AS (SELECT ') delete'), "update" AS NOT MATERIALIZED (SELECT (1)) INSERT INTO t SELECT 7, a FROM replace`, `1 "7"`},
		{"WITH x AS (SELECT 7) DELETE FROM t WHERE id IN x", "1 null"},
		{"WITH x AS (SELECT 7) SELECT replace('a', 'b', 'c')", "0 null"},
		{"EXPLAIN QUERY PLAN INSERT INTO t VALUES (?, :a)", "0 null"},
		{"CREATE VIRTUAL TABLE search USING fts5(body)", "0 null"},
		{"BEGIN", "0 null"},
		{"INSERT INTO search VALUES ('hare')", `1 "1"`},
		{"COMMIT", "0 null"},
		{"CREATE TABLE child (parent REFERENCES t)", "0 null"},
		{"DROP TABLE t", "0 null"},
	} {
		var got struct {
			Affected int             `json:"affected_row_count"`
			RowID    json.RawMessage `json:"last_insert_rowid"`
		}
		r := c.send(execute(step[0]))[0]
		if err := json.Unmarshal(r.Response.Result, &got); err != nil || fmt.Sprintf("%d %s", got.Affected, got.RowID) != step[1] {
			t.Errorf("%s: got %s %v, want %s", step[0], r.Response.Result, r.Error, step[1])
		}
	}
}

func TestStatementsThatCannotRunSayWhy(t *testing.T) {
	c := start(t)
	const one = `{"type": "integer", "value": "1"}`
	c.fails(execute("SELECT * FROM missing"), "SQLITE_UNKNOWN", "SQLite error: no such table: missing")
	c.fails(execute(`SELECT "text"`), "SQL_INPUT_ERROR", "no such column")
	for _, sql := range []string{"SELEC 1", "SELECT 'a", "SELECT ("} {
		c.fails(execute(sql), "SQL_PARSE_ERROR", "could not be parsed")
		c.fails(sequence("SELECT 1; "+sql), "SQL_PARSE_ERROR", "could not be parsed")
	}
	c.fails(sequence("SELECT json('{')"), "SQLITE_UNKNOWN", "malformed JSON")
	c.fails(execute(" -- nothing"), "SQL_NO_STATEMENT", "")
	c.fails(execute("SELECT 1; PRAGMA foreign_keys = off"), "SQL_MANY_STATEMENTS", "")
	c.want("PRAGMA foreign_keys", "1")
	c.fails(execute("SELECT 1\x00 WHERE 0"), "SQL_PARSE_ERROR", "NUL")
	c.fails(execute("SELECT :a"), "ARGS_INVALID", "parameter 1 :a")
	c.fails(execute("SELECT 1", `"args": [`+one+`]`), "ARGS_INVALID", "0 parameters")
	c.fails(execute("SELECT 1", `"named_args": [{"name": "b", "value": `+one+`}]`), "ARGS_INVALID", `"b"`)
	c.fails(`{"type": "execute", "stmt": {"sql_id": 9}}`, "SQL_NOT_FOUND", "9")
	c.fails(`{"type": "execute", "stmt": {}}`, "PROTOCOL_ERROR", "sql")
	if got := c.send(closeRequest, execute("SELECT 1"))[1].Error.Code; got != "STREAM_CLOSED" || c.baton != nil {
		t.Errorf("after close, a statement gives %q and the baton is %v", got, c.baton)
	}
}

func TestMalformedBodiesAreRefusedWhole(t *testing.T) {
	c := start(t)
	for request, reason := range map[string]string{
		`{"type": "exec"}`:    "type must be",
		`{"type": "execute"}`: "needs a stmt",
		`null`:                "type must be",
		execute("SELECT ?", `"args": [{"type": "integer", "value": 1}]`):                                      "must be a string",
		execute("SELECT ?", `"args": [{"type": "float", "value": "1.5"}]`):                                    "must be a number",
		execute("SELECT ?", `"args": [{"type": "blob", "value": "AA"}]`):                                      "base64",
		execute("SELECT ?", `"args": 5`):                                                                      "args cannot be a JSON number",
		`{"type": "batch", "batch": {"steps": [{"condition": {"type": "ok"}, "stmt": {"sql": "SELECT 1"}}]}}`: "needs a step",
	} {
		refused(t, c.try(execute("CREATE TABLE t (a)"), request), http.StatusBadRequest, reason)
	}
	refused(t, c.post(c.server.Pipeline, `{"statements": ["SELECT 1"]}`), http.StatusBadRequest, "requests")
	refused(t, c.post(c.server.Cursor, `{`), http.StatusBadRequest, "not valid")
	c.want("SELECT count(*) FROM sqlite_schema", "0")
}

// transaction is the batch that libSQL's JavaScript client sends.
const transaction = `{"steps": [
	{"stmt": {"sql": "BEGIN IMMEDIATE"}},
	{"condition": {"type": "and", "conds": [{"type": "ok", "step": 0}, {"type": "not", "cond": {"type": "is_autocommit"}}]},
		"stmt": {"sql": "INSERT INTO t VALUES (1) RETURNING a"}},
	{"condition": {"type": "ok", "step": 1}, "stmt": {"sql": "INSERT INTO t VALUES (1)"}},
	{"condition": {"type": "ok", "step": 2}, "stmt": {"sql": "COMMIT"}},
	{"condition": {"type": "or", "conds": [{"type": "error", "step": 2}, {"type": "ok", "step": 99}]}, "stmt": {"sql": "ROLLBACK"}}]}`

func TestBatchRunsTheStepsWhoseConditionsHold(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a UNIQUE)")
	const done = `{"cols": [], "rows": [], "affected_row_count": 0, "last_insert_rowid": null}`
	sameJSON(t, `{
		"step_results": [`+done+`, {"cols": [{"name": "a", "decltype": null}], "rows": [[{"type": "integer", "value": "1"}]],
			"affected_row_count": 1, "last_insert_rowid": "1"}, null, null, `+done+`],
		"step_errors": [null, null, {"code": "SQLITE_CONSTRAINT", "message": "SQLite error: UNIQUE constraint failed: t.a"}, null, null]}`,
		string(c.send(`{"type": "batch", "batch": ` + transaction + `}`)[0].Response.Result))
	c.want("SELECT count(*) FROM t", "0")
}

func TestCursorSendsAnEntryToALine(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE t (a UNIQUE)", "PRAGMA recursive_triggers = on")
	w := c.post(c.server.Cursor, `{"baton": `+quote(c.baton)+`, "batch": `+transaction+`}`)
	_, entries, _ := strings.Cut(strings.TrimSpace(w.Body.String()), "\n")
	sameJSON(t, `[
		{"type": "step_begin", "step": 0, "cols": []}, {"type": "step_end", "affected_row_count": 0, "last_insert_rowid": null},
		{"type": "step_begin", "step": 1, "cols": [{"name": "a", "decltype": null}]}, {"type": "row", "row": [{"type": "integer", "value": "1"}]},
		{"type": "step_end", "affected_row_count": 1, "last_insert_rowid": "1"},
		{"type": "step_error", "step": 2, "error": {"code": "SQLITE_CONSTRAINT", "message": "SQLite error: UNIQUE constraint failed: t.a"}},
		{"type": "step_begin", "step": 4, "cols": []}, {"type": "step_end", "affected_row_count": 0, "last_insert_rowid": null}]`,
		"["+strings.ReplaceAll(entries, "\n", ",")+"]")
	c.followCursor(w)
	c.want("PRAGMA recursive_triggers", "1")
}

func TestTransactionIsSeenOnlyOnceCommitted(t *testing.T) {
	writer := start(t)
	reader := writer.another()
	writer.query("CREATE TABLE t (a)", "BEGIN", "INSERT INTO t VALUES (1)")
	if writer.send(`{"type": "get_autocommit"}`)[0].Response.Autocommit {
		t.Error("the writer is said to be outside a transaction")
	}
	reader.want("SELECT count(*) FROM t", "0")
	writer.query("COMMIT", "BEGIN", "INSERT INTO t VALUES (2)")
	writer.send(closeRequest)
	reader.want("SELECT a FROM t", "1")
}

func TestBatonWorksOnceAndOnlyWithItsAccess(t *testing.T) {
	c := start(t)
	c.query("SELECT 1")
	replay, reader, elsewhere := *c, *c, *c
	reader.access.ReadOnly, elsewhere.access = true, start(t).access
	refused(t, reader.try(), http.StatusBadRequest, "STREAM_EXPIRED")
	refused(t, elsewhere.try(), http.StatusBadRequest, "STREAM_EXPIRED")
	c.query("SELECT 1")
	refused(t, replay.try(), http.StatusBadRequest, "STREAM_EXPIRED")
}

func TestWritersTakeTurns(t *testing.T) {
	c := start(t, func(l *limits) { l.Streams = 4 })
	c.send(sequence("CREATE TABLE t (n); INSERT INTO t VALUES (0)"), closeRequest)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 5 {
				c.another().try(execute("BEGIN IMMEDIATE"), execute("UPDATE t SET n = n + 1"), execute("COMMIT"), closeRequest)
			}
		})
	}
	writers.Wait()
	c.want("SELECT n FROM t", "40")
}

func TestExtensionsOfTheServiceAreThere(t *testing.T) {
	c := start(t)
	c.query("CREATE TABLE posts (body, id DEFAULT (uuid()))", "CREATE VIRTUAL TABLE search USING fts5(body)",
		"CREATE TRIGGER indexed AFTER INSERT ON posts BEGIN INSERT INTO search VALUES (new.body); END",
		"INSERT INTO posts (body) VALUES ('a quick hare'), ('a slow snail')",
		"CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)", "INSERT INTO boxes VALUES (1, 2, 5)", "ALTER TABLE posts ADD title", "REINDEX")
	c.want("SELECT body FROM search WHERE search MATCH 'hare'", "a quick hare")
	c.want("SELECT id FROM boxes WHERE low < 3", "1")
	c.want(`SELECT length(id), '{"a": 2}' ->> 'a', 'abc' REGEXP 'b.', sqrt(9) FROM posts, generate_series(1, 1) LIMIT 1`, "36 2 1 3")
	c.want("SELECT uuid_str(uuid_blob('{550E8400-E29B-41D4-A716-446655440000}'))", "550e8400-e29b-41d4-a716-446655440000")
	c.want("SELECT coalesce(uuid_str('x'), uuid_str(NULL), uuid_blob(x'00'), uuid_blob(5), 'none')", "none")
	c.want("SELECT name FROM pragma_table_info('posts')", "body, id, title")
	c.want("PRAGMA journal_mode", "wal")
}

func FuzzProtocol(f *testing.F) {
	for _, request := range []string{
		execute("SELECT ?, :a", `"args": [{"type": "blob", "base64": "AA=="}]`, `"named_args": [{"name": "a", "value": {"type": "float", "value": 1e3}}]`),
		`{"type": "batch", "batch": ` + transaction + `}`, sequence("CREATE TABLE t (a UNIQUE); ATTACH 'x' AS y"),
		`{"type": "store_sql", "sql_id": 1, "sql": "SELECT 1"}, {"type": "describe", "sql_id": 1}, {"type": "close_sql", "sql_id": 1}`,
	} {
		f.Add(`{"requests": [` + request + `]}`)
	}
	f.Add(`{"batch": ` + transaction + `}`)
	f.Fuzz(func(t *testing.T, body string) {
		c := start(t, func(l *limits) { l.Time = briefly })
		for _, serve := range []serveFunc{c.server.Pipeline, c.server.Cursor} {
			w := c.post(serve, body)
			for line := range strings.Lines(w.Body.String()) {
				if w.Code >= http.StatusInternalServerError || !json.Valid([]byte(line)) {
					t.Fatalf("got %d %s", w.Code, w.Body)
				}
			}
		}
		c.wantOnlyOwnFiles()
	})
}

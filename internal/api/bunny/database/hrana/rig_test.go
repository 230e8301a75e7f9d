package hrana_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/hrana"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const closeRequest = `{"type": "close"}`

type limits struct {
	hrana.Limits
	file sqlite.Limits
}

// client uses one stream of a database, and follows its batons.
type client struct {
	t      testing.TB
	server *hrana.Server
	access hrana.Access
	budget *budget.Budget
	dir    string
	baton  *string
}

func start(t testing.TB, changes ...func(*limits)) *client {
	return startIn(t, t.TempDir(), changes...)
}

func startIn(t testing.TB, dir string, changes ...func(*limits)) *client {
	l := limits{
		hrana.Limits{Time: testkit.Timeout, Idle: testkit.Timeout, Bytes: 1 << 20, Statements: 5000, Streams: 16, Budget: budget.New(1 << 30)},
		sqlite.Limits{Size: 64 << 20, Memory: 16 << 20, Value: 1 << 20},
	}
	for _, change := range changes {
		change(&l)
	}
	l.file.Budget = l.Budget
	// The name has what a URI must escape.
	file := sqlite.NewFile(filepath.Join(dir, "a b?c#%41.sqlite"), l.file)
	t.Cleanup(file.Close)
	return &client{t: t, server: hrana.NewServer(l.Limits), access: hrana.Access{File: file}, budget: l.Budget, dir: dir}
}

// another returns a client of a new stream.
func (c client) another() *client {
	c.baton = nil
	return &c
}

type serveFunc func(http.ResponseWriter, *http.Request, hrana.Access) (sqlite.Usage, error)

func (c *client) post(serve serveFunc, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	if _, err := serve(w, r, c.access); err != nil {
		refusal, ok := errors.AsType[*api.Error](err)
		if !ok {
			c.t.Fatalf("%s: %v is no refusal", body, err)
		}
		hrana.WriteError(w, r, refusal)
	}
	return w
}

func (c *client) try(requests ...string) *httptest.ResponseRecorder {
	return c.post(c.server.Pipeline, fmt.Sprintf(`{"baton": %s, "requests": [%s]}`, quote(c.baton), strings.Join(requests, ",")))
}

// followCursor takes the baton from the first line of a cursor's answer.
func (c *client) followCursor(w *httptest.ResponseRecorder) {
	var head struct{ Baton *string }
	testkit.Must(c.t, json.NewDecoder(strings.NewReader(w.Body.String())).Decode(&head))
	c.baton = head.Baton
}

type result struct {
	Response struct {
		Result     json.RawMessage
		Autocommit bool `json:"is_autocommit"`
	}
	Error sqlite.Error
}

func (c *client) send(requests ...string) []result {
	c.t.Helper()
	w := c.try(requests...)
	var answer struct {
		Baton   *string
		Results []result
	}
	if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil || w.Code != http.StatusOK || len(answer.Results) != len(requests) {
		c.t.Fatalf("%.200s: got %d %.500s (%v)", requests, w.Code, w.Body, err)
	}
	c.baton = answer.Baton
	return answer.Results
}

// query runs statements that must succeed, and returns the values of the last one's rows: "1 a, 2 b".
func (c *client) query(statements ...string) string {
	c.t.Helper()
	var rows []string
	for _, sql := range statements {
		r := c.send(execute(sql))[0]
		if r.Error.Code != "" {
			c.t.Fatalf("%.200s: %v", sql, r.Error)
		}
		var found struct{ Rows [][]struct{ Value any } }
		testkit.Must(c.t, json.Unmarshal(r.Response.Result, &found))
		rows = nil
		for _, row := range found.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, fmt.Sprint(cell.Value))
			}
			rows = append(rows, strings.Join(cells, " "))
		}
	}
	return strings.Join(rows, ", ")
}

func (c *client) want(sql, rows string) {
	c.t.Helper()
	if got := c.query(sql); got != rows {
		c.t.Errorf("%s: got %.200q, want %q", sql, got, rows)
	}
}

// fails wants a request to fail with a code, and with a text in its message.
func (c *client) fails(request, code, text string) {
	c.t.Helper()
	if got := c.send(request)[0].Error; got.Code != code || !strings.Contains(got.Message, text) {
		c.t.Errorf("%.200s: got %s %q, want %s with %q", request, got.Code, got.Message, code, text)
	}
}

func refused(t testing.TB, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("got %d %.300s, want %d with %q", w.Code, w.Body, status, text)
	}
}

func execute(sql string, members ...string) string {
	return fmt.Sprintf(`{"type": "execute", "stmt": {%s}}`, strings.Join(append(members, `"sql": `+quote(&sql)), ","))
}

func sequence(sql string) string { return fmt.Sprintf(`{"type": "sequence", "sql": %s}`, quote(&sql)) }

func quote(text *string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// briefly is for limits that a test runs into. What must succeed under it is a single small statement.
const briefly = 300 * time.Millisecond

package database

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

const (
	browseTime = 5 * time.Second
	// shownCharacters is how much of a text a cell shows.
	shownCharacters = 200
)

// SummaryList is the answer of GET /_sim/databases.
type SummaryList struct {
	Items []Summary `json:"items"`
}

// Summary is a database, without its rows.
type Summary struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	URL   string `json:"url"`
	Bytes int64  `json:"bytes"`
}

// TableList is a database's tables and views, by name.
type TableList struct {
	Items []Table `json:"items"`
}

// Table is a table or a view, and the statement that made it.
type Table struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
}

// TablePage is some rows of a table, as texts to show. A null is nil.
type TablePage struct {
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	More    bool        `json:"more"`
}

func (s *service) browseRoutes() []api.ControlRoute {
	id := api.Param{Name: "id", Type: "string", Description: "The database's ID."}
	return []api.ControlRoute{{
		Route: "GET /databases", ID: "listDatabases", Summary: "List the account's databases",
		Handler: s.summaries, Answer: reflect.TypeFor[SummaryList](),
	}, {
		Route: "GET /databases/{id}/tables", ID: "listTables", Summary: "List a database's tables and views",
		Handler: s.tables, Params: []api.Param{id}, Answer: reflect.TypeFor[TableList](),
	}, {
		Route: "GET /databases/{id}/rows", ID: "listRows", Summary: "Read rows of a table or a view, as text",
		Handler: s.rows, Answer: reflect.TypeFor[TablePage](),
		Params: []api.Param{
			id,
			{Name: "table", Type: "string", Description: "The name of the table or view."},
			{Name: "offset", Type: "integer", Description: "How many rows to skip."},
			{Name: "limit", Type: "integer", Description: "How many rows to read, at most 200. The default is 50."},
		},
	}}
}

func (s *service) summaries(c echo.Context) error {
	all, err := s.all(api.Account(c))
	if err != nil {
		return err
	}
	answer := SummaryList{Items: []Summary{}}
	for _, db := range all {
		v := s.view(c, db)
		answer.Items = append(answer.Items, Summary{v.ID, v.Name, v.URL, v.CurrentSizeBytes})
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *service) tables(c echo.Context) error {
	answer := TableList{Items: []Table{}}
	const query = `SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`
	err := s.read(c, query, &sqlite.Sink{Row: func(row []sqlite.Value) error {
		answer.Items = append(answer.Items, Table{string(row[0].Bytes), string(row[1].Bytes)})
		return nil
	}})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *service) rows(c echo.Context) error {
	var report api.Report
	table := c.QueryParam("table")
	report.Text("table", table, 1000)
	offset, limit := core.QueryNumber(c, &report, "offset", 0, 0, math.MaxInt32), core.QueryNumber(c, &report, "limit", 50, 1, 200)
	if err := report.Err(); err != nil {
		return err
	}
	answer := TablePage{Columns: []string{}, Rows: [][]*string{}}
	query := fmt.Sprintf(`SELECT * FROM "%s" LIMIT %d OFFSET %d`, strings.ReplaceAll(table, `"`, `""`), limit+1, offset)
	err := s.read(c, query, &sqlite.Sink{
		Columns: func(columns []sqlite.Column) error {
			for _, column := range columns {
				answer.Columns = append(answer.Columns, column.Name)
			}
			return nil
		},
		Row: func(row []sqlite.Value) error {
			if answer.More = len(answer.Rows) == limit; !answer.More {
				answer.Rows = append(answer.Rows, cells(row))
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func cells(row []sqlite.Value) []*string {
	texts := make([]*string, len(row))
	for i, v := range row {
		switch v.Type {
		case sqlite.Integer:
			texts[i] = new(strconv.FormatInt(v.Int, 10))
		case sqlite.Float:
			texts[i] = new(fmt.Sprint(v.Float))
		case sqlite.Blob:
			texts[i] = new(fmt.Sprintf("(blob of %d bytes)", len(v.Bytes)))
		case sqlite.Text:
			shown := fmt.Sprintf("%.*s", shownCharacters, v.Bytes)
			if len(shown) < len(v.Bytes) {
				shown += "…"
			}
			texts[i] = &shown
		}
	}
	return texts
}

// read runs a query on a read-only connection of its own, which counts toward no usage.
func (s *service) read(c echo.Context, query string, sink *sqlite.Sink) error {
	file, err := s.files.get(api.Account(c), c.Param("id"))
	if err != nil {
		return err
	}
	conn, err := file.Connect(true)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeoutCause(c.Request().Context(), browseTime, errors.New("reading took longer than "+browseTime.String()))
	defer cancel()
	if err := conn.Run(ctx, sqlite.Statement{SQL: query}, sink); err != nil {
		return api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return nil
}

package hrana

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// Each item of a list checks itself while it is decoded, so that a body of ten
// million empty objects is refused at the first and takes no memory.

const maxConditionBytes = 64 << 10

type pipelineRequest struct {
	Baton    string    `json:"baton"`
	Requests []request `json:"requests"`
}

type cursorRequest struct {
	Baton string `json:"baton"`
	Batch *batch `json:"batch"`
}

type request struct {
	Type  string     `json:"type"`
	Stmt  *statement `json:"stmt"`
	Batch *batch     `json:"batch"`
	sqlText
}

func (r *request) UnmarshalJSON(data []byte) error {
	type plain request
	if err := json.Unmarshal(data, (*plain)(r)); err != nil {
		return err
	}
	switch r.Type {
	case "execute":
		return need(r.Stmt != nil, "an execute request needs a stmt")
	case "batch":
		return need(r.Batch != nil, "a batch request needs a batch")
	case "store_sql":
		return need(r.SQL != nil && r.SQLID != nil, "a store_sql request needs sql and sql_id")
	case "close_sql":
		return need(r.SQLID != nil, "a close_sql request needs an sql_id")
	case "sequence", "describe", "close", "get_autocommit":
		return nil
	}
	return fmt.Errorf("a request's type must be execute, batch, sequence, describe, store_sql, close_sql, get_autocommit or close, not %.50q", r.Type)
}

// sqlText is SQL, or the ID that it was stored under.
type sqlText struct {
	SQL   *string `json:"sql"`
	SQLID *int32  `json:"sql_id"`
}

type statement struct {
	sqlText
	Args      []value    `json:"args"`
	NamedArgs []namedArg `json:"named_args"`
	WantRows  *bool      `json:"want_rows"`
}

type namedArg struct {
	Name  string `json:"name"`
	Value *value `json:"value"`
}

func (a *namedArg) UnmarshalJSON(data []byte) error {
	type plain namedArg
	if err := json.Unmarshal(data, (*plain)(a)); err != nil {
		return err
	}
	return need(a.Name != "" && a.Value != nil, "a named argument needs a name and a value")
}

type batch struct {
	Steps []step `json:"steps"`
}

type step struct {
	condition *condition
	stmt      *statement
}

func (s *step) UnmarshalJSON(data []byte) error {
	var sent struct {
		Condition json.RawMessage `json:"condition"`
		Stmt      *statement      `json:"stmt"`
	}
	switch err := json.Unmarshal(data, &sent); {
	case err != nil:
		return err
	case sent.Stmt == nil:
		return errors.New("a step needs a stmt")
	case len(sent.Condition) > maxConditionBytes:
		return fmt.Errorf("a condition must have at most %d bytes", maxConditionBytes)
	}
	if s.stmt = sent.Stmt; sent.Condition == nil {
		return nil
	}
	if err := json.Unmarshal(sent.Condition, &s.condition); err != nil || s.condition == nil {
		return err
	}
	return s.condition.check()
}

func need(ok bool, complaint string) error {
	if ok {
		return nil
	}
	return errors.New(complaint)
}

// streamHead starts every answer. Baton is nil once the stream is closed.
type streamHead struct {
	Baton   *string `json:"baton"`
	BaseURL *string `json:"base_url"`
}

type pipelineAnswer struct {
	streamHead
	Results []result `json:"results"`
}

type result struct {
	Type     string        `json:"type"`
	Response *response     `json:"response,omitzero"`
	Error    *sqlite.Error `json:"error,omitzero"`
}

type response struct {
	Type string `json:"type"`
	// Result is a statementResult, a batchResult or a description.
	Result     any   `json:"result,omitzero"`
	Autocommit *bool `json:"is_autocommit,omitzero"`
}

type statementResult struct {
	Cols json.RawMessage `json:"cols"`
	Rows json.RawMessage `json:"rows"`
	changes
}

type changes struct {
	Affected int64  `json:"affected_row_count"`
	RowID    *int64 `json:"last_insert_rowid,string"`
}

func changesOf(sink *sqlite.Sink) changes { return changes{sink.Changed, sink.RowID} }

// batchResult has nil in both lists for a step that was skipped.
type batchResult struct {
	Results []*statementResult `json:"step_results"`
	Errors  []*sqlite.Error    `json:"step_errors"`
}

type description struct {
	Params   []param  `json:"params"`
	Cols     []column `json:"cols"`
	Explain  bool     `json:"is_explain"`
	ReadOnly bool     `json:"is_readonly"`
}

type param struct {
	Name *string `json:"name"`
}

type column struct {
	Name string  `json:"name"`
	Type *string `json:"decltype"`
}

func columnsOf(columns []sqlite.Column) []column {
	all := make([]column, len(columns))
	for i, c := range columns {
		all[i] = column{c.Name, orNull(c.Type)}
	}
	return all
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

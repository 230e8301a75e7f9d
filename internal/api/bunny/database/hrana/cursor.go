package hrana

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// The entries of a cursor, but for its rows.
type (
	stepBegin struct {
		Type string   `json:"type"`
		Step int      `json:"step"`
		Cols []column `json:"cols"`
	}
	stepEnd struct {
		Type string `json:"type"`
		changes
	}
	stepError struct {
		Type  string        `json:"type"`
		Step  int           `json:"step"`
		Error *sqlite.Error `json:"error"`
	}
)

// Cursor serves POST /v3/cursor: a batch whose rows are sent as they are found, a JSON value to a line.
func (s *Server) Cursor(w http.ResponseWriter, r *http.Request, access Access) (sqlite.Usage, error) {
	var sent cursorRequest
	bodyMemory, answerMemory := s.limits.Budget.Share(), s.limits.Budget.Share()
	defer bodyMemory.Release()
	defer answerMemory.Release()
	if err := s.decode(w, r, bodyMemory, &sent); err != nil {
		return sqlite.Usage{}, err
	}
	ctx, cancel := s.begin(r)
	defer cancel()
	if sent.Batch == nil {
		return sqlite.Usage{}, errProtocol(`The body must have a "batch".`)
	}
	if err := s.checkCount(len(sent.Batch.Steps)); err != nil {
		return sqlite.Usage{}, err
	}
	st, err := s.take(ctx, access, sent.Baton)
	if err != nil {
		return sqlite.Usage{}, err
	}

	s.limitWrites(w)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	// Writes fail only when the caller has left, which also ends ctx.
	lines := json.NewEncoder(w)
	_ = lines.Encode(s.issueBaton(st))
	var line []byte
	st.runBatch(sent.Batch, func(i int, sent *statement) bool {
		sink := &sqlite.Sink{
			Columns: func(columns []sqlite.Column) error {
				return lines.Encode(stepBegin{"step_begin", i, columnsOf(columns)})
			},
			Row: func(row []sqlite.Value) error {
				if !answerMemory.Grow(answerCopies * int64(rowSize(row))) {
					return sqlite.ErrBudget(s.limits.Budget)
				}
				line = append(appendRow(append(line[:0], `{"type":"row","row":`...), row), "}\n"...)
				_, err := w.Write(line)
				return err
			},
		}
		err := st.run(ctx, sent, sink)
		if err != nil {
			_ = lines.Encode(stepError{"step_error", i, failure(err)})
		} else {
			_ = lines.Encode(stepEnd{"step_end", changesOf(sink)})
		}
		return err == nil
	})
	// After the deadline not even a ROLLBACK has run. A client that only stopped reading rows goes on with its baton.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		st.conn.Close()
	}
	return s.put(st), nil
}

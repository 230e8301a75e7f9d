package hrana

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// answerCopies is how many times their size rows take while they are encoded and sent.
const answerCopies = 4

// Pipeline serves POST /v2/pipeline and /v3/pipeline. A request that fails does not stop those after it.
func (s *Server) Pipeline(w http.ResponseWriter, r *http.Request, access Access) (sqlite.Usage, error) {
	var sent pipelineRequest
	bodyMemory, answerMemory := s.limits.Budget.Share(), s.limits.Budget.Share()
	defer bodyMemory.Release()
	defer answerMemory.Release()
	if err := s.decode(w, r, bodyMemory, &sent); err != nil {
		return sqlite.Usage{}, err
	}
	ctx, cancel := s.begin(r)
	defer cancel()
	if sent.Requests == nil {
		return sqlite.Usage{}, errProtocol(`The body must have a list of "requests".`)
	}
	if err := s.checkCount(sent.statements()); err != nil {
		return sqlite.Usage{}, err
	}
	st, err := s.take(ctx, access, sent.Baton)
	if err != nil {
		return sqlite.Usage{}, err
	}

	p := pipeline{stream: st, limits: s.limits, memory: answerMemory}
	answer := pipelineAnswer{Results: make([]result, len(sent.Requests))}
	for i, req := range sent.Requests {
		if response, err := p.serve(ctx, req); err != nil {
			answer.Results[i] = result{Type: "error", Error: failure(err)}
		} else {
			answer.Results[i] = result{Type: "ok", Response: &response}
		}
	}
	// No baton can reach a client that has left, and after the deadline not even a ROLLBACK has run.
	if ctx.Err() != nil {
		st.conn.Close()
	}
	answer.streamHead = s.issueBaton(st)
	usage := s.put(st)
	s.limitWrites(w)
	_ = writeJSON(w, http.StatusOK, answer) // this fails only when the caller has left
	return usage, nil
}

func (p pipelineRequest) statements() int {
	n := len(p.Requests)
	for _, req := range p.Requests {
		if req.Batch != nil {
			n += len(req.Batch.Steps)
		}
	}
	return n
}

// pipeline is one HTTP request, whose answer is held in memory.
type pipeline struct {
	*stream
	// used counts the bytes of the answer's columns and rows.
	used   int
	limits Limits
	memory *budget.Share
}

func (p *pipeline) serve(ctx context.Context, req request) (answer response, err error) {
	answer.Type = req.Type
	switch req.Type {
	case "execute":
		answer.Result, err = p.execute(ctx, req.Stmt)
	case "batch":
		answer.Result = p.batch(ctx, req.Batch)
	case "sequence":
		err = p.sequence(ctx, req.sqlText)
	case "describe":
		answer.Result, err = p.describe(ctx, req.sqlText)
	case "store_sql":
		err = p.store(*req.SQLID, *req.SQL, p.limits)
	case "close_sql":
		p.forget(*req.SQLID)
	case "get_autocommit":
		answer.Autocommit = new(p.conn.Autocommit())
	case "close":
		p.conn.Close()
	}
	return answer, err
}

func (p *pipeline) execute(ctx context.Context, sent *statement) (*statementResult, error) {
	answer := &statementResult{Rows: []byte{'['}}
	sink := &sqlite.Sink{
		Columns: func(columns []sqlite.Column) (err error) {
			// A statement without columns has already been committed, and must not fail now.
			if answer.Cols, err = json.Marshal(columnsOf(columns)); err != nil || len(columns) == 0 {
				return err
			}
			return p.checkRoom(len(answer.Cols))
		},
		Row: func(row []sqlite.Value) error {
			if err := p.checkRoom(len(answer.Cols) + len(answer.Rows) + rowSize(row)); err != nil {
				return err
			}
			if len(answer.Rows) > 1 {
				answer.Rows = append(answer.Rows, ',')
			}
			answer.Rows = appendRow(answer.Rows, row)
			return nil
		},
	}
	if err := p.run(ctx, sent, sink); err != nil {
		p.memory.Set(answerCopies * int64(p.used))
		return nil, err
	}
	p.used += len(answer.Cols) + len(answer.Rows)
	answer.Rows, answer.changes = append(answer.Rows, ']'), changesOf(sink)
	return answer, nil
}

func (p *pipeline) checkRoom(bytes int) error {
	if p.used+bytes > p.limits.Bytes {
		return &sqlite.Error{Code: "RESPONSE_TOO_LARGE", Message: fmt.Sprintf(
			"The answer is larger than %d bytes. Ask for fewer rows, or use /v3/cursor.", p.limits.Bytes)}
	}
	if !p.memory.Grow(answerCopies * int64(p.used+bytes)) {
		return sqlite.ErrBudget(p.limits.Budget)
	}
	return nil
}

func (p *pipeline) batch(ctx context.Context, b *batch) batchResult {
	answer := batchResult{make([]*statementResult, len(b.Steps)), make([]*sqlite.Error, len(b.Steps))}
	p.runBatch(b, func(i int, sent *statement) bool {
		var err error
		if answer.Results[i], err = p.execute(ctx, sent); err != nil {
			answer.Errors[i] = failure(err)
		}
		return err == nil
	})
	return answer
}

func (p *pipeline) sequence(ctx context.Context, text sqlText) error {
	sql, err := p.text(text)
	if err != nil {
		return err
	}
	return p.conn.Script(ctx, sql)
}

func (p *pipeline) describe(ctx context.Context, text sqlText) (json.RawMessage, error) {
	sql, err := p.text(text)
	if err != nil {
		return nil, err
	}
	found, err := p.conn.Describe(ctx, sql)
	if err != nil {
		return nil, err
	}
	answer := description{make([]param, len(found.Params)), columnsOf(found.Columns), found.Explain, found.ReadOnly}
	for i, name := range found.Params {
		answer.Params[i].Name = orNull(name)
	}
	encoded, _ := json.Marshal(answer) // it holds only texts and truths
	if err := p.checkRoom(len(encoded)); err != nil {
		return nil, err
	}
	p.used += len(encoded)
	return encoded, nil
}

package hrana

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

const (
	// smallBody never waits for memory, so a COMMIT gets past the large requests that wait for its lock.
	smallBody = 64 << 10
	// bodyCopies is how many times its size a body takes while it is decoded and bound.
	bodyCopies = 5
)

// decode reads a request's body. The memory for it is added to share.
func (s *Server) decode(w http.ResponseWriter, r *http.Request, share *budget.Share, body any) error {
	data, err := s.read(w, r, share)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", "The body is larger than %d bytes.", s.limits.Bytes)
	}
	if errors.Is(err, errNoRoom) {
		return refuse(http.StatusTooManyRequests, "SQLITE_NOMEM", "%v Nothing of the request has run.", sqlite.ErrBudget(s.limits.Budget))
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), body)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %.50s", strings.TrimSpace("it or its member "+wrong.Field), wrong.Value)
	}
	if err != nil {
		return errProtocol("The body is not valid: %v.", err)
	}
	return nil
}

var errNoRoom = errors.New("the budget has no room for the body")

func (s *Server) read(w http.ResponseWriter, r *http.Request, share *budget.Share) ([]byte, error) {
	body := http.MaxBytesReader(w, r.Body, int64(s.limits.Bytes))
	start, err := io.ReadAll(io.LimitReader(body, smallBody))
	if err != nil || len(start) < smallBody {
		return start, err
	}
	size := int64(s.limits.Bytes)
	if r.ContentLength > 0 {
		size = min(size, r.ContentLength)
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.limits.Time)
	defer cancel()
	hasRoom := share.Wait(ctx, bodyCopies*size)

	// A client that stops sending must not keep the memory.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(s.limits.Time))
	if !hasRoom {
		_, _ = io.Copy(io.Discard, body) // a client that is still sending would not see the answer
		return nil, errNoRoom
	}
	data, err := io.ReadAll(io.MultiReader(bytes.NewReader(start), body))
	if err != nil {
		return nil, err
	}
	_ = connection.SetReadDeadline(time.Time{})
	share.Set(bodyCopies * int64(len(data)))
	return data, nil
}

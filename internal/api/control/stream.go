package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// A stream's items are events without a name. These are the others.
const (
	// EventGap says that items are missing here: they are no longer kept.
	EventGap = "gap"
	// EventEnd says that nothing will follow, since the app is deleted.
	EventEnd = "end"
)

// stream writes server-sent events. It reports no error: a write fails only
// when the reader has left, and that ends the request's context.
type stream struct {
	w       *echo.Response
	release func()
}

func openStream(ctx context.Context, c echo.Context) *stream {
	w := c.Response()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusOK)
	return &stream{w, api.FailWritesAfter(ctx, c)}
}

func (s *stream) close() { s.release() }

func (s *stream) flush() { s.w.Flush() }

func (s *stream) signal(event string) { fmt.Fprintf(s.w, "event: %s\ndata: {}\n\n", event) }

// send writes an item. Its seq, unless zero, is where a reader can resume.
func send[T any](s *stream, seq uint64, item T) {
	if seq != 0 {
		fmt.Fprintf(s.w, "id: %d\n", seq)
	}
	fmt.Fprint(s.w, "data: ")
	_ = json.NewEncoder(s.w).Encode(item)
	fmt.Fprint(s.w, "\n")
}

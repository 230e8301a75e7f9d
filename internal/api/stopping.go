package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// UntilStopping returns the context of a request that may last, such as a stream. It also ends when the server begins to shut down.
func (s *Server) UntilStopping(c echo.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.Request().Context())
	go func() {
		select {
		case <-s.config.Stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// FailWritesAfter makes writes of the answer fail once ctx has ended, so that a reader that has stalled holds up no shutdown.
// The handler must call release before it returns: over HTTP/2, setting a deadline after that panics.
func FailWritesAfter(ctx context.Context, c echo.Context) (release func()) {
	connection, done := http.NewResponseController(c.Response().Writer), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(done)
		_ = connection.SetWriteDeadline(time.Now())
	})
	return func() {
		if !stop() {
			<-done
		}
	}
}

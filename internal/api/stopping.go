package api

import (
	"context"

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

package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Service is an API with credentials of its own, such as a storage zone's
// password. Browsers and pods may call it, so it is under none of the guards:
// its handler checks each request, and must be unable to change a configuration.
//
// It is under its account's faults, and in its journal without bodies.
type Service struct {
	// Claims reports whether a request to one of the server's ports is for the service.
	// It is asked of every request, ahead of the edge, so it must be quick. It may be nil.
	Claims func(*http.Request) bool
	// PodNames returns the host names by which a workload's pods know the service,
	// and PodTLS adds https to them, as in a podnet.Service. It may be nil.
	PodNames func(caller workload.Key) []string
	PodTLS   bool
	// Account names the account whose resource a request is for, or "" if there is none.
	Account func(*http.Request) string
	// Serve gets the request as it was sent, and may stream and upgrade. An error is
	// logged and, unless the answer has begun, given to WriteError: as it is if it
	// is an *Error, and else as a 500.
	Serve      func(http.ResponseWriter, *http.Request) error
	WriteError func(http.ResponseWriter, *http.Request, *Error)
}

// MountService adds a service to the server's ports, and to the pods' network.
func (s *Server) MountService(service Service) {
	router := s.Mount(Dialect{Key: AccessKey, WriteError: func(c echo.Context, e *Error) error {
		service.WriteError(c.Response(), c.Request(), e)
		return nil
	}}).Streaming()
	serve := func(c echo.Context) error { return service.Serve(c.Response().Writer, c.Request()) }
	s.services = append(s.services, MountedService{service, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.exchange(s.echo.NewContext(r, w), service.Account(r), serve)
	})})
}

// MountedService is a service, and its handler under faults and the journal.
type MountedService struct {
	Service
	http.Handler
}

// Services lists the mounted services.
func (s *Server) Services() []MountedService { return slices.Clone(s.services) }

// ServiceFor returns the handler of the service that claims a request, or nil.
func (s *Server) ServiceFor(r *http.Request) http.Handler {
	for _, service := range s.services {
		if service.Claims != nil && service.Claims(r) {
			return service.Handler
		}
	}
	return nil
}

type interceptedKey struct{}

// WithIntercepted marks a request that named a production host, and was led here by `bunnysim run`.
func WithIntercepted(ctx context.Context) context.Context {
	return context.WithValue(ctx, interceptedKey{}, true)
}

// Intercepted reports whether a request came through `bunnysim run`. Its answer
// should hold production names; any other should hold addresses of this machine.
func Intercepted(ctx context.Context) bool { return ctx.Value(interceptedKey{}) != nil }

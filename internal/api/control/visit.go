package control

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxVisits     = 1000
	maxVisitBytes = 4 << 10
	visitTimeout  = 30 * time.Second

	// The edge's headers.
	podHeader    = "X-Bunnysim-Pod"
	regionHeader = "X-Bunnysim-Region"
)

// Visit asks for requests to an app's first HTTP route, one after another.
type Visit struct {
	// Region is where the visitor is.
	Region string `json:"region,omitzero"`
	// Method, Path and Count default to GET, / and 1.
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"`
	Count  int    `json:"count,omitzero"`
}

// Visited is the answer to one request of a Visit.
type Visited struct {
	Status int `json:"status"`
	// Pod and Region say who answered. They are empty if no pod did.
	Pod      string        `json:"pod,omitzero"`
	Region   string        `json:"region,omitzero"`
	Duration time.Duration `json:"duration"`
	// Body is the first 4 KiB.
	Body string `json:"body"`
}

func (r routes) visit(c echo.Context) error {
	visit, err := decode[Visit](c)
	if err != nil {
		return err
	}
	in := inputOf(c)
	visit.Method, visit.Path, visit.Count = strings.ToUpper(cmp.Or(visit.Method, http.MethodGet)), cmp.Or(visit.Path, "/"), cmp.Or(visit.Count, 1)
	_, err = url.Parse("http://app" + visit.Path)
	in.problems.Check(err == nil && visit.Path[0] == '/', "path", "must be the path of a URL, starting with /")
	in.problems.Check(strings.Trim(visit.Method, workload.Alphanumeric) == "", "method", "must be an HTTP method such as GET")
	in.problems.Check(visit.Count > 0 && visit.Count <= maxVisits, "count", "must be from 1 to %d", maxVisits)
	if visit.Region != "" {
		visit.Region = r.region(in, visit.Region)
	}
	app, err := r.readApp(c, c.Param("app"), false)
	if err := cmp.Or(in.err(), err); err != nil {
		return err
	}
	i := slices.IndexFunc(app.Routes, func(route workload.Route) bool { return len(route.Hosts) > 0 })
	if i < 0 {
		return api.Errorf(http.StatusConflict, "%s has no HTTP endpoint to visit.", app.Name)
	}

	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	answers := make([]Visited, visit.Count)
	for n := range answers {
		if answers[n], err = r.visitOnce(ctx, urlOf(app.Routes[i].Hosts[0], c.Request()), app.Routes[i].RequireTLS, visit); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return errStopping()
		}
	}
	return c.JSON(http.StatusOK, listOf(answers))
}

func (r routes) visitOnce(ctx context.Context, base string, secure bool, visit Visit) (visited Visited, err error) {
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, visit.Method, base+visit.Path, http.NoBody)
	if err != nil {
		return visited, err
	}
	if secure {
		request.TLS = &tls.ConnectionState{} // as a visitor who has followed the redirect
	}
	request.Header.Set("User-Agent", "bunnysim-visitor")
	if visit.Region != "" {
		request.Header.Set(regionHeader, visit.Region)
	}
	page, began := &page{header: http.Header{}, status: http.StatusOK}, time.Now()
	defer func() {
		// The edge panics to abort an answer that breaks off. What came is the answer.
		cause := recover()
		if abort, _ := cause.(error); cause != nil && !errors.Is(abort, http.ErrAbortHandler) {
			panic(cause)
		}
		visited = Visited{page.status, page.header.Get(podHeader), page.header.Get(regionHeader), time.Since(began), string(page.body)}
	}()
	r.Edge.ServeHTTP(page, request)
	return visited, nil
}

// page keeps the start of an answer.
type page struct {
	header http.Header
	status int
	body   []byte
}

func (p *page) Header() http.Header    { return p.header }
func (p *page) WriteHeader(status int) { p.status = status }

func (p *page) Write(data []byte) (int, error) {
	p.body = append(p.body, data[:min(len(data), maxVisitBytes-len(p.body))]...)
	return len(data), nil
}

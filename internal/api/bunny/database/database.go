// Package database emulates Bunny Database: its management API, its tokens, and
// the service that answers SQL from a SQLite file for each database.
package database

import (
	"context"
	"crypto/rand"
	"net/http"
	"path/filepath"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/hrana"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Domain holds the production names of all databases.
const Domain = "lite.bunnydb.net"

// The number and size of databases are bunny.net's limits. The others are bunnysim's.
const (
	maxDatabases = 50
	maxSize      = 1e9
	maxMemory    = 128 << 20
	maxAllMemory = 1 << 30
	maxValue     = 16 << 20
	maxBody      = 32 << 20
	maxTime      = 30 * time.Second
	maxIdle      = 10 * time.Second
	maxSteps     = 50_000
	maxStreams   = 128
)

type service struct {
	store   *state.Store
	addr    string
	files   *files
	streams *hrana.Server
}

// Mount adds the management API, the SQL service and the dashboard's routes. It opens no database.
func Mount(server *api.Server, core api.Router, p api.Platform) (api.Hooks, error) {
	dir, err := filepath.Abs(filepath.Join(p.DataDir, "databases", p.Store.Instance()))
	if err != nil {
		return api.Hooks{}, err
	}
	memory := budget.New(maxAllMemory)
	s := &service{
		store:   p.Store,
		addr:    p.Addr,
		files:   newFiles(p.Store, dir, sqlite.Limits{Size: maxSize, Memory: maxMemory, Value: maxValue, Budget: memory}),
		streams: hrana.NewServer(hrana.Limits{Time: maxTime, Idle: maxIdle, Bytes: maxBody, Statements: maxSteps, Streams: maxStreams, Budget: memory}),
	}
	login := login{secret: []byte(rand.Text()), accountFor: server.AccountFor}
	core.POST("/apikey/exchange", login.exchange)
	dialect := api.Dialect{Key: login.key, Account: login.account, WriteError: writeError}
	// The document and newer CLIs use the first prefix, the Terraform provider the second, and older CLIs none.
	s.mountManagement(server.Mount(dialect, "/database", "/edgedb", ""))
	server.Mount(dialect, "/database", "/edgedb").Fallback("", notEmulated)
	server.MountService(s.sqlService(server.KnownHost))
	server.Control.Add(s.browseRoutes()...)

	if err := s.files.sweepAll(); err != nil {
		p.Log.Warn("the files of deleted databases could not be removed", "error", err)
	}
	return api.Hooks{Reconcile: s.reconcile, Reset: s.files.sweep, Close: s.files.close}, nil
}

func (s *service) mountManagement(r api.Router) {
	r.GET("/v2/databases", s.list)
	r.POST("/v2/databases", s.create)
	r.GET("/v2/databases/:id", s.get)
	r.PATCH("/v2/databases/:id", s.update)
	r.DELETE("/v2/databases/:id", s.delete)
	r.PUT("/v2/databases/:id/auth/generate", s.generateToken)
	r.POST("/v2/databases/:id/auth/revoke", s.revokeTokens)
	r.GET("/v2/databases/:id/usage", s.usage)
	r.GET("/v2/databases/:id/statistics", s.statistics)
	r.GET("/v2/databases/active_usage", s.activeUsage)
	r.GET("/v1/config", listRegions)
	r.GET("/v1/config/optimal", optimal)
	r.GET("/v1/config/optimal_single", optimalSingle)
	r.GET("/v1/config/limits", s.limits)
	r.POST("/v1/live/live_db", s.live)
}

// reconcile removes the files of the databases that a snapshot has replaced.
func (s *service) reconcile(_ context.Context, changes api.Changes) (time.Duration, error) {
	var changed bool
	err := s.store.View(changes.Account, func(tx *state.Tx) error {
		changed = changes.All || len(api.Changed(tx, changes, databases)) > 0
		return nil
	})
	if err != nil || !changed {
		return 0, err
	}
	return 0, s.files.sweep(changes.Account)
}

func notEmulated(c echo.Context) error {
	return api.Errorf(http.StatusNotImplemented, "bunnysim does not emulate %s %s.", c.Request().Method, c.Request().URL.Path)
}

func writeError(c echo.Context, e *api.Error) error {
	return c.JSON(e.Status, struct {
		Error   string        `json:"error"`
		Details []api.Problem `json:"details"`
	}{e.Error(), e.Problems})
}

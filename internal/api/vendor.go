package api

import (
	"context"
	"log/slog"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Vendor is all that the rest of bunnysim knows of one cloud. Package vendors
// lists them, and the server and the commands range over that list. Only Name
// and Mount are required.
type Vendor struct {
	// Name is what users call the vendor in a flag: "bunny".
	Name string
	// Mount adds the vendor's routes and services, before the server serves or any pod runs.
	Mount func(*Server, Platform) (Hooks, error)
	// Locate gives the place of a region, in degrees. A region that no vendor locates cannot be failed.
	Locate func(region string) (lat, lon float64, ok bool)
	// Domains are the production names that `bunnysim run` keeps from the real service.
	Domains Domains
	// Variables returns what leads the vendor's clients to a server, for `env` and `run`.
	Variables func(Destination) []Variable
	// SecretWords mark the members that the journal masks, besides the usual ones such as "password". They are lower-case.
	SecretWords []string
	// Snapshot says how the vendor's tables are loaded from a snapshot.
	Snapshot snapshot.Schema
	// Migrations run in this order, on older state files and snapshots. New ones go last.
	Migrations []state.Migration
}

// Domains are host names. Each of Served, Refused and Local also stands for the names below it.
type Domains struct {
	// API hosts lead to the server's API.
	API []string
	// Served names lead to the edge, or to a Service.
	Served []string
	// Refused names are the vendor's too. Unless one is among the others, it is not emulated.
	Refused []string
	// Local names are below localhost, and have no port where the API gives them. Their ports 80 and 443 lead to the edge.
	Local []string
}

// Platform is what a vendor builds on. A vendor's packages declare small
// interfaces of their own for the parts that they use.
type Platform struct {
	Store     *state.Store
	Engine    *engine.Engine
	Edge      *edge.Edge
	Runtime   runtime.Runtime
	Telemetry *telemetry.Hub
	Clock     *clock.Clock
	Log       *slog.Logger

	// DataDir is the folder of the state file. A vendor keeps its files in folders below it.
	DataDir string
	// Addr and TLSAddr are the hosts and ports at which a client on this machine reaches the server.
	Addr, TLSAddr string
	// Simulated says that no container really runs.
	Simulated bool
	// These are the flags of the same names.
	AccessKey    string
	Plan         string
	Pull         workload.PullPolicy
	Lenient      workload.Lenient
	AllowOrigins []string

	// Go runs work in a goroutine. When the server stops, it ends the context and waits.
	Go func(work func(context.Context))
}

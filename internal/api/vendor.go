package api

import (
	"context"
	"log/slog"
	"strings"
	"time"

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

// Domains are host names. Each of Served and Refused also stands for the names below it.
type Domains struct {
	// API hosts lead to the server's API.
	API []string
	// Served names lead to the edge, or to a Service.
	Served []string
	// Refused names are the vendor's too. Unless one is among the others, it is not emulated.
	Refused []string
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
	AccessKey string
	Plan      string
	Pull      workload.PullPolicy
	Lenient   workload.Lenient

	// Go runs work in a goroutine. When the server stops, it ends the context and waits.
	Go func(work func(context.Context))
}

// Hooks are how the server calls a mounted vendor. Each may be nil.
type Hooks struct {
	// Reconcile brings one account's records in line with what has changed. It is
	// the only place, besides a request that writes, where a vendor stores anything.
	//
	// Calls for one account never overlap, and hold no lock. Changes that come
	// meanwhile, its own included, are gathered for the next call. To be called
	// again with Changes.All, it returns how much real time to wait, or an error.
	Reconcile func(context.Context, Changes) (again time.Duration, err error)
	// Reset drops what an account has outside the state file, once its records are deleted.
	Reset func(account string) error
	// Close is called when no request, no Reconcile and no work of Platform.Go is left.
	Close func() error
}

// Destination is the server that variables lead a client to.
type Destination struct {
	URL, Key string
	// TLSAddr is the host and port of the server's TLS port. It is empty if no server runs.
	TLSAddr string
	// Environ is the environment that the client would inherit, as os.Environ gives it.
	Environ []string
}

// Inherited returns the value of an inherited variable, or "".
func (d Destination) Inherited(name string) string {
	for _, entry := range d.Environ {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// InheritedNames returns the names of the inherited variables that match.
func (d Destination) InheritedNames(match func(name string) bool) (names []string) {
	for _, entry := range d.Environ {
		if name, _, _ := strings.Cut(entry, "="); match(name) {
			names = append(names, name)
		}
	}
	return names
}

// Variable is a change to a client's environment.
type Variable struct {
	Name, Value string
	// Unset removes the variable.
	Unset bool
}

// Set returns a variable of each name, all with one value.
func Set(value string, names ...string) []Variable {
	variables := make([]Variable, len(names))
	for i, name := range names {
		variables[i] = Variable{Name: name, Value: value}
	}
	return variables
}

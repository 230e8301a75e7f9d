// Package gamelift emulates Amazon GameLift Servers for containers and Anywhere
// fleets: definitions, fleets, the server SDK's WebSocket, and game and player
// sessions. It also answers Cloud Control, IAM and STS, as far as Terraform and
// Pulumi need them to run a fleet.
//
// A container fleet is one workload, with a revision of one pod for each
// container group that runs. The engine holds a game server's pod unready until
// its process is active, so the rest of the package goes by the pod's phase.
//
// A read writes nothing. Besides requests and the server SDK's messages, these
// write: the copier, for each new version of a definition; the deployer; and
// each fleet's watcher, which follows its processes.
//
// As in AWS's models, a "member" is a field of a request or an answer. The
// fields of the types here have the names of the wire.
package gamelift

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"net/http"
	"reflect"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Kind marks the workloads of this API.
const Kind = "gamelift"

// config is what the API needs from the rest of the server. All fields are required.
type config struct {
	Store  *state.Store
	Engine Engine
	Edge   Edge
	Images Images
	// Events is told of what is doubtful in a request that was accepted.
	Events func(workload.Event)
	Log    *slog.Logger
	// Go runs work in a goroutine, which the server ends and waits for.
	Go      func(work func(context.Context))
	Clock   *clock.Clock
	Lenient workload.Lenient
	// Simulated says that no container really runs.
	Simulated bool
	// Addr is the host and port at which a client on this machine reaches the server.
	Addr string
}

// Engine runs the stored workloads.
type Engine interface {
	Status(workload.Key) workload.Status
	SetRules(kind string, rules workload.Rules)
	Report(key workload.Key, pod string, container int, report workload.Report)
}

// Edge knows where a route with a port really listens.
type Edge interface {
	Address(route workload.Key) (hostPort string, ok bool)
}

// Images gets the images that definitions name.
type Images interface {
	// Fetch finds or pulls an image, and returns the digest that will go on
	// naming it. An error that wraps workload.ErrRuntimeAway is worth another try.
	Fetch(ctx context.Context, account string, image workload.Image) (digest string, err error)
}

// handlers answer GameLift, Cloud Control and STS.
type handlers struct {
	config     config
	operations map[target]operation
	faults     *api.Faults
	time       timekeeper
	signer     signer
	live       liveHosts
}

// mountRoutes adds the routes to a server.
func mountRoutes(server *api.Server, c config) api.Hooks {
	h := &handlers{
		config: c, faults: server.Faults, time: timekeeper{c.Clock, rand.Text(), !c.Simulated},
		signer: signer{store: c.Store}, live: liveHosts{fleets: map[workload.Key]*liveHost{}},
	}
	h.operations = h.fleetOperations()
	maps.Copy(h.operations, h.sessionOperations())
	router := server.Mount(api.Dialect{Key: keyOf, WriteError: writeError, Path: pathOf, Readable: journalBody})
	router.POST("/", h.dispatch)
	router.POST("/service/:service/operation/:operation", h.dispatch)
	h.mountSDK(server)
	server.Control.Add(h.controlRoutes()...)
	c.Engine.SetRules(Kind, workload.Rules{Supervise: h.supervise})
	return api.JoinHooks(h.fleetHooks(), api.Hooks{Reconcile: h.reconcileSessions, Reset: h.resetSessions})
}

func (h *handlers) dispatch(c echo.Context) error {
	wanted := targetOf(c.Request())
	answer, ok := h.operations[wanted]
	if !ok {
		return errNotEmulated(wanted)
	}
	region := signatureOf(c.Request()).region
	if !isRegion(region) {
		return refuse(unsupportedRegion, "%.64q is not a region. Use one such as %s.", region, DefaultRegion)
	}
	return answer(c, caller{store: h.config.Store, account: api.Account(c), region: region})
}

type operation func(echo.Context, caller) error

// serve makes an operation of a handler, which gets only input that keeps the rules in its tags.
func serve[In, Out any](handler func(caller, In) (Out, error)) operation {
	return func(c echo.Context, from caller) error {
		var in In
		var p checker
		if err := p.decode(c, &in); err != nil {
			return err
		}
		p.members("", reflect.ValueOf(in))
		if err := p.err(); err != nil {
			return err
		}
		out, err := handler(from, in)
		if err != nil {
			return err
		}
		return write(c, http.StatusOK, out)
	}
}

// caller is who asks, and of which region.
type caller struct {
	store           *state.Store
	account, region string
}

// scope is a transaction on the records of one account in one region.
type scope struct {
	tx     *state.Tx
	region string
}

// id returns the ID of the record for a name that is unique in the region.
func (s scope) id(name string) string { return s.region + "/" + name }

func reading[In, Out any](handler func(scope, In) (Out, error)) func(caller, In) (Out, error) {
	return within((*state.Store).View, handler)
}

// writing stores nothing if the handler refuses.
func writing[In, Out any](handler func(scope, In) (Out, error)) func(caller, In) (Out, error) {
	return within((*state.Store).Update, handler)
}

func within[In, Out any](
	transact func(*state.Store, string, func(*state.Tx) error) error, handler func(scope, In) (Out, error),
) func(caller, In) (Out, error) {
	return func(from caller, in In) (out Out, err error) {
		err = transact(from.store, from.account, func(tx *state.Tx) (err error) {
			out, err = handler(scope{tx, from.region}, in)
			return err
		})
		return out, err
	}
}

// or returns an optional member's value, or else its default.
func or[T any](member *T, otherwise T) T {
	if member == nil {
		return otherwise
	}
	return *member
}

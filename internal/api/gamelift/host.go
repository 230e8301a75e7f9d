package gamelift

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// reasonGameSession marks the events that tell of game servers, sessions and players.
const reasonGameSession workload.Reason = "GameSession"

// host is a fleet of either kind, as game sessions see it.
type host struct {
	fleetNames
	name       string
	anywhere   bool
	active     bool
	protection string
	limits     sessionLimits
	locations  []string
	computes   map[string]hostCompute
}

// hostCompute is a game server group or, if that is nil, a registered compute.
type hostCompute struct {
	location   string
	group      *group
	registered registeredCompute
}

func isContainerFleet(idOrARN string) bool {
	return strings.HasPrefix(path.Base(idOrARN), fleetKind+"-")
}

func (s scope) host(idOrARN string) (host, error) {
	if !isContainerFleet(idOrARN) {
		f, err := s.anywhereFleet(idOrARN)
		return f.host(), err
	}
	f, err := s.fleet(idOrARN)
	if err != nil {
		return host{}, err
	}
	h := host{
		fleetNames: f.names(), name: f.name(), active: f.hostsSessions(), protection: f.Settings.SessionProtection,
		limits: or(f.Settings.SessionLimits, sessionLimits{}), computes: map[string]hostCompute{},
	}
	for _, l := range f.Locations {
		h.locations = append(h.locations, l.Name)
	}
	for _, g := range f.groups() {
		if g.isCompute() {
			h.computes[g.name] = hostCompute{location: g.location, group: &g}
		}
	}
	return h, nil
}

// scopeOf returns the scope of a fleet's region, for a caller that knows only the fleet's ID.
func scopeOf(tx *state.Tx, fleetID string) (scope, bool) {
	ids := anywhereFleets.IDs
	if isContainerFleet(fleetID) {
		ids = fleets.IDs
	}
	for _, id := range ids(tx, "") {
		if region, name, _ := strings.Cut(id, "/"); name == fleetID {
			return scope{tx, region}, true
		}
	}
	return scope{}, false
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Code == notFound
}

// lookUp is Get for a record that may well be missing.
func lookUp[T any](tx *state.Tx, table state.Table[T], id string) (record T, found bool, err error) {
	if record, err = table.Get(tx, id); errors.Is(err, state.ErrNotFound) {
		return record, false, nil
	}
	return record, err == nil, err
}

// hostTx is a write to the processes and sessions of one fleet.
type hostTx struct {
	scope
	h     *handlers
	key   workload.Key
	fleet host
	// gone says that there is no such fleet. It then has no computes.
	gone bool
	// pods are the engine's, by ID.
	pods map[string]workload.PodStatus
	// afterwards is done once the transaction is on disk.
	afterwards []func()
}

// changeHost runs change in a transaction. Its fleet need not exist.
func (h *handlers) changeHost(from caller, fleetID string, change func(*hostTx) error) error {
	t := &hostTx{h: h, key: workload.Key{Account: from.account, ID: fleetID}, pods: map[string]workload.PodStatus{}}
	err := from.store.Update(from.account, func(tx *state.Tx) (err error) {
		t.scope = scope{tx, from.region}
		if t.fleet, err = t.host(fleetID); err != nil && !isNotFound(err) {
			return err
		}
		if t.gone = err != nil; isContainerFleet(fleetID) {
			for _, pod := range h.config.Engine.Status(t.key).Pods {
				t.pods[pod.ID] = pod
			}
		}
		return change(t)
	})
	if err != nil {
		return err
	}
	for _, act := range t.afterwards {
		act()
	}
	return nil
}

// prefix starts the IDs of the fleet's processes, sessions and players.
func (t *hostTx) prefix() string { return t.id(t.key.ID) + "/" }

// tell tells the user of something that happened to a process.
func (t *hostTx) tell(p process, format string, args ...any) {
	t.emit(p, false, fmt.Sprintf(format, args...))
}

// warn tells of a process's failure, also in the fleet's own events under a code of the service's.
func (t *hostTx) warn(p process, code, message string) error {
	t.emit(p, true, message)
	if t.gone || t.fleet.anywhere {
		return nil
	}
	return t.logEvent(t.key.ID, code, fmt.Sprintf("On the compute %s, %s.", p.Compute, message))
}

func (t *hostTx) emit(p process, warning bool, message string) {
	t.afterwards = append(t.afterwards, func() {
		switch log := t.h.config.Log.With("fleet", t.key.ID, "compute", p.Compute); {
		case t.gone:
		case !t.fleet.anywhere:
			t.h.config.Events(workload.Event{
				Workload: t.key, Name: t.fleet.name, Time: time.Now(), Warning: warning, Reason: reasonGameSession, Message: message,
				Region: t.pods[p.Pod].Region, Pod: p.Pod,
			})
		case warning: // An Anywhere fleet is no app, and so has no events.
			log.Warn(message)
		default:
			log.Info(message)
		}
	})
}

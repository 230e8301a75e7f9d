package gamelift

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// startDeadline is the platform's time in which a deployment's group must become ready: 5 minutes for InitSDK, and 5 for ProcessReady.
	startDeadline = 10 * time.Minute
	// leastStartTime is the real time that a fast clock leaves it.
	leastStartTime = time.Minute
	// startTries is how often it may fail before that.
	startTries = 3
	// slowStart is the real time after which an event says what the deployment waits for.
	slowStart = 20 * time.Second
	// deadlinePoll is the real time between two looks at the clock, which can be moved at any moment.
	deadlinePoll = time.Second
)

// deployer advances fleets when their groups or game sessions change, and gives up the groups that do not start.
type deployer struct {
	config
	// starts holds the starts of each fleet that has any, by its workload.Key. They are not
	// stored, so the time for which bunnysim was not running counts against no group.
	starts sync.Map
}

// starts are the groups that a deployment waits for, by name.
type starts map[string]groupStart

type groupStart struct {
	platform, wall time.Time
	reported       bool
}

func (d *deployer) hooks() api.Hooks {
	return api.Hooks{Reconcile: d.reconcile, Reset: func(account string) error {
		for key := range d.starts.Range {
			if key.(workload.Key).Account == account {
				d.starts.Delete(key)
			}
		}
		return nil
	}}
}

func (d *deployer) reconcile(_ context.Context, changes api.Changes) (again time.Duration, err error) {
	var ids []string
	err = d.Store.View(changes.Account, func(tx *state.Tx) error {
		ids = changedFleets(tx, changes)
		return nil
	})
	for _, id := range ids {
		region, fleetID, _ := strings.Cut(id, "/")
		err = errors.Join(err, d.reconcileFleet(caller{store: d.Store, account: changes.Account, region: region}, fleetID))
		if _, waiting := d.starts.Load(workload.Key{Account: changes.Account, ID: fleetID}); waiting {
			again = deadlinePoll
		}
	}
	return again, err
}

// changedFleets returns the IDs of the records of the fleets that may have to advance.
func changedFleets(tx *state.Tx, changes api.Changes) []string {
	ids := api.Changed(tx, changes, fleets)
	for _, id := range api.Changed(tx, changes, processes) {
		if parts := strings.SplitN(id, "/", 3); isContainerFleet(parts[1]) {
			ids = append(ids, parts[0]+"/"+parts[1])
		}
	}
	if running := changes.Statuses(); slices.ContainsFunc(running, isContainerFleet) {
		for _, id := range fleets.IDs(tx, "") {
			if _, found := slices.BinarySearch(running, id[strings.IndexByte(id, '/')+1:]); found {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// reconcileFleet tries a step out first: nearly always nothing is due, and then no write is begun.
func (d *deployer) reconcileFleet(from caller, id string) error {
	if tried, err := reading(d.step)(from, id); tried == nil || err != nil {
		return err
	}
	_, err := changing(d.config, func(s *change, id string) (nothing, error) {
		due, err := d.step(s.scope, id)
		if due == nil || err != nil {
			return nothing{}, err
		}
		return nothing{}, s.storeFleet(due.fleet, due.notices)
	})(from, id)
	return err
}

// advanced is a fleet that has taken a step, and what there is to tell of that.
type advanced struct {
	fleet   *fleet
	notices []notice
}

// step advances a fleet without storing it. It returns nil if nothing is due.
func (d *deployer) step(s scope, id string) (*advanced, error) {
	f, err := fleets.Get(s.tx, s.id(id))
	if errors.Is(err, state.ErrNotFound) || err == nil && f.atRest() {
		d.starts.Delete(workload.Key{Account: s.tx.Account(), ID: id})
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	live, before := d.live(s, f), encoded(f)
	states, err := s.groupStates(live)
	if err != nil {
		return nil, err
	}
	d.watchStarts(live, states)
	if notices := f.advance(states); !bytes.Equal(before, encoded(f)) {
		return &advanced{&f, notices}, nil
	}
	return nil, nil
}

func (s scope) groupStates(f liveFleet) (map[string]groupState, error) {
	uses, err := s.computeUses(f.fleet)
	states := map[string]groupState{}
	for _, r := range f.status.Revisions {
		states[r.Name] = groupState{computeUse: uses[r.Name], known: true, proven: r.Proven, ready: f.pod(group{name: r.Name}).Phase == workload.PodReady}
	}
	return states, err
}

// watchStarts adds a failure to the state of each of the deployment's groups that has had its chance.
func (d *deployer) watchStarts(f liveFleet, states map[string]groupState) {
	stored, _ := d.starts.LoadAndDelete(f.key(f.account))
	before, _ := stored.(starts)
	waits := starts{}
	for _, g := range f.groups() {
		state, pod := states[g.name], f.pod(g)
		if !f.latestDeployment().running() || g.generation != f.Generation || state.proven {
			continue
		}
		start := cmp.Or(before[g.name], groupStart{platform: d.Clock.Now(), wall: time.Now()})
		switch why := cmp.Or(pod.Message, "it has only just started"); {
		case pod.Phase == workload.PodReady:
		case g.failures(pod) >= startTries:
			state.failure, state.crashed = fmt.Sprintf("failed %d times before it was ready: %s", g.failures(pod), why), true
		case d.isOverdue(start):
			state.failure = fmt.Sprintf("was not ready within %v: %s", startDeadline, why)
		case !start.reported && time.Since(start.wall) >= slowStart && len(waits) == 0:
			start.reported = true
			slow := notice{reason: workload.ReasonNotReady, warning: true, message: "the deployment waits for the group " + g.name + ": " + why}
			d.Events(slow.event(f.account, f.fleet))
		}
		states[g.name], waits[g.name] = state, start
	}
	if len(waits) > 0 {
		d.starts.Store(f.key(f.account), waits)
	}
}

func (d *deployer) isOverdue(start groupStart) bool {
	return d.Clock.Now().Sub(start.platform) >= startDeadline && (!d.Clock.Fast() || time.Since(start.wall) >= leastStartTime)
}

// failures counts how often the group's pod has ended. A pod that runs is given its time.
func (g group) failures(pod workload.PodStatus) (count int) {
	for _, m := range g.version.containers() {
		for _, c := range pod.Containers {
			if c.Name == m.ContainerName && m.essential && !c.Running {
				count = max(count, c.Restarts)
			}
		}
	}
	return count
}

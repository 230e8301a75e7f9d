package azure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// timeoutCheck is how often running operations are checked for provisionTimeout, which changes no status.
const timeoutCheck = 30 * time.Second

// errUnchanged rolls back a transaction that wrote nothing, which spares the disk a commit.
var errUnchanged = errors.New("nothing to store")

// reconcile stores what the engine has decided about the apps that changed, and
// ends their operations. It reads no other app.
func (s service) reconcile(_ context.Context, changes api.Changes) (again time.Duration, err error) {
	var changed []string
	err = s.Store.View(changes.Account, func(tx *state.Tx) error {
		changed = changedWorkloads(tx, changes)
		return nil
	})
	if err != nil || len(changed) == 0 {
		return 0, err
	}
	// Status is read inside the write, so that no request can come between the two.
	err = s.Store.Update(changes.Account, func(tx *state.Tx) error {
		outcome := errUnchanged
		for _, id := range changed {
			wrote, err := s.reconcileApp(tx, id)
			if err != nil {
				return err
			}
			if wrote {
				outcome = nil
			}
			if len(runningOperations.IDs(tx, id+"/")) > 0 {
				again = timeoutCheck
			}
		}
		return outcome
	})
	if errors.Is(err, errUnchanged) {
		err = nil
	}
	return again, err
}

// changedWorkloads returns the changed workloads that have an app, or an operation of a deleted one.
func changedWorkloads(tx *state.Tx, changes api.Changes) []string {
	ids := slices.Concat(changes.Statuses(), api.Changed(tx, changes, state.Workloads))
	for _, key := range api.Changed(tx, changes, runningOperations) {
		id, _, _ := strings.Cut(key, "/")
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		_, err := appsByWorkload.Get(tx, id)
		return errors.Is(err, state.ErrNotFound) && len(runningOperations.IDs(tx, id+"/")) == 0
	})
}

func (s service) reconcileApp(tx *state.Tx, workloadID string) (wrote bool, err error) {
	a, err := lookUp(tx, appsByWorkload, workloadID)
	if errors.Is(err, state.ErrNotFound) {
		return endOperations(tx, workloadID, func(string) (string, string) { return canceled, appDeleted })
	} else if err != nil {
		return false, err
	}
	status := s.Engine.Status(a.key(tx.Account()))
	if wrote = a.applyStatus(status); wrote {
		e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
		if err != nil {
			return false, err
		}
		if err := a.save(tx, e); err != nil {
			return false, err
		}
	}
	ended, err := endOperations(tx, workloadID, liveApp{a, status}.provisioning)
	return wrote || ended, err
}

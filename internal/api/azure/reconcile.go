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

// reconcile stores what the engine has decided about the apps that changed, and
// ends their operations. It reads no other app.
func (s *service) reconcile(_ context.Context, changes api.Changes) (again time.Duration, err error) {
	var changed []string
	err = s.Store.View(changes.Account, func(tx *state.Tx) error {
		changed = changedWorkloads(tx, changes)
		return nil
	})
	for err == nil && len(changed) > 0 {
		// Status is read inside the write, so that no request can come between the two.
		err = s.Store.Update(changes.Account, func(tx *state.Tx) error {
			var written []string
			for _, id := range changed {
				wrote, err := s.reconcileApp(tx, id)
				switch {
				case err != nil:
					return err
				case wrote:
					written = append(written, id)
				case len(runningOperations.IDs(tx, id+"/")) > 0:
					again = timeoutCheck
				}
			}
			changed = written
			return nil
		})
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

// reconcileApp saves an app or, if that is up to date, ends its operations. These are
// separate commits, so that the edge has the app's new routes before a client can read of a success.
func (s *service) reconcileApp(tx *state.Tx, workloadID string) (wrote bool, err error) {
	a, err := lookUp(tx, appsByWorkload, workloadID)
	if errors.Is(err, state.ErrNotFound) {
		return endOperations(tx, workloadID, func(string) (string, string) { return canceled, appDeleted })
	} else if err != nil {
		return false, err
	}
	live := liveApp{a, s.Engine.Status(a.key(tx.Account())), s.awaitsHealth()}
	if settled := live.settlePending(); !live.applyStatus(live.status) && !settled {
		return endOperations(tx, workloadID, live.provisioning)
	}
	e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
	if err != nil {
		return false, err
	}
	return true, live.save(tx, e)
}

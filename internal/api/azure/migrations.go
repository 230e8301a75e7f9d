package azure

import (
	"errors"

	"github.com/bunnysim/bunnysim/internal/state"
)

// migrations also run on snapshots that are not yet checked, so an app here may have no revision.
// None of them writes a workload, so none replaces a pod.
func migrations() []state.Migration {
	return []state.Migration{
		{Name: "azure.app-indexes", Run: forEachApp(app.addToIndexes)},
		{Name: "azure.running-operations", Run: indexRunningOperations},
		// Routes once listed every app of their environment as a caller, and before that none.
		{Name: "azure.peer-groups", Run: forEachApp(app.saveRoutes)},
	}
}

func forEachApp(migrate func(app, *state.Tx) error) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		all, err := apps.All(tx)
		for _, a := range all {
			err = errors.Join(err, migrate(a, tx))
		}
		return err
	}
}

// indexRunningOperations hands reconcile the operations that only a client's poll would have ended.
func indexRunningOperations(tx *state.Tx) error {
	all, err := operations.All(tx)
	for _, op := range all {
		if op.Status != inProgress {
			continue
		}
		a, missing := apps.Get(tx, keyOf(op.Resource))
		if errors.Is(missing, state.ErrNotFound) {
			op.Status, op.Cause, missing = canceled, appDeleted, nil
		}
		op.Workload = a.Workload
		err = errors.Join(err, missing, op.save(tx))
	}
	return err
}

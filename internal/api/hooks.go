package api

import (
	"context"
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Hooks are how the server calls a mounted vendor. Each may be nil.
type Hooks struct {
	// Reconcile brings one account's records in line with what has changed. It is
	// the only place, besides a request that writes, where a vendor stores anything.
	//
	// Calls for one account never overlap, and hold no lock. Changes that come
	// meanwhile, its own included, are gathered for the next call. To be called
	// again with Changes.All, it returns how much real time to wait, or an error.
	Reconcile func(context.Context, Changes) (again time.Duration, err error)
	// Images wraps the runtime's images for the engine: for a vendor that has a registry of its own.
	Images func(runtime.Images) runtime.Images
	// Variables returns what a container gets besides its template's variables, and in place of those
	// of the same names. It is asked at each start, of any vendor's container, so a change replaces no pod.
	Variables func(runtime.PodConfig, workload.Container) ([]workload.EnvVar, error)
	// Reset drops what an account has outside the state file, once its records are deleted.
	Reset func(account string) error
	// Close is called when no request, no Reconcile and no work of Platform.Go is left.
	Close func() error
}

// JoinHooks returns hooks that call each of several in turn. A failure of one keeps no other from its call.
func JoinHooks(all ...Hooks) Hooks {
	j := joined(all)
	return Hooks{Reconcile: j.reconcile, Images: j.images, Variables: j.variables, Reset: j.reset, Close: j.close}
}

type joined []Hooks

func (j joined) reconcile(ctx context.Context, changes Changes) (soonest time.Duration, failures error) {
	for _, hooks := range j {
		if hooks.Reconcile == nil {
			continue
		}
		again, err := hooks.Reconcile(ctx, changes)
		if failures = errors.Join(failures, err); again > 0 && (soonest == 0 || again < soonest) {
			soonest = again
		}
	}
	return soonest, failures
}

func (j joined) images(images runtime.Images) runtime.Images {
	for _, hooks := range j {
		if hooks.Images != nil {
			images = hooks.Images(images)
		}
	}
	return images
}

func (j joined) variables(pod runtime.PodConfig, c workload.Container) (variables []workload.EnvVar, failures error) {
	for _, hooks := range j {
		if hooks.Variables != nil {
			more, err := hooks.Variables(pod, c)
			variables, failures = append(variables, more...), errors.Join(failures, err)
		}
	}
	return variables, failures
}

func (j joined) reset(account string) (failures error) {
	for _, hooks := range j {
		if hooks.Reset != nil {
			failures = errors.Join(failures, hooks.Reset(account))
		}
	}
	return failures
}

func (j joined) close() (failures error) {
	for _, hooks := range j {
		if hooks.Close != nil {
			failures = errors.Join(failures, hooks.Close())
		}
	}
	return failures
}

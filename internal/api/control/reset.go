package control

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r routes) reset(c echo.Context) error {
	in, account := inputOf(c), api.Account(c)
	timeout := in.duration("timeout", cmp.Or(in.Get("timeout"), "2m"), 24*time.Hour)
	if err := in.err(); err != nil {
		return err
	}
	requestCtx, cancel := r.untilShutdown(c)
	defer cancel()
	ctx, cancel := context.WithTimeout(requestCtx, timeout)
	defer cancel()

	r.faults.Clear(account)
	gone, err := r.Empty(account)
	if err != nil {
		return err
	}
	if r.Scripts != nil {
		if err := r.Scripts.SetScripts(account, nil); err != nil {
			return err
		}
	}
	for _, region := range r.Engine.RegionsDown(account) {
		r.Engine.SetRegionDown(account, region, false)
	}
	r.journal.Clear(account)

	switch err := r.Engine.Await(ctx, gone); {
	case requestCtx.Err() != nil:
		return errStopping()
	case err != nil:
		return api.Errorf(http.StatusRequestTimeout,
			"The account is empty, but some pods or volumes are still there after %v. GET /_sim/health says whether the runtime is reachable.", timeout)
	}
	if r.Scripts != nil {
		r.Scripts.Forget(account)
	}
	return c.NoContent(http.StatusNoContent)
}

// Empty deletes an account's configuration. The function that it returns
// reports whether the pods and volumes have gone too.
func (c Config) Empty(account string) (gone func() bool, err error) {
	// Pods are killed, since a process that ignores SIGTERM would hold up the reset for its whole grace period.
	if !c.Simulated {
		for _, key := range c.Engine.Workloads(account) {
			for _, pod := range c.Engine.Status(key).Pods {
				_ = c.Engine.KillPod(key, pod.ID) // it may be stopping already
			}
		}
	}
	if err := c.Store.Update(account, snapshot.Clear); err != nil {
		return nil, err
	}
	if err := c.ResetVendors(account); err != nil {
		return nil, err
	}
	old := c.Engine.Workloads(account)
	return func() bool {
		left := map[workload.Key]bool{}
		for _, key := range c.Engine.Workloads(account) {
			left[key] = true
		}
		// Workloads that were stored after the reset do not count.
		_ = c.Store.View(account, func(tx *state.Tx) error {
			for _, id := range state.Workloads.IDs(tx, "") {
				delete(left, workload.Key{Account: account, ID: id})
			}
			return nil
		})
		return !slices.ContainsFunc(old, func(key workload.Key) bool { return left[key] })
	}, nil
}

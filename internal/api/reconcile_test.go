package api_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// reconciling runs a hook until the test ends, and returns a way to tell of a change of status.
func reconciling(t *testing.T, hook func(api.Changes) (time.Duration, error)) (change func(account, id string)) {
	r := api.NewReconciler(api.Hooks{Reconcile: func(_ context.Context, c api.Changes) (time.Duration, error) { return hook(c) }}, slog.New(slog.DiscardHandler))
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return func(account, id string) {
		r.StatusesChanged([]workload.Key{{Account: account, ID: id}})
		synctest.Wait()
	}
}

func TestChangesDuringAReconcileAreGatheredAndHoldUpNoOtherAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls [][]string
		release := make(chan struct{})
		change := reconciling(t, func(c api.Changes) (time.Duration, error) {
			if calls = append(calls, c.Statuses()); c.Account == "slow" {
				<-release
			}
			return 0, nil
		})
		for _, id := range []string{"1", "3", "2", "3"} {
			change("slow", id)
		}
		change("other", "4")
		close(release)
		synctest.Wait()
		if want := [][]string{{"1"}, {"4"}, {"2", "3"}}; !slices.EqualFunc(calls, want, slices.Equal) {
			t.Errorf("got %v, want %v", calls, want)
		}
	})
}

func TestReconcileLooksAtAllAfterAnErrorOrItsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, rounds := time.Now(), []time.Duration{}
		change := reconciling(t, func(c api.Changes) (time.Duration, error) {
			if c.All {
				rounds = append(rounds, time.Since(began))
			}
			switch ids := c.Statuses(); {
			case slices.Contains(ids, "waits"):
				return time.Minute, nil
			case slices.Contains(ids, "fails"):
				return 0, errors.New("the disk is full")
			}
			return 0, nil
		})
		change("a", "waits")
		change("a", "needs no wait")
		time.Sleep(time.Hour)
		change("a", "fails")
		time.Sleep(time.Hour)
		synctest.Wait()
		if want := []time.Duration{time.Minute, time.Hour + time.Second}; !slices.Equal(rounds, want) {
			t.Errorf("all was looked at after %v, want %v", rounds, want)
		}
	})
}

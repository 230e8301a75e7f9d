package engine_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestChangesNameOnlyTheWorkloadsThatChanged(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		other := r.spec(1, plain("web"))
		other.ID = "other"
		r.put(other)
		r.put(r.spec(1, plain("web")))
		r.after(time.Minute)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		changes := r.Changes(ctx)
		expect := func(when string, want ...string) {
			t.Helper()
			got, quiet := map[string]bool{}, time.After(time.Minute)
			for quiet != nil {
				select {
				case keys := <-changes:
					for _, key := range keys {
						got[key.ID] = true
					}
				case <-quiet:
					quiet = nil
				}
			}
			if ids := slices.Sorted(maps.Keys(got)); !slices.Equal(ids, want) {
				t.Errorf("%s: got %v, want %v", when, ids, want)
			}
		}
		expect("at rest")
		r.must(r.Restart(workload.Key{Account: "a", ID: "other"}))
		expect("after a restart", "other")
		r.delete()
		expect("after a deletion", "app")
	})
}

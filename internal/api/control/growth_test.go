package control_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// BenchmarkListApps is the server's side of `bunnysim ps`. Ten times the apps should cost about ten times as much.
func BenchmarkListApps(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := servertest.Sim(b)
			testkit.Must(b, s.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
				for i := range n {
					key := workload.Key{Account: tx.Account(), ID: fmt.Sprint("app", i)}
					route := workload.Route{Key: key, Hosts: []string{key.ID + ".localhost"}, Targets: []workload.Target{{Workload: key.ID, Port: 80, Weight: 1}}}
					testkit.Must(b, state.Workloads.Put(tx, key.ID, workload.Spec{Key: key, Name: key.ID, Stopped: true}))
					testkit.Must(b, state.Routes.Put(tx, key.ID, route))
				}
				return nil
			}))
			s.Call(http.MethodGet, "/_sim/apps", "").Want(http.StatusOK)
			for b.Loop() {
				s.Call(http.MethodGet, "/_sim/apps", "").Want(http.StatusOK)
			}
		})
	}
}

package control_test

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// storedTables lists the tables of each account that the state file knows.
func (r rig) storedTables() map[string][]string {
	tables := map[string][]string{}
	for _, account := range testkit.Value(r.Store.Accounts())(r.t) {
		r.ok(r.Store.View(account, func(tx *state.Tx) error {
			tables[account] = tx.Tables()
			return nil
		}))
	}
	delete(tables, state.DefaultAccount) // which also holds the server's own records
	return tables
}

func TestResetLeavesNoAccountInTheFileOrInMemory(t *testing.T) {
	testkit.Slow(t)
	r, n := onSim(t), 0
	useAndReset := func(accounts int) (heapObjects int) {
		for range accounts {
			n++
			r.Key = fmt.Sprint("test-", n)
			port := `"endpoints": [{"displayName": "tcp", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 8080}]}}]`
			app := r.Create(servertest.AppJSON([]string{r.web(mount), servertest.ContainerJSON("db", workload.Image{Repository: "a/b", Tag: "1"}, port)}, volumes))
			app.WaitStatus("active")
			app.Visit(http.MethodGet, "/")
			app.Call(http.MethodPut, "", servertest.AppJSON([]string{r.web(variable)})).Want(http.StatusOK)
			r.Call(http.MethodPost, "/_sim/regions/NY/down", "").Want(http.StatusNoContent)
			r.Call(http.MethodPost, "/_sim/faults", `{"status": 500}`).Want(http.StatusCreated)
			r.Call(http.MethodPut, "/_sim/scripts", `{"items": [{"cpus": 1}]}`).Want(http.StatusOK)
			r.Call(http.MethodPost, "/_sim/reset", "").Want(http.StatusNoContent)
		}
		if !testkit.Poll(func() bool { return len(r.storedTables()) == 0 }) {
			t.Fatalf("the state file still has %v", r.storedTables())
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which also empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapObjects)
	}
	// Whatever is kept of an account is at least its name and a record. The least of a few rounds leaves out the noise.
	const accounts = 60
	least, before := 1<<30, useAndReset(accounts)
	for round := 0; round < 4 && least >= accounts; round++ {
		after := useAndReset(accounts)
		least, before = min(least, after-before), after
	}
	if least >= accounts {
		t.Errorf("%d accounts that were reset left %d objects in memory", accounts, least)
	}
}

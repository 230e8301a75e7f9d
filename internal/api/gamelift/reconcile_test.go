package gamelift_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// stored returns the account's configuration by "<table> <ID>". It sends no request.
func (r rig) stored() map[string]string {
	r.t.Helper()
	records := map[string]string{}
	testkit.Must(r.t, r.Store.View(state.DefaultAccount, func(tx *state.Tx) error {
		for _, name := range tx.Tables() {
			if table := state.Table[json.RawMessage](name); !strings.HasPrefix(name, "run.") {
				for _, id := range table.IDs(tx, "") {
					records[name+" "+id] = string(testkit.Value(table.Get(tx, id))(r.t))
				}
			}
		}
		return nil
	}))
	return records
}

func TestAVersionFromASnapshotIsCopiedThoughNobodyAsks(t *testing.T) {
	const id = "us-west-2/arena/0000000001"
	r := newRig(t)
	r.define(group())
	copying := strings.NewReplacer(
		`"READY"`, `"COPYING"`,
		`"tables": {`, `"tables": {"gamelift.copies": {"`+id+`": {"ID": "job", "Version": "`+id+`"}},`,
	).Replace(r.Call(http.MethodGet, "/_sim/snapshot", "").Body)
	if !strings.Contains(copying, "COPYING") {
		t.Fatalf("the snapshot has no version: %s", copying)
	}
	r.Call(http.MethodPut, "/_sim/snapshot", copying).Want(http.StatusOK)
	testkit.Eventually(t, "the version to be stored as READY", func() bool {
		return strings.Contains(r.stored()["gamelift.versions "+id], `"READY"`)
	})
}

func TestReadsWriteNothing(t *testing.T) {
	r := newRig(t)
	r.define(group())
	fleet := r.launch()
	before := r.stored()
	for _, operation := range []string{"ListContainerGroupDefinitions", "ListContainerFleets", "DescribeFleetCapacity"} {
		r.call(operation)
	}
	r.call("DescribeContainerGroupDefinition", `"Name": "arena"`)
	r.call("DescribeContainerFleet", fleet)
	r.call("ListCompute", fleet)
	r.call("GetResource", typeName, identifier)
	if diff := cmp.Diff(before, r.stored()); diff != "" {
		t.Errorf("reads changed the state (-before +after):\n%s", diff)
	}
}

func TestARegionOrLocalZoneCanBeFailedAndTheOthersGoOn(t *testing.T) {
	r := newRig(t, servertest.TimeScale(100))
	r.define(group())
	fleet := r.launch(`"GameServerContainerGroupsPerInstance": 1, "Locations": [{"Location": "us-east-1"}, {"Location": "us-west-2-lax-1"}]`)
	for _, location := range []string{"us-east-1", "us-west-2-lax-1"} {
		at := `"Location": ` + text(location)
		r.Call(http.MethodPost, "/_sim/regions/"+location+"/down", "").Want(http.StatusNoContent)
		r.until("ComputeList.0.ComputeStatus", "IMPAIRED", "ListCompute", fleet, at)
		r.want(r.call("ListCompute", fleet, `"Location": "us-west-2"`), "ComputeList.0.ComputeStatus", "ACTIVE")
		r.Call(http.MethodPost, "/_sim/regions/"+location+"/up", "").Want(http.StatusNoContent)
		r.until("ComputeList.0.ComputeStatus", "ACTIVE", "ListCompute", fleet, at)
	}
	r.Call(http.MethodPost, "/_sim/regions/us-nowhere-9/down", "").Want(http.StatusBadRequest)
}

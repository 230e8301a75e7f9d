package gamelift_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// The snapshot is of a version that stored no groups or deployments. Its first
// fleet takes all of an instance's memory, and its second is empty.
func TestAFleetOfAnEarlierVersionRunsAsItDidAndCanBeUpdated(t *testing.T) {
	r := newRig(t)
	r.region = "us-east-1"
	taken := string(testkit.Value(os.ReadFile("testdata/fleets-without-groups.json"))(t))
	r.want(parse(t, r.Call(http.MethodPut, "/_sim/snapshot", taken).Want(http.StatusOK).Body), "notes", "[]")
	r.want(r.sim("/snapshot"), "tables.workloads", parse(t, taken).at("tables.workloads").String())

	listed := r.until("ContainerFleets.0.Status", "ACTIVE", "ListContainerFleets").at("ContainerFleets")
	r.want(listed, "0.GameServerContainerGroupsPerInstance", "2", "1.Status", "CREATED")
	fleet, empty := `"FleetId": `+text(listed.at("0.FleetId").value), `"FleetId": `+text(listed.at("1.FleetId").value)
	first := r.deployed(fleet, "COMPLETE").at("DeploymentId").String()
	if !strings.Contains(taken, first) {
		t.Errorf("the deployment has a new ID, %s", first)
	}
	r.want(r.call("UpdateContainerFleet", fleet, `"Description": "blue"`), "ContainerFleet.DeploymentDetails.LatestDeploymentId", first)

	r.redefine("game:2")
	for fleet, groups := range map[string]string{fleet: "1", empty: "2"} {
		r.want(r.call("UpdateContainerFleet", fleet, runArena), "ContainerFleet.GameServerContainerGroupsPerInstance", groups)
		r.deployed(fleet, "COMPLETE")
	}
}

func TestAnEditedSnapshotCannotGiveAFleetGroupsThatItCouldNotHave(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.launch()
	taken := r.sim("/snapshot").String()
	for _, edit := range [][3]string{
		{`/game-2"`, `/game-1"`, "a name of its own"},
		{`"Started":2`, `"Started":1`, "that its instance has given"},
		{`"Port":4192`, `"Port":-1`, "must have a Port"},
		{`"Version":"` + arenaARN + `:1"`, `"Version":"` + arenaARN + `:2"`, "has no version 2"},
		{`"Number":1`, `"Number":0`, "a Generation up to"},
		{`"DeploymentStatus":"COMPLETE"`, `"DeploymentStatus":"DONE"`, "DeploymentStatus must be one of"},
	} {
		if answer := r.Call(http.MethodPut, "/_sim/snapshot", strings.ReplaceAll(taken, edit[0], edit[1])); answer.Status != http.StatusBadRequest || !strings.Contains(answer.Body, edit[2]) {
			t.Errorf("%s got %d %s, want %q", edit[1], answer.Status, answer.Body, edit[2])
		}
	}
}

package azure

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// stored returns the account's configuration and operations by "<table> <ID>". It sends no request.
func (c cloud) stored() map[string]string {
	c.t.Helper()
	records := map[string]string{}
	testkit.Must(c.t, c.Store.View(state.DefaultAccount, func(tx *state.Tx) error {
		for _, name := range tx.Tables() {
			if table := state.Table[json.RawMessage](name); !strings.HasPrefix(name, "run.") || strings.Contains(name, "azure") {
				for _, id := range table.IDs(tx, "") {
					records[name+" "+id] = string(testkit.Value(table.Get(tx, id))(c.t))
				}
			}
		}
		return nil
	}))
	return records
}

// awaitStored waits, without polling the API, until the operation of a write is stored with a status.
func (c cloud) awaitStored(write answer, status string) {
	c.t.Helper()
	url, _, _ := strings.Cut(write.header.Get("Azure-AsyncOperation"), "?")
	testkit.Eventually(c.t, "the operation to be stored as "+status, func() bool {
		return strings.Contains(c.stored()["run.azure.operations "+path.Base(url)], `"status":"`+status+`"`)
	})
}

// awaitProven waits until it is stored that the only revisions of some apps have been ready.
func (c cloud) awaitProven(apps ...string) {
	c.t.Helper()
	for _, app := range apps {
		testkit.Eventually(c.t, app+" to be stored as ready", func() bool {
			return strings.Contains(c.stored()["azure.apps "+strings.ToLower(appsPath)+"/"+app], `"proven":true`)
		})
	}
}

// peerNames lists the names that an app's pods can call.
func (c cloud) peerNames(app string) string {
	c.t.Helper()
	id := c.own(http.MethodGet, "/apps/"+app, "").want(http.StatusOK).text("id")
	return fmt.Sprint(c.Edge.PeerNames(workload.Key{Account: state.DefaultAccount, ID: id}))
}

func TestOutcomeIsStoredThoughNobodyPollsAndReadsWriteNothing(t *testing.T) {
	c := simulated(t)
	first := c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v1")))
	c.awaitStored(first, "Succeeded")
	second := c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v2")))
	c.awaitStored(second, "Succeeded")
	host := second.text("properties.configuration.ingress.fqdn")
	c.awaitGone(revisionHost(host, "shop--v1"))

	c.script(sim.Script{Image: "example/missing", ImageMissing: true})
	third := c.call(http.MethodPut, appPath, appJSON(ingress, `"containers": [{"name": "web", "image": "example/missing:1"}]`))
	c.awaitStored(third, "Failed")

	before := c.stored()
	for _, write := range []answer{first, second, third} {
		status := write.header.Get("Azure-AsyncOperation")
		c.get(status)
		c.call(http.MethodGet, strings.Replace(status, "Statuses", "Results", 1), "")
	}
	for _, read := range []string{appsPath, appPath, appPath + "/revisions", appPath + "/revisions/shop--v2/replicas", environmentPath} {
		c.get(read)
	}
	if diff := cmp.Diff(before, c.stored()); diff != "" {
		t.Errorf("reads changed the state (-before +after):\n%s", diff)
	}
}

func TestOperationOfADeletedAppIsCanceledThoughAnotherTakesItsName(t *testing.T) {
	c := simulated(t)
	c.own(http.MethodPost, "/regions/westeurope/down", "").want(http.StatusNoContent)
	write := c.call(http.MethodPut, appPath, appJSON(ingress, c.version("v1")))
	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	c.own(http.MethodPost, "/regions/westeurope/up", "").want(http.StatusNoContent)
	c.deploy(ingress, c.version("v1"))
	c.await(write).has("status", "Canceled", "error.message", "The app was deleted.")
}

// The neighbour's record is made unreadable, so whatever reads it fails.
func TestAppIsWrittenWithoutReadingOrWritingItsNeighbours(t *testing.T) {
	c := simulated(t)
	c.neighbour("cache", tcpIngress(`"exposedPort": 6379`))
	c.neighbour("worker", ``)
	c.awaitProven("cache", "worker")
	testkit.Must(t, c.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
		return state.Table[string]("azure.apps").Put(tx, strings.ToLower(appsPath)+"/unreadable", "no app")
	}))
	before := c.stored()

	host := c.deploy(ingress, c.version("v1"))
	c.deploy(ingress, c.version("v2"))
	if names := c.peerNames("worker"); !strings.Contains(names, " shop ") || !strings.Contains(names, host) || !strings.Contains(names, "[cache ") {
		t.Errorf("an app without ingress can call %s", names)
	}
	after := c.stored()
	for id, record := range before {
		if after[id] != record {
			t.Errorf("%s went from %s to %s", id, record, after[id])
		}
	}
	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	if names := c.peerNames("worker"); strings.Contains(names, "shop") {
		t.Errorf("a deleted app is among %s", names)
	}
}

func TestNameAndPortAreTakenOnlyWhileAnAppOfTheEnvironmentHasThem(t *testing.T) {
	c := simulated(t).withNetwork()
	const otherGroup = groupPath + "2"
	external := func(port string) string { return tcpIngress(`"external": true, "exposedPort": ` + port) }
	namesake := strings.Replace(appPath, groupPath, otherGroup, 1)
	c.call(http.MethodPut, otherGroup, `{"location": "westeurope"}`).want(http.StatusCreated)
	c.deploy(external("28704"), c.version("v1"))
	c.call(http.MethodPut, namesake, appJSON(``, c.web())).want(http.StatusConflict, "ContainerAppNameConflictInCluster", appPath)

	c.neighbour("internal", tcpIngress(`"exposedPort": 28704`))
	c.call(http.MethodPut, appsPath+"/late", appJSON(external("28704"), c.web())).want(http.StatusBadRequest, "the app shop")
	c.deploy(external("28705"), c.version("v1"))
	c.neighbour("late", external("28704"))

	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	c.call(http.MethodPut, namesake, appJSON(external("28705"), c.web())).want(http.StatusCreated)
}

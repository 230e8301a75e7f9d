package azure

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// The fixtures were written in format 1 by a server that was then killed. Its apps are shop, at
// its second revision; cache, with internal TCP ingress; and worker, with none. No operation was polled.
const (
	format1Domain    = "ktuptw2ovsbp.westeurope.azurecontainerapps.localhost"
	format1Operation = "/subscriptions/sub/providers/Microsoft.App/locations/westeurope/containerappOperationStatuses/01a2b74d-4c07-7d3e-a526-83e773ca8554"
)

// fromFormat1 returns a client of a server that has opened the old state file.
func fromFormat1(t *testing.T) cloud {
	t.Parallel()
	zipped := testkit.Value(gzip.NewReader(bytes.NewReader(testkit.Value(os.ReadFile("testdata/format1.db.gz"))(t))))(t)
	return connect(t, servertest.Sim(t, servertest.TimeScale(100), func(c *server.Config) {
		testkit.Must(t, os.WriteFile(filepath.Join(c.DataDir, state.FileName), testkit.Value(io.ReadAll(zipped))(t), 0o600))
	}))
}

// checkFormat1Apps checks that the old apps are found by environment and port, and can call a new one.
func (c cloud) checkFormat1Apps() {
	c.t.Helper()
	c.call(http.MethodDelete, environmentPath, "").want(http.StatusConflict, "3 container apps")
	c.neighbour("late", tcpIngress(`"exposedPort": 6379`))
	c.own(http.MethodGet, "/events?app=late", "").want(http.StatusOK, "cache exposes the TCP port 6379 too")
	for _, app := range []string{"shop", "cache", "worker", "late"} {
		if names := c.peerNames(app); !strings.Contains(names, " late ") || !strings.Contains(names, "shop."+format1Domain) {
			c.t.Errorf("%s can call %s", app, names)
		}
	}
}

func TestStateOfFormat1KeepsItsPodsAndEndsItsOperations(t *testing.T) {
	c := fromFormat1(t)
	testkit.Eventually(t, "the operation to succeed", func() bool { return c.get(format1Operation).text("status") == "Succeeded" })
	c.visit("shop--v1."+format1Domain, "/").want(http.StatusNotFound)
	c.checkFormat1Apps()
	for app, pod := range map[string]string{"shop--v2": "7G9JEqdgubf05i", "cache--v1": "Zu3MyvU97fJfz8", "worker--v1": "x1PqGAniaWumQx"} {
		name, _, _ := strings.Cut(app, "--")
		c.get(appsPath+"/"+name+"/revisions/"+app+"/replicas").has("value.0.name", app+"-"+pod, "value.1", "<nil>")
	}
}

func TestSnapshotOfFormat1Loads(t *testing.T) {
	c := simulated(t)
	c.own(http.MethodPut, "/snapshot", string(testkit.Value(os.ReadFile("testdata/format1.snapshot.json"))(t))).want(http.StatusOK).has("notes", "[]")
	c.visit("shop."+format1Domain, "/").want(http.StatusOK)
	c.checkFormat1Apps()
}

// Migrations run before a snapshot is checked.
func TestDamagedSnapshotOfFormat1IsRefused(t *testing.T) {
	c := simulated(t)
	taken := string(testkit.Value(os.ReadFile("testdata/format1.snapshot.json"))(t))
	for old, edited := range map[string]string{
		`"latestRevision": true`:     `"latestRevision": false`,
		`"workload": "4zihppzix1mc"`: `"workload": ""`,
		`"verificationId"`:           `"revisions": 7, "verificationId"`,
	} {
		c.own(http.MethodPut, "/snapshot", strings.ReplaceAll(taken, old, edited)).want(http.StatusBadRequest)
	}
	c.get(environmentPath)
}

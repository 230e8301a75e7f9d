package mc_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// loggedApp has no pods, and a line a minute from 2020-01-01T00:00:00Z.
func loggedApp(t *testing.T) servertest.App {
	s := servertest.Sim(t)
	app := s.Create(simulatedApp(servertest.CDN, `"deploy": false`))
	for i, line := range []workload.LogLine{
		{Region: "DE", Pod: "a", Container: "web", Text: "one"},
		{Region: "NY", Pod: "b", Container: "worker", Text: "Two", Stderr: true},
		{Region: "DE", Pod: "a", Container: "worker", Text: "three"},
		{Region: "NY", Pod: "B", Container: "web", Text: "four"},
	} {
		line.Workload, line.Time = workload.Key{Account: "default", ID: app.ID}, time.Date(2020, 1, 1, 0, i, 0, 0, time.UTC)
		s.Telemetry.Log(line)
	}
	return app
}

func TestLogsAreFilteredOrderedAndPaged(t *testing.T) {
	app, r := loggedApp(t), &rig{t: t}
	for query, want := range map[string]string{
		"":                                     "four three Two one",
		"sort=Ascending":                       "one Two three four",
		"from=2020-01-01T00:02:00Z":            "four three",
		"pod=a,b":                              "three Two one",
		"pod=a&pod=B&container=web":            "four one",
		"source=stderr":                        "Two",
		"region=NY":                            "four Two",
		"search=T":                             "three Two",
		"orderBy=container,region":             "Two three four one",
		"orderBy=regionZone&sort=ascending":    "one three Two four",
		"limit=2&offset=1":                     "three Two",
		"offset=2147483647&container=web,none": "",
	} {
		var got []string
		for _, record := range servertest.JSON[mc.LogPage](app.Call(http.MethodGet, "/logs?to=2020-01-02&"+query, "").Want(http.StatusOK)).Items {
			got = append(got, record.Message)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", query, got, want)
		}
	}
	get := func(path string) doc { return doc(app.Call(http.MethodGet, path, "").Want(http.StatusOK).Body) }
	r.equal(get("/logs"), `{"items": [], "meta": {"currentItems": 0, "nextOffset": null}, "cursor": null}`)
	r.equal(get("/logs?from=2020-01-01&limit=2&offset=1").at("meta"), `{"currentItems": 2, "nextOffset": 3}`)
	last := get("/logs?from=2020-01-01&limit=2&offset=2")
	r.equal(last.at("meta"), `{"currentItems": 2, "nextOffset": null}`)
	r.equal(last.at("items.0"), `{"timestamp": "2020-01-01T00:01:00Z", "logId": "`+last.text("items.0.logId")+`", "message": "Two",
		"labels": {"pod": "b", "container": "worker", "source": "stderr", "region": "ny", "regionZone": "ny"}}`)

	r.equal(get("/logs/labels").at("items"), `["pod", "container", "source", "region", "regionZone"]`)
	r.equal(get("/logs/labels/Container?from=2020-01-01"), `{"items": ["web", "worker"], "meta": {"totalItems": 2}, "cursor": null}`)
	r.equal(get("/logs/labels/pod?to=2020-01-01").at("items"), `["a"]`)
	r.equal(get("/logs/labels/pod").at("items"), `[]`)
}

func TestBadLogQueriesAreRefused(t *testing.T) {
	app := loggedApp(t)
	for path, want := range map[string]string{
		"/logs?limit=1001&offset=-1&sort=up&orderBy=pod,time": "limit offset orderBy sort",
		"/logs?from=2020-01-02&to=2020-01-01":                 "from",
		"/logs?from=2020-01-02&to=soon":                       "to",
		"/logs/labels/level?from=then":                        "from labelId",
	} {
		if got := badFields(app.Call(http.MethodGet, path, "")); got != want {
			t.Errorf("%s: got problems with %q, want %q", path, got, want)
		}
	}
}

func TestLogsHaveWhatAPodWroteUntilTheAppIsDeleted(t *testing.T) {
	app := servertest.Sim(t).Create(simulatedApp(servertest.CDN))
	pod := app.WaitStatus("active").Pods()[0].Name
	testkit.Eventually(t, "the pod's line", func() bool {
		return strings.Contains(app.Call(http.MethodGet, "/logs?container=web&source=stdout&pod="+pod, "").Body, "is simulated")
	})
	app.Call(http.MethodDelete, "", "").Want(http.StatusOK)
	for _, path := range []string{"/logs", "/logs/labels", "/logs/labels/pod"} {
		app.Call(http.MethodGet, path, "").Want(http.StatusNotFound)
	}
}

package control_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestFaultHitsItsCountInTheShapeOfTheAPI(t *testing.T) {
	r := onSim(t)
	fault := testkit.Value(r.c.AddFault(r.ctx, api.Fault{Method: "get", Path: "/mc/apps/*/overview", Status: 429, RetryAfter: 7, Count: 2}))(t)
	r.Call(http.MethodGet, "/mc/apps", "").Want(http.StatusOK)
	r.Call(http.MethodDelete, "/mc/apps/a/overview", "").Want(http.StatusNotImplemented)
	r.as("test-other").Call(http.MethodGet, "/mc/apps/a/overview", "").Want(http.StatusNotFound)
	for _, path := range []string{"/mc/apps/a/overview?x=1", "/apps/a/overview"} {
		if hit := r.Call(http.MethodGet, path, "").Want(429); !strings.Contains(hit.Body, `"title":"Too Many Requests"`) || hit.Header.Get("Retry-After") != "7" {
			t.Errorf("got %v %s", hit.Header, hit.Body)
		}
	}
	r.Call(http.MethodGet, "/mc/apps/a/overview", "").Want(http.StatusNotFound)
	if listed := testkit.Value(r.c.Faults(r.ctx))(t); len(listed) != 1 || listed[0].Hits != 2 {
		t.Errorf("the faults are %+v", listed)
	}
	r.ok(r.c.DeleteFault(r.ctx, fault.ID))
	r.refused(r.c.DeleteFault(r.ctx, fault.ID), http.StatusNotFound, fault.ID)

	testkit.Value(r.c.AddFault(r.ctx, api.Fault{Path: "*", Status: 503, Message: "Away."}))(t)
	if body := r.Call(http.MethodGet, "/pullzone", "").Want(503).Body; !strings.Contains(body, `"Message":"Away."`) {
		t.Errorf("got %s", body)
	}
	r.ok(r.c.ClearFaults(r.ctx))
	r.Call(http.MethodGet, "/pullzone", "").Want(http.StatusOK)
}

func TestFaultComesBeforeTheWriteUnlessItSaysAfter(t *testing.T) {
	r := onSim(t)
	for _, fault := range []api.Fault{{Status: 500}, {Status: 500, After: true}, {Drop: true}, {Drop: true, After: true}} {
		r.ok(r.c.Reset(r.ctx))
		fault.Method = http.MethodPost
		fault = testkit.Value(r.c.AddFault(r.ctx, fault))(t)
		_, err := r.c.CreateRegistry(r.ctx, client.Registry{DisplayName: "mine", HostName: "registry.example.test"})
		entry := testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{}))(t)[0]
		written := slices.ContainsFunc(testkit.Value(r.c.Registries(r.ctx))(t), func(each client.Registry) bool { return each.DisplayName == "mine" })
		if err == nil || written != fault.After || entry.Fault != fault.ID || entry.Status != fault.Status {
			t.Errorf("%+v: got %v, written: %v, journal: %+v", fault, err, written, entry)
		}
	}
}

func TestDelayHoldsARequestThatThenSucceeds(t *testing.T) {
	r := onSim(t)
	testkit.Value(r.c.AddFault(r.ctx, api.Fault{DelayMs: 30, Count: 1}))(t)
	app := r.Create(servertest.AppJSON([]string{r.web()}))
	if entry := testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{}))(t)[0]; entry.Duration.Milliseconds() < 30 {
		t.Errorf("it took only %v", entry.Duration)
	}

	// A caller who gives up during the delay has written nothing.
	testkit.Value(r.c.AddFault(r.ctx, api.Fault{DelayMs: 600_000, Count: 1}))(t)
	journal := testkit.Value(r.c.FollowRequests(r.ctx, client.RequestFilter{Last: -1}))(t)
	defer journal.Close()
	ctx, giveUp := context.WithCancel(r.ctx)
	failed := make(chan error)
	go func() { failed <- r.c.SetAutoScaling(ctx, app.ID, mc.AutoScaling{Min: 2, Max: 2}) }()
	testkit.Eventually(t, "the fault to hit", func() bool { return testkit.Value(r.c.Faults(r.ctx))(t)[1].Hits == 1 })
	giveUp()
	if err, entry := <-failed, testkit.Value(journal.Next())(t); err == nil || entry.Status != 0 || testkit.Value(r.c.App(r.ctx, app.ID))(t).AutoScaling.Min != 1 {
		t.Errorf("got %v and %+v", err, entry)
	}
}

func TestJournalHasVendorsRequestsWithTheirReasons(t *testing.T) {
	r := onSim(t)
	r.Call(http.MethodPost, "/apps", `{"name": "a"}`).Want(http.StatusBadRequest)
	r.Call(http.MethodGet, "/pullzone?page=1", "").Want(http.StatusOK)
	testkit.Value(r.c.Apps(r.ctx))(t)
	if all := testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{}))(t); len(all) != 2 || all[1].Query != "page=1" {
		t.Fatalf("got %+v", all)
	}
	got := testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{Method: "post", Path: "/mc/app*"}))(t)
	if len(got) != 1 || got[0].Path != "/apps" || got[0].RequestBody != `{"name": "a"}` || len(got[0].Reasons) < 2 || !strings.Contains(got[0].ResponseBody, "runtimeType") {
		t.Errorf("got %+v", got)
	}
}

func TestJournalKeepsNoSecret(t *testing.T) {
	const secret = "hunter2-0123456789"
	for name, sent := range map[string]struct{ path, body, kept string }{
		"password":     {"/mc/registries", `{"displayName": "r", "passwordCredentials": {"userName": "me", "password": "SECRET"}}`, `me`},
		"token":        {"/mc/log/forwarding", `{"Token" : "SECRET", "port": 514}`, `514`},
		"escaped name": {"/mc/registries", `{"p\u0061ssword": "SECRET", "a": 41}`, `41`},
		"zone's key":   {"/pullzone", `{"Name": "zone", "OriginUrl": "https://example.test", "ZoneSecurityKey": "SECRET"}`, `example.test`},
		"broken quote": {"/mc/registries", `{"userName": "me, "password": "SECRET"}`, `userName`},
		"form":         {"/mc/registries", `user=me&PASSWORD=SECRET`, `user=me`},
		"query":        {"/mc/apps?AccessKey=SECRET&page=2", ``, `page=2`},
		"too long":     {"/mc/registries", `{"password": "SECRET", "a": "` + strings.Repeat("a", api.JournalBodyBytes) + `"}`, `password`},
		"own key":      {"/mc/apps", `{"name": "real-looking-access-key"}`, `name`},
	} {
		t.Run(name, func(t *testing.T) {
			r := onSim(t).as("real-looking-access-key")
			r.Call(http.MethodPost, strings.ReplaceAll(sent.path, "SECRET", secret), strings.ReplaceAll(sent.body, "SECRET", secret))
			journal := r.Call(http.MethodGet, "/_sim/requests?secrets=true", "").Body
			if strings.Contains(journal, secret) || strings.Contains(journal, r.Key) || !strings.Contains(journal, sent.kept) {
				t.Errorf("the journal is %.2000s", journal)
			}
		})
	}
}

func TestJournalShowsVariablesOnlyWhenAsked(t *testing.T) {
	r := onSim(t)
	app := r.Create(servertest.AppJSON([]string{r.web(variable)}))
	container := testkit.Value(r.c.App(r.ctx, app.ID))(t).Containers[0].ID
	app.Call(http.MethodPut, "/containers/"+container+"/env", `{"name": "hidden-value"}`).Want(http.StatusOK)
	r.Call(http.MethodPost, "/pullzone", `{"Name": "site", "OriginUrl": "https://me:hidden-value@origin.test"}`).Want(http.StatusCreated)
	if journal := r.Call(http.MethodGet, "/_sim/requests", "").Body; strings.Contains(journal, "hidden-value") || !strings.Contains(journal, "DATABASE") {
		t.Errorf("the journal is %s", journal)
	}
	for _, entry := range testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{Secrets: true}))(t) {
		if !strings.Contains(entry.RequestBody+entry.ResponseBody, "hidden-value") {
			t.Errorf("got %+v", entry)
		}
	}
}

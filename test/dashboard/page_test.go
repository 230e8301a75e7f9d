package dashboard

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const probed = `"probes": {"readiness": {"initialDelaySeconds": 1, "periodSeconds": 1, "httpGet": {"request": {"path": "/ready", "portNumber": 8080}}}}`

// appJSON is an app of one pod, whose container has an endpoint and these members.
func appJSON(name string, members ...string) string {
	image := workload.Image{Repository: "docker.io/library/httpd", Tag: "2"}
	container := servertest.ContainerJSON("web", image, append(members, servertest.CDN)...)
	return servertest.AppJSON([]string{container}, fmt.Sprintf(`"name": %q`, name))
}

func script(t *testing.T, s *servertest.Server, scripts ...sim.Script) {
	t.Helper()
	if err := s.Simulator().SetScripts(state.DefaultAccount, scripts); err != nil {
		t.Fatal(err)
	}
}

func write(s *servertest.Server, app servertest.App, pod, text string) {
	key := workload.Key{Account: state.DefaultAccount, ID: app.ID}
	s.Telemetry.Log(workload.LogLine{Workload: key, Region: "DE", Pod: pod, Container: "web", Run: 1, Text: text})
}

func TestMarkupIsShownAsText(t *testing.T) {
	const markup = `<img src=x class=injected>`
	s := servertest.Sim(t)
	app := s.Create(appJSON("shop", `"environmentVariables": [{"name": "GREETING", "value": "`+markup+`"}]`))
	app.WaitStatus("active")
	// This API refuses such a name, and another may not.
	s.Call(http.MethodPost, "/mc/apps", `{"name": "`+markup+`"}`).Want(http.StatusBadRequest)
	err := s.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
		spec, err := state.Workloads.Get(tx, app.ID)
		spec.Name = markup
		return errors.Join(err, state.Workloads.Put(tx, app.ID, spec))
	})
	if err != nil {
		t.Fatal(err)
	}
	page := open(newBrowser(t), t, s.BaseURL)
	seeAsText := func(selector string) {
		t.Helper()
		page.see(selector, markup)
		if page.is("document.querySelector('.injected')") {
			t.Errorf("the text of %s became an element", selector)
		}
	}

	seeAsText(".apps a")
	page.press(".apps a", markup)
	seeAsText("h1")
	page.press("a", "Logs")
	script(t, s, sim.Script{Crash: &sim.Crash{ExitCode: 1, Log: markup}})
	seeAsText(".logline")
	page.press("a", "Configuration")
	page.press("button", "Show values")
	seeAsText(".variables dd")
	page.press(".bar a", "Events")
	seeAsText(".events li")
	page.press("a", "Requests")
	page.press("summary", "POST")
	seeAsText(".bodies pre")
}

func TestFindingsComeAndGoWithoutReload(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(appJSON("shop", probed))
	page := open(newBrowser(t), t, s.BaseURL)
	page.see(".apps a", "shop")
	app.Call(http.MethodPut, "", appJSON("shop", `"environmentVariables": [{"name": "<b>_PORT", "value": "587"}]`)).Want(http.StatusOK)
	page.press(".apps a", "1 error")
	page.see(".findings .bad", "The variable <b>_PORT names the port 587")
	page.see(".findings .warn", "no-readiness-probe")
	page.press("button", "Roll back")
	page.see(".nothing", "Nothing seen so far")
}

func TestVariablesAreNotFetchedUntilAskedFor(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(appJSON("shop", `"environmentVariables": [{"name": "DSN", "value": "hunter2"}]`))
	page := open(newBrowser(t), t, s.BaseURL+"/#/apps/"+app.ID+"/configuration")
	const fetched = "performance.getEntriesByType('resource').some(r => r.name.includes('secrets'))"

	page.see(".variables", "DSN")
	if page.is(fetched) || strings.Contains(page.text(), "hunter2") {
		t.Error("the value came unasked")
	}
	page.press("button", "Show values")
	page.see(".variables", "hunter2")
	page.wait(fetched)
	page.press("button", "Hide values")
	page.seeNo("body", "hunter2")
}

func TestButtonsActOnTheApp(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(10))
	page := open(newBrowser(t), t, s.BaseURL, "status of 400")
	page.see("h1", "No apps yet")
	page.see(".note", "Simulated")
	app := s.Create(appJSON("shop"))
	page.press(".apps a", "shop")

	for _, button := range []string{"Kill", "Recreate", "Restart"} {
		old := app.WaitStatus("active").Pods()[0].Name
		page.see(".pod.good h3", old)
		page.press("button", button)
		page.seeNo(".pod h3", old)
		page.seeCount(".pod.good", 1)
	}

	page.press("button", "Send visitors")
	page.see("option", "SYD")
	page.fill("region", "SYD")
	page.fill("visitors", "7\r")
	page.seeAnswers("7 answers from " + app.Overview().Pods()[0].Name + " in DE")

	page.press("button", "Scale")
	page.fill("min", "3\r")
	page.see(".notices .bad", "min")
	page.fill("max", "3\r")
	page.seeCount(".pod.good", 3)

	page.press("button", "Undeploy")
	app.WaitStatus("inactive")
	page.see(".podless", "not deployed")
	page.press("button", "Deploy")
	page.seeCount(".pod.good", 3)

	page.press("a", "Requests")
	page.see(".requests .cause", "min")
	app.Call(http.MethodDelete, "", "")
	page.see("summary", "DELETE")
}

func TestAppOfAnotherKindShowsRevisionsWithTheirSharesAndNoVendorButtons(t *testing.T) {
	s := servertest.Sim(t)
	spec := workload.Spec{Key: workload.Key{Account: state.DefaultAccount, ID: "other"}, Name: "other", Kind: "other"}
	for _, name := range []string{"blue", "green"} {
		container := workload.Container{Name: "web", Image: workload.Image{Repository: "docker.io/library/httpd", Tag: name}}
		spec.Revisions = append(spec.Revisions, workload.Revision{
			Name: name, Template: workload.PodTemplate{Containers: []workload.Container{container}},
			Scale: workload.Scale{Min: 1, Max: 1}, Placement: workload.Placement{Required: []string{"DE"}},
		})
	}
	route := workload.Route{Key: spec.Key, Hosts: []string{"other.localhost"}, Targets: []workload.Target{
		{Workload: spec.ID, Revision: "blue", Port: 80, Weight: 3}, {Workload: spec.ID, Revision: workload.LatestRevision, Port: 80, Weight: 1},
	}}
	err := s.Store.Update(spec.Account, func(tx *state.Tx) error {
		return errors.Join(state.Workloads.Put(tx, spec.ID, spec), state.Routes.Put(tx, route.ID, route))
	})
	if err != nil {
		t.Fatal(err)
	}
	page := open(newBrowser(t), t, s.BaseURL+"/#/apps/other")
	page.see(`[aria-label="Pods of blue"] .pod.good`, "httpd:blue")
	page.see(`[aria-label="Pods of green"] .pod.good`, "httpd:green")
	page.see(`[aria-label="Pods of blue"] .chip`, "75% of visitors")
	page.see(`[aria-label="Pods of green"] .chip`, "25% of visitors")
	page.see(".buttons button", "Restart")
	page.seeNo(".buttons button", "Scale")
	page.seeNo(".buttons button", "Undeploy")
}

func TestUpdatesLeaveFocusAndSelectionAlone(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(appJSON("shop", probed))
	page := open(newBrowser(t), t, s.BaseURL+"/#/apps/"+app.ID)
	pod := app.WaitStatus("active").Pods()[0].Name

	page.see(".pod.good h3", pod)
	page.is("%s.focus(), getSelection().selectAllChildren(%s)", find("button", "Kill"), find("h3", pod))
	script(t, s, sim.Script{FailProbes: []workload.ProbeRole{workload.Readiness}})
	page.see(".pod.bad .probe .cause", "/ready")
	if !page.is("document.activeElement.textContent === 'Kill' && String(getSelection()).trim() === %q", pod) {
		t.Error("a failing probe took the focus or the selection")
	}

	page.press("a", "Logs")
	write(s, app, "first", "apples")
	write(s, app, "second", "pears")
	page.see(".logline", "pears")
	page.fill("text", "app")
	page.seeNo(".logline", "pears")
	write(s, app, "second", "more apples")
	page.see(".logline", "more apples")
	run(page, chromedp.KeyEvent("les"))
	if !page.is("document.activeElement.value === 'apples'") {
		t.Error("a new line took the focus from the filter")
	}
	page.fill("pod", "first")
	page.seeCount(".logline", 1)
}

func TestKeyIsAskedForOnceAndNotKept(t *testing.T) {
	const key = "öpen sesame"
	s := servertest.Sim(t, func(c *server.Config) { c.AccessKey = key })
	s.Create(appJSON("shop"))
	browser := newBrowser(t)
	page := open(browser, t, s.BaseURL, "status of 401", "ERR_CONNECTION")

	page.fill("key", "wrong\r")
	page.see("[role=alert]", "not the one")
	page.fill("key", key+"\r")
	page.see(".apps a", "shop")
	if page.is("document.cookie || JSON.stringify([localStorage, sessionStorage]).includes('sesame')") {
		t.Error("a script can read the cookie or the key")
	}

	s.Stop()
	s.Start()
	second := open(browser, t, s.BaseURL, "status of 401")
	second.press(".apps a", "shop")
	second.press("button", "Undeploy")
	second.see(".heading .pill", "Inactive")
	second.press("button", "Lock")
	second.see("h1", "Enter the access key")
	page.see("h1", "Enter the access key")
}

func TestPageSaysWhatIsAwayAndCatchesUp(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(appJSON("shop"))
	page := open(newBrowser(t), t, s.BaseURL+"/#/requests", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	page.see("summary", "POST")

	s.Stop()
	page.see(".note", "bunnysim is away")
	s.Start()
	app.Call(http.MethodGet, "/autoscaling", "").Want(http.StatusOK)
	page.see("summary", "/autoscaling")
	page.seeCount("summary", 1)
	page.seeNo(".note", "bunnysim is away")

	s.Simulator().SetAway(true)
	page.see(".note", "runtime is unreachable")
	s.Simulator().SetAway(false)
	page.seeNo(".note", "runtime is unreachable")
}

func TestMoreTabsThanConnectionsStayLiveAndFitANarrowWindow(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(appJSON(strings.Repeat("long", 12), probed))
	browser := newBrowser(t)
	var pages []tab
	at := "apps/" + app.ID
	for _, place := range []string{"", "events", "requests", at, at + "/logs", at + "/events", at + "/configuration"} {
		page := open(browser, t, s.BaseURL+"/#/"+place)
		run(page, chromedp.EmulateViewport(360, 700))
		pages = append(pages, page)
	}

	app.Call(http.MethodPatch, "", `{"name": "renamed-`+strings.Repeat("long", 12)+`"}`).Want(http.StatusOK)
	pages[3].press("button", "Restart")
	pages[3].see(".notices", "Restarting")
	pages[1].see(".events", "renamed-")
	pages[2].see("summary", "PATCH")
	for i, page := range pages {
		if i != 2 {
			page.see("main", "renamed-")
		}
		if page.is("document.documentElement.scrollWidth > document.documentElement.clientWidth") {
			t.Errorf("tab %d scrolls sideways", i)
		}
	}
}

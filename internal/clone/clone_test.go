package clone_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/clone"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const key = "made-up-key-of-the-source-account"

// account is a source with one of everything.
type account struct {
	*servertest.Server
	app servertest.App
	// paths are those of its resources.
	paths []string
}

func newAccount(t *testing.T) account {
	a := account{Server: servertest.Sim(t)}
	create := func(list, body string) string {
		id := servertest.JSON[struct{ ID json.Number }](a.Call("POST", list, body).Want(http.StatusCreated)).ID.String()
		a.paths = append(a.paths, list+"/"+id)
		return id
	}
	registry := create("/mc/registries", `{"displayName": "Ours", "type": "oci", "hostName": "registry.example.test"}`)
	a.app = a.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "acme/web", Tag: "1"},
		`"imageRegistryId": "`+registry+`"`,
		`"environmentVariables": [{"name": "PASSWORD", "value": "hush"}]`, `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`,
		`"probes": {"readiness": {"httpGet": {"request": {"path": "/", "portNumber": 8080}}}}`,
		`"endpoints": [
			{"displayName": "www", "cdn": {"stickySessions": {"enabled": true, "sessionHeaders": ["X-User"]}, "portMappings": [{"containerPort": 8080}]}},
			{"displayName": "inside", "internalIp": {"portMappings": [{"containerPort": 8080}]}}]`,
	)}, `"volumes": [{"name": "data", "size": 1}]`, `"terminationGracePeriodSeconds": 7`, `"rollingUpdateFailurePolicy": "complete"`))
	a.app.Call("POST", "/undeploy", "")
	a.app.Wait("no pods", func(o servertest.Overview) bool { return o.Status == "inactive" && len(o.Pods()) == 0 })
	www := a.app.Endpoints()[0]
	a.paths = append(a.paths, "/mc/apps/"+a.app.ID, "/pullzone/"+www.PullZoneID)
	front := create("/pullzone", `{"Name": "front", "MagicContainersAppId": "`+a.app.ID+`", "MagicContainersEndpointId": "`+www.ID+`",
		"ZoneSecurityKey": "hush", "CacheControlMaxAgeOverride": 0,
		"EdgeRules": [{"ActionType": 4, "Enabled": true, "Triggers": [{"Type": 0, "PatternMatches": ["*/admin"]}]}]}`)
	a.Call("POST", "/pullzone/"+front+"/addHostname", `{"Hostname": "shop.example.test"}`).Want(http.StatusNoContent)
	create("/storagezone", `{"Name": "shop-files", "Region": "DE", "ReplicationRegions": ["NY"]}`)
	create("/dnszone", `{"Domain": "example.test", "Records": [{"Type": 7, "Name": "shop", "PullZoneId": `+front+`},
		{"Type": 3, "Ttl": 0, "Value": "x", "EnviromentalVariables": [{"Name": "A", "Value": "hush"}]}]}`)
	return a
}

func run(t *testing.T, target *servertest.Server, from string, secrets bool) (string, error) {
	var out strings.Builder
	sim := client.New(target.BaseURL, target.Key)
	defer sim.Close()
	err := clone.Run(t.Context(), sim, &out, clone.Options{From: from, Key: key, Secrets: secrets})
	return out.String(), err
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// before puts a handler in front of a source. It passes on what it does not answer, and fails the test on anything but a GET.
func before(t *testing.T, source *servertest.Server, answers func(http.ResponseWriter, *http.Request) bool) string {
	proxy := httputil.NewSingleHostReverseProxy(testkit.Value(url.Parse(source.BaseURL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("AccessKey") != key {
			t.Errorf("the source got %s %s with the headers %v", r.Method, r.URL, r.Header)
		}
		if !answers(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestCopyAnswersAsItsSourceAndCanBeDeployed(t *testing.T) {
	testkit.Slow(t)
	source, target := newAccount(t), servertest.Sim(t)
	out := testkit.Value(run(t, target, source.BaseURL, true))(t)
	wantIn(t, out, `copied   app "test" (`+source.app.ID+`)`, "have the same shape")

	// Times and the servers' own ports are all that may differ.
	local := cmp.FilterPath(func(p cmp.Path) bool {
		return slices.Contains([]string{`["DateCreated"]`, `["DateModified"]`, `["createdAt"]`, `["StorageHostname"]`}, p.Last().String())
	}, cmp.Ignore())
	read := func(s *servertest.Server, path string) (value any) {
		body := s.Call("GET", path, "").Want(http.StatusOK).Body
		testkit.Must(t, json.Unmarshal([]byte(strings.ReplaceAll(body, s.BaseURL[strings.LastIndex(s.BaseURL, ":"):]+`"`, `"`)), &value))
		return value
	}
	for _, path := range source.paths {
		if diff := cmp.Diff(read(source.Server, path), read(target, path), local); diff != "" {
			t.Errorf("%s (-source +copy):\n%s", path, diff)
		}
	}
	app := target.App(source.app.ID)
	wantIn(t, app.Call("GET", "/volumes", "").Body, servertest.JSON[struct{ Items []struct{ ID string } }](source.app.Call("GET", "/volumes", "")).Items[0].ID)
	target.Call("PUT", "/_sim/snapshot", target.Call("GET", "/_sim/snapshot", "").Body).Want(http.StatusOK)

	app.Call("POST", "/deploy", "").Want(http.StatusOK)
	target.Clock.Advance(time.Minute)
	app.WaitStatus("active")
	app.Visit("GET", "/").Want(http.StatusOK)
	target.Visit("GET", "shop.example.test", "/").Want(http.StatusOK)
}

func TestSecretsStayBehindAndTheKeyAlways(t *testing.T) {
	source := newAccount(t)
	source.app.Call("POST", "/deploy", "")
	holder := source.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "acme/web", Tag: "1"},
		`"environmentVariables": [{"name": "BUNNY_API_KEY", "value": "`+key+`"}]`)}))
	password := servertest.JSON[[]struct{ Password string }](source.Call("GET", "/storagezone", ""))[0].Password
	for _, secrets := range []bool{false, true} {
		target := servertest.Sim(t)
		out := testkit.Value(run(t, target, before(t, source.Server, func(http.ResponseWriter, *http.Request) bool { return false }), secrets))(t)
		wantIn(t, out, "Databases, edge scripts and Shield")
		if strings.Contains(out, "still lead to production") != secrets {
			t.Errorf("with secrets %v:\n%s", secrets, out)
		}
		stored := string(testkit.Value(os.ReadFile(target.Store.Path()))(t))
		for text, want := range map[string]bool{"hush": secrets, password: secrets, key: false, "BUNNY_API_KEY": true} {
			if strings.Contains(stored, text) != want || strings.Contains(out+target.Log(), text) {
				t.Errorf("with secrets %v, %s should be stored: %v, and never shown", secrets, text, want)
			}
		}
		if status := target.App(holder.ID).WaitStatus("inactive"); len(status.Pods()) > 0 {
			t.Errorf("the copy has pods: %+v", status)
		}
	}
}

func TestKeyIsTakenOutOfARuleWithANotice(t *testing.T) {
	source, target := servertest.Sim(t), servertest.Sim(t)
	source.Call("POST", "/pullzone", `{"Name": "front", "OriginUrl": "http://127.0.0.1", "EdgeRules": [{"ActionType": 6, "Enabled": true,
		"ActionParameter1": "AccessKey", "ActionParameter2": "`+key+`", "Triggers": [{"Type": 0, "PatternMatches": ["*"]}]}]}`).Want(http.StatusCreated)
	wantIn(t, testkit.Value(run(t, target, source.BaseURL, false))(t), "API key was taken out")
	if body := target.Call("GET", "/pullzone", "").Body; strings.Contains(body, key) {
		t.Errorf("the key is in %s", body)
	}
}

func TestSecondCloneReplacesNothing(t *testing.T) {
	source, target := newAccount(t), servertest.Sim(t)
	testkit.Value(run(t, target, source.BaseURL, false))(t)
	target.App(source.app.ID).Call("PATCH", "", `{"name": "edited"}`).Want(http.StatusOK)
	if out := testkit.Value(run(t, target, source.BaseURL, false))(t); strings.Contains(out, "copied   ") {
		t.Error(out)
	}
	wantIn(t, target.App(source.app.ID).Call("GET", "", "").Body, "edited")
}

func TestDifferencesAreListedWithoutValuesAndARefusalStopsNothingElse(t *testing.T) {
	source, target := newAccount(t), servertest.Sim(t)
	throttled := false
	from := before(t, source.Server, func(w http.ResponseWriter, r *http.Request) bool {
		if !throttled && !testing.Short() {
			throttled = true
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}
		body, ok := map[string]string{
			"/dnszone?page=1&perPage=1000": `{"Items": [{"Id": 7}], "HasMoreItems": true}`,
			"/dnszone?page=2&perPage=1000": `{"Items": [{"Id": 8}], "HasMoreItems": true}`,
			"/dnszone?page=3&perPage=1000": `{"Items": [{"Id": 8}], "HasMoreItems": true}`,
			"/dnszone/7":                   `{"Id": 7, "Domain": "bad\u001b[2J", "Records": []}`,
			"/dnszone/8": `{"Id": 8, "Domain": "new.test", "DateCreated": "2030-01-02T03:04:05", "SoaEmail": null, "Extra": {"private": 1},
				"Records": [{"Id": 9, "Type": 3, "Value": "private", "private.host": true}]}`,
		}[r.URL.RequestURI()]
		if ok {
			_, _ = fmt.Fprint(w, body)
		}
		return ok
	})
	out, err := run(t, target, from, false)
	wantIn(t, fmt.Sprint(err), "1 of ")
	wantIn(t, strings.Join(strings.Fields(out), " "), `refused DNS zone "bad\x1b[2J" (7)`, `copied DNS zone "new.test" (8)`,
		"/dnszone/{id} Extra object absent", "/dnszone/{id} SoaEmail null string", "/dnszone/{id} Records[].Ttl absent number", "Records[].* boolean absent")
	if strings.Contains(out, "private") {
		t.Errorf("a value is shown:\n%s", out)
	}
}

func TestSourceThatFailsOrRedirectsCopiesNothing(t *testing.T) {
	source, target := newAccount(t), servertest.Sim(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	for status, reason := range map[int]string{http.StatusFound: "302", http.StatusUnauthorized: clone.KeyVariable, http.StatusOK: "not JSON"} {
		_, err := run(t, target, before(t, source.Server, func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/dnszone" {
				http.Redirect(w, r, elsewhere.URL, status)
			}
			return r.URL.Path == "/dnszone"
		}), false)
		wantIn(t, fmt.Sprint(err), "nothing was copied", reason)
	}
	wantIn(t, target.Call("GET", "/mc/apps", "").Body, `"items":[]`)
}

func TestAnotherZoneOfTheSameIDIsNotTakenForTheCopy(t *testing.T) {
	source, target := servertest.Sim(t), servertest.Sim(t)
	for server, name := range map[*servertest.Server]string{source: "theirs", target: "ours"} {
		server.Call("POST", "/storagezone", `{"Name": "`+name+`", "Region": "DE"}`).Want(http.StatusCreated)
	}
	wantIn(t, testkit.Value(run(t, target, source.BaseURL, false))(t), `skipped  storage zone "theirs"`, `its ID is taken by "ours"`)
}

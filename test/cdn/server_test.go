package cdn_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestTheMainPortSpeaksHTTPSUnderEachLocalName(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(100))
	app, get := simApp(s.Client), browserOf(t, s.Client)
	for _, host := range []string{app.Endpoints()[0].PublicHost, "shop.localhost"} {
		wantHeaders(t, get("https://"+host+"/").Want(http.StatusOK), "CDN-PullZone", app.Endpoints()[0].PullZoneID)
	}
	wantText(t, s.Call(http.MethodGet, "/_sim/cdn/visits?limit=1", "").Want(http.StatusOK).Body,
		`{"name":"X-Forwarded-Proto","value":"https"}`, `{"name":"Cdn-Ja4","value":"t13d`, `{"name":"Host","value":"shop.localhost"}`)
}

func TestTheCacheOutlastsARolloutButNotARestartOrAReset(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(100))
	app := simApp(s.Client)
	create := func() {
		s.Call(http.MethodPost, handMadeZone(s.Client, app, "front"), `{"CacheControlMaxAgeOverride": 1000000}`).Want(http.StatusOK)
	}
	want := func(verdict string) {
		t.Helper()
		app.WaitStatus("active")
		wantHeaders(t, s.Visit(http.MethodGet, "front.localhost", "/").Want(http.StatusOK), "CDN-Cache", verdict)
	}
	create()
	want("MISS")
	app.Call(http.MethodPost, "/restart", "").Want(http.StatusOK)
	want("HIT")
	s.Stop()
	s.Start()
	want("MISS")
	s.Call(http.MethodPost, "/_sim/reset", "")
	app = simApp(s.Client)
	create()
	want("MISS")
}

func TestLenientCDNIsAPlainProxy(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(100), func(c *server.Config) { c.Lenient = []string{"cdn"} })
	s.Call(http.MethodPost, handMadeZone(s.Client, simApp(s.Client), "front"), `{"BlockRootPathAccess": true}`).Want(http.StatusOK)
	wantHeaders(t, s.Visit(http.MethodGet, "front.localhost", "/").Want(http.StatusOK), "CDN-Cache", "")
}

func TestAGeneratedZoneOfFormat1LetsCookiesPassAndCachesNoPage(t *testing.T) {
	stored := testkit.Value(os.Open("../recovery/testdata/format1.db.gz"))(t)
	defer stored.Close()
	dir, data := t.TempDir(), testkit.Value(io.ReadAll(testkit.Value(gzip.NewReader(stored))(t)))(t)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, state.FileName), data, 0o600))
	// A simulated pod sets no cookie, so the zone is led to this for the login.
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "user="+r.FormValue("user"))
		fmt.Fprint(w, "hello ", r.Header.Get("Cookie"))
	}))
	defer login.Close()
	s := servertest.Sim(t, servertest.TimeScale(100), func(c *server.Config) {
		c.DataDir, c.AllowOrigins = dir, []string{login.Listener.Addr().String()}
	})
	check := func(app servertest.App) {
		t.Helper()
		app.WaitStatus("active")
		wantText(t, s.Call(http.MethodGet, "/pullzone/"+app.Endpoints()[0].PullZoneID, "").Body, `"DisableCookies":false`, `"EnableSmartCache":true`)
		acting := s.Call(http.MethodGet, "/_sim/cdn/zones?zone="+app.Endpoints()[0].PullZoneID, "").Want(http.StatusOK).Body
		if strings.Contains(acting, "DisableCookies") {
			t.Errorf("the zone strips cookies: %s", acting)
		}
		wantHeaders(t, app.Visit(http.MethodGet, "/").Want(http.StatusOK), "CDN-Cache", "BYPASS")

		zone := "/pullzone/" + app.Endpoints()[0].PullZoneID
		name := servertest.JSON[struct{ Name string }](s.Call(http.MethodPost, zone, `{"OriginType": 0, "OriginUrl": "`+login.URL+`"}`).Want(http.StatusOK)).Name
		for _, user := range []string{"ann", "bob"} {
			wantHeaders(t, s.Visit(http.MethodGet, name+".localhost", "/login?user="+user), "Set-Cookie", "user="+user)
			wantText(t, s.Visit(http.MethodGet, name+".localhost", "/", "Cookie", "user="+user).Body, "hello user="+user)
		}
	}
	check(s.App("TefJNZxhDLSWq0S"))

	s.Call(http.MethodPut, "/_sim/snapshot", string(testkit.Value(os.ReadFile("../../internal/api/control/testdata/format1.json"))(t))).Want(http.StatusOK)
	check(s.App(servertest.JSON[struct{ Items []struct{ ID string } }](s.Call(http.MethodGet, "/mc/apps", "")).Items[0].ID))
}

func TestTheCommandsShowVisitsAndPurge(t *testing.T) {
	testkit.Slow(t)
	s := servertest.Sim(t, servertest.TimeScale(100))
	s.Call(http.MethodPost, handMadeZone(s.Client, simApp(s.Client), "front"), `{"CacheControlMaxAgeOverride": 1000000}`).Want(http.StatusOK)
	run := func(args ...string) string {
		output, _ := servertest.Command(t, append(args, "--url="+s.BaseURL)...).CombinedOutput() // The text tells of a failure.
		return string(output)
	}
	wantText(t, run("visits"), "No visits yet")
	s.Visit(http.MethodGet, "front.localhost", "/?page=1", "Authorization", "hush")
	s.Visit(http.MethodGet, "front.localhost", "/?page=2", "Authorization", "hush")
	wantText(t, run("visits", "Shop"), "200 MISS", "200 HIT", "CacheControlMaxAgeOverride", `! The query "page=2" got the copy`)
	wantText(t, run("visits", "front", "--headers"), "Key: /", "To the origin", "Authorization: ***")
	if lines := run("visits", "--tail=1", "--json"); strings.Count(lines, "\n") != 1 || !strings.Contains(lines, `"cache":"HIT"`) {
		t.Errorf("the last visit is %s", lines)
	}
	wantText(t, run("visits", "other"), `no pull zone "other"`)
	wantText(t, run("purge", "Shop"), "Purged 1 cached answer.")
}

package cdn_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestRulesThatAnswerInTheOriginsPlace(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.get("/admin/users").is(http.StatusOK)
	z.rule("/admin/*", 4, "", "", `"Description": "no admin"`)
	z.rule("/old/*", 1, "https://new.test/%{Path.1-}", "308")
	z.rule("/moved", 1, "https://{{hostname}}/new", "")
	z.rule("http://*/secure", 0, "", "")
	z.rule("/open", 4, "", "", `"Enabled": false`)
	for _, uri := range []string{"/admin/users", "//admin/users", "/x/../admin/users", "/%61dmin/users"} {
		z.get(uri).is(http.StatusForbidden, `"no admin" blocks`)
	}
	z.get("/old/a/b?c=1").is(http.StatusPermanentRedirect).has("Location", "https://new.test/a/b?c=1")
	z.get("/moved").is(http.StatusMovedPermanently).has("Location", "https://"+z.host()+"/new")
	z.get("/secure").is(http.StatusMovedPermanently).has("Location", "https://"+z.host()+"/secure")
	z.get("/open").is(http.StatusOK)
	expect(t, "requests", 2, r.requests())
}

func TestTheFirstMatchOfATypeWinsButAllHeadersAreSet(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.rule("*", 16, "5", "", `"OrderIndex": 2`)
	z.rule("*", 16, "3600", "", `"OrderIndex": 1, "ExtraActions": [{"ActionType": 5, "ActionParameter1": "x-one", "ActionParameter2": "{{country_code}}"}]`)
	z.rule("*", 16, "7", "", `"OrderIndex": 1`)
	z.rule("*", 5, "X-Two", "%{Query.a}")
	z.rule("*", 5, "Server", "")
	z.get("/?a=1").cache("MISS").has("Cache-Control", "public, max-age=3600", "X-One", "DE", "X-Two", "1", "Server", "")
	z.get("/?a=2%0D%0AX-Three:+3").cache("HIT").has("X-Two", "2X-Three: 3", "X-Three", "")
}

func TestRulesThatChangeTheOriginsRequest(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.rule("*", 6, "Host", "inner.test")
	z.rule("*", 6, "via", "")
	z.rule("*", 6, "X_From_Rule", "%{User.IP}")
	z.rule("/static/*", 37, "", "")
	z.get("/", "Cookie", "a=1")
	r.appGot("Host", "inner.test", "Via", "", "X_From_Rule", "127.0.0.1", "Cookie", "a=1")
	z.get("/static/a", "Cookie", "a=1")
	r.appGot("Cookie", "")
}

func TestRulesThatChangeTheAnswer(t *testing.T) {
	r := newRig(t)
	z := r.zone(`"IgnoreQueryStrings": false`)
	r.answers("hello", "Cache-Control", "max-age=60", "Content-Type", "image/png")
	for action, parameter := range map[int]string{7: "", 10: "9", 11: "", 13: "", 14: "418", 25: "private, no-store", 26: ""} {
		z.rule(fmt.Sprint("/", action), action, parameter, "")
	}
	z.get("/7").has("Content-Disposition", "attachment")
	z.get("/10").has("Cache-Control", "public, max-age=9")
	z.get("/11?a").cache("MISS")
	z.get("/11?b").cache("HIT")
	z.get("/13", "Accept-Encoding", "gzip").has("Content-Encoding", "gzip")
	z.get("/14").is(http.StatusTeapot, "hello").has("CDN-RequestPullCode", "200")
	z.get("/25").has("Cache-Control", "private, no-store")
	z.get("/26").has("Cache-Control", "")
}

func TestARuleSetsTheCacheTimeAndOneOfZeroStillServesWhatIsStored(t *testing.T) {
	r := newRig(t)
	z := r.zone(`"CacheControlMaxAgeOverride": 0`)
	z.rule("/kept/*", 3, "60", "", `"OrderIndex": 1`)
	z.get("/other").cache("BYPASS")
	z.get("/kept/a").cache("MISS").has("Cache-Control", "public, max-age=60")
	z.rule("*", 3, "0", "")
	z.get("/kept/a").cache("HIT")
	z.get("/kept/b").cache("BYPASS")
	r.advance(time.Minute)
	z.get("/kept/a").cache("BYPASS")
}

func TestRulesTurnTokensOnAndOff(t *testing.T) {
	z := newRig(t).zone()
	z.rule("/paid/free/*", 8, "", "")
	z.rule("/paid/*", 9, "", "")
	z.get("/").is(http.StatusOK)
	z.get("/paid/a").is(http.StatusForbidden, "token")
	z.set(`"ZoneSecurityEnabled": true`)
	z.get("/paid/free/a").is(http.StatusOK)
}

func TestRulesCanDependOnTheAnswer(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.rule("", 1, "/sorry", "302", `"Triggers": [{"Type": 8, "PatternMatches": ["404"]}, {"Type": 13, "PatternMatches": ["*"]}]`)
	z.rule("", 3, "0", "", `"Triggers": [{"Type": 2, "Parameter1": "content-type", "PatternMatches": ["text/html*"]}]`)
	z.rule("", 5, "X-Fine", "yes", `"Triggers": [{"Type": 8, "PatternMatches": ["2*"]}]`)
	z.get("/").cache("MISS").has("X-Fine", "yes")
	z.get("/").cache("HIT").has("X-Fine", "yes")
	r.answers("<p>", "Content-Type", "text/html; charset=utf-8")
	z.get("/page").cache("BYPASS")
	r.answers("", "Status", "404")
	z.get("/gone").is(http.StatusFound).has("Location", "/sorry", "X-Fine", "")
	r.ready(false)
	z.get("/down").is(http.StatusFound)
}

func TestWhatIsOnlyStoredBringsAWarningUntilItIsTurnedOff(t *testing.T) {
	r := newRig(t)
	z := r.zone(`"OptimizerEnabled": true, "MiddlewareScriptId": 7, "LimitRatePerSecond": 0.0`)
	z.rule("*", 21, "1", "", `"Description": "script"`)
	z.rule("pattern:%b()", 4, "", "", `"Description": "balanced"`)
	z.rule("*", 3, "soon", "", `"Description": "vague"`)
	found := r.found(workload.FindingNotEmulated)
	wantText(t, "the findings", found, "OptimizerEnabled", "MiddlewareScriptId", `"script", the action RunEdgeScript is only stored`, "lacks %b", `"soon" is not a number`)
	expect(t, "number", 5, strings.Count(found, "\n"))
	z.get("/()").is(http.StatusOK)
	z.set(`"OptimizerEnabled": false`)
	expect(t, "number", 4, strings.Count(r.found(workload.FindingNotEmulated), "\n"))
}

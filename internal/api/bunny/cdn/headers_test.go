package cdn_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestTheOriginGetsTheCDNsHeadersInPlaceOfTheVisitors(t *testing.T) {
	r := newRig(t)
	z := r.generated
	got := z.get("/a%2Fb?x=1;y=%zz", "X-Forwarded-For", "192.0.2.1", "X-Real-IP", "192.0.2.1", "Via", "mine", "CDN-JA4", "forged",
		"CDN-RequestStateCode", "XX", "Cookie", "a=1", "Authorization", "mine", "X-Custom", "kept")
	expect(t, "URI", "/a%2Fb?x=1;y=%zz", r.asked().RequestURI)
	r.appGot("Host", z.host(), "CDN-Host", z.host(), "X-Real-IP", "127.0.0.1", "X-Forwarded-For", "127.0.0.1", "X-Forwarded-Proto", "http",
		"Via", "BunnyCDN", "CDN-PullZoneId", fmt.Sprint(z.ID), "CDN-RequestId", got.header.Get("CDN-RequestId"), "CDN-RequestCountryCode", "DE",
		"CDN-RequestStateCode", "", "CDN-MobileDevice", "false", "CDN-ServerId", "1234", "CDN-ServerZone", "DE", "CDN-LoopCount", "1",
		"CDN-ProxyVer", "1.71", "CDN-JA4", "", "Cookie", "a=1", "Authorization", "mine", "X-Custom", "kept",
		"X-Forwarded-Host", "", "X-Forwarded-Port", "", "Forwarded", "", "True-Client-IP", "")
	if ids := r.asked().Header.Get("CDN-RequestId") + " " + r.asked().Header.Get("CDN-ConnectionId"); !regexp.MustCompile(`^[0-9a-f]{32} \d+$`).MatchString(ids) {
		t.Errorf("the request's and the connection's IDs are %q", ids)
	}

	z.get("/", "X-Bunnysim-Region", "la", "X-Bunnysim-Ip", "203.0.113.9", "User-Agent", "Mozilla/5.0 (iPhone) Mobile/15E148").has("Server", "BunnyCDN-LA1-1234")
	r.appGot("CDN-RequestCountryCode", "US", "CDN-RequestStateCode", "CA", "CDN-ServerZone", "LA", "X-Real-IP", "203.0.113.9", "CDN-MobileDevice", "true")
	z.get("/", "X-Bunnysim-Country", "fr").has("CDN-RequestCountryCode", "FR")
	z.get("/", "X-Bunnysim-Country", "France").is(http.StatusBadRequest, "such as DE")
	z.get("/", "CDN-LoopCount", "3").is(http.StatusOK)
	z.get("/", "CDN-LoopCount", "4").is(http.StatusLoopDetected)
}

func TestACustomHostnameIsHiddenFromTheOriginUnlessTheZoneSaysOtherwise(t *testing.T) {
	r := newRig(t)
	z := r.zone(`"CacheControlMaxAgeOverride": 0`)
	z.addHostname("*.example.test")
	for _, step := range [][2]string{{``, z.Name + ".b-cdn.net"}, {`"OriginHostHeader": "inner.test"`, "inner.test"}, {`"AddHostHeader": true`, "www.example.test"}} {
		z.set(step[0])
		z.get("/", "Host", "www.example.test").is(http.StatusOK)
		r.appGot("Host", step[1], "CDN-Host", "www.example.test")
	}
}

func TestSomeOfTheVisitorsHeadersNeverReachTheOrigin(t *testing.T) {
	r := newRig(t)
	conditions := []string{"Range", "bytes=0-1", "If-Range", `"a"`, "If-Match", `"a"`, "If-None-Match", `"a"`, "If-Modified-Since", "x", "If-Unmodified-Since", "x"}
	others := []string{"X_Api_Version", "2", "Keep-Alive", "5", "TE", "trailers", "Upgrade", "other", "Connection", "upgrade", "X-HTTP-Method-Override", "PUT"}
	r.generated.send(http.MethodHead, "/", append(conditions, others...)...).is(http.StatusOK).has("Content-Length", "5")
	expect(t, "method", http.MethodGet, r.asked().Method)
	for i := 0; i < len(conditions); i += 2 {
		r.appGot(conditions[i], "", others[i], "")
	}

	response, err := r.generated.open(http.MethodPost, "/", strings.NewReader("an order"), append(conditions, "X-HTTP-Method-Override", "PUT", "Expect", "100-continue")...)
	testkit.Must(t, err)
	response.Body.Close()
	r.appGot(append(conditions, "X-HTTP-Method-Override", "PUT", "Expect", "", "Content-Length", "8")...)
}

func TestTheOriginIsAskedToCompressWhatIsCompressible(t *testing.T) {
	r := newRig(t)
	for request, want := range map[string]string{
		"GET /page": "zstd, br, gzip", "GET /a.css": "zstd, br, gzip", "GET /a.png": "identity",
		"PUT /page": "identity", "PATCH /page": "identity", "DELETE /page": "identity", "POST /page": "deflate",
	} {
		method, uri, _ := strings.Cut(request, " ")
		r.generated.send(method, uri, "Accept-Encoding", "deflate")
		expect(t, request, want, r.asked().Header.Get("Accept-Encoding"))
	}
	r.generated.get("/b.css", "Range", "bytes=0-1")
	r.appGot("Accept-Encoding", "identity")
}

func TestTheVisitorGetsTheCDNsHeaders(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	r.answers("moved", "Status", "301", "Server", "mine", "Location", "/new")
	for verdict, pod := range []string{"pod-1", ""} {
		got := z.get("/").has("Server", "BunnyCDN-DE1-1234", "CDN-PullZone", fmt.Sprint(z.ID), "CDN-RequestCountryCode", "DE", "CDN-Status", "301",
			"CDN-Cache", []string{"MISS", "HIT"}[verdict], "CDN-ProxyVer", "1.71", "CDN-RequestPullSuccess", "True", "CDN-RequestPullCode", "301",
			"Location", "/new", "X-Bunnysim-Pod", pod)
		if times := got.header.Get("CDN-CachedAt") + " " + got.header.Get("CDN-RequestTime"); !regexp.MustCompile(`^\d\d/\d\d/\d{4} \d\d:\d\d:\d\d \d+$`).MatchString(times) {
			t.Errorf("the times are %q", times)
		}
	}
	r.ready(false)
	z.get("/other").is(http.StatusServiceUnavailable, "It is stopped.").has("CDN-RequestPullSuccess", "False", "CDN-Status", "503")
}

func TestAnAnswerWithoutATypeGetsNone(t *testing.T) {
	r := newRig(t)
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		fmt.Fprint(w, "<html>")
	})
	z := r.zone()
	z.get("/").cache("MISS").has("Content-Type", "")
	z.get("/").cache("HIT").has("Content-Type", "")
}

func TestOnlyTheListedExtensionsAreSharedWithOtherPages(t *testing.T) {
	z := newRig(t).zone()
	got := z.get("/font.WOFF2").has("Access-Control-Allow-Origin", "*")
	wantText(t, "the lists", got.header.Get("Access-Control-Allow-Headers")+got.header.Get("Access-Control-Expose-Headers"), "Range")
	z.get("/data.json").has("Access-Control-Allow-Origin", "")
	z.set(`"EnableAccessControlOriginHeader": false`)
	z.get("/font.WOFF2").has("Access-Control-Allow-Origin", "")
}

func TestAHandMadeZoneStripsCookiesFromAnswersOnly(t *testing.T) {
	r := newRig(t)
	r.answers("welcome", "Set-Cookie", "session=1")
	r.generated.send(http.MethodPost, "/login").has("Set-Cookie", "session=1")
	r.zone().send(http.MethodPost, "/login", "Cookie", "old=1").has("Set-Cookie", "")
	r.appGot("Cookie", "old=1")
}

func TestACopyNeverHandsOutTheFirstVisitorsCookie(t *testing.T) {
	r := newRig(t)
	r.answers("a style", "Set-Cookie", "session=1")
	r.generated.get("/a.css").cache("MISS").has("Set-Cookie", "session=1")
	r.generated.get("/a.css").cache("HIT").has("Set-Cookie", "")
}

func TestPassThroughIgnoresAllThatAZoneSays(t *testing.T) {
	r := newRig(t, func(c *cdn.Config) { c.PassThrough = true })
	z := r.zone(`"BlockRootPathAccess": true`)
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		_, _ = io.WriteString(w, "hello")
	})
	for range 2 {
		z.get("/", "X_Mine", "1").is(http.StatusOK).has("Set-Cookie", "session=1", "CDN-Cache", "")
	}
	r.appGot("X_Mine", "1", "X-Forwarded-Host", z.host(), "Via", "")
	expect(t, "requests", 2, r.requests())
}

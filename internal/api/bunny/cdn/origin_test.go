package cdn_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
)

func describeRequest(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Host, " ", r.RequestURI, " hop ", r.Header.Get("CDN-LoopCount"))
}

func TestAURLOriginIsFetchedFromOnlyIfItIsOursOrAllowed(t *testing.T) {
	allowed := httptest.NewServer(http.HandlerFunc(describeRequest))
	defer allowed.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that is not allowed was called") }))
	defer other.Close()
	host := strings.TrimPrefix(allowed.URL, "http://")
	r := newRig(t, func(c *cdn.Config) { c.AllowOrigins = []string{host} })
	r.serves(describeRequest)

	z := r.zoneOf(`"OriginUrl": "` + allowed.URL + `/base/"`)
	z.get("/a%2Fb?c=1").cache("MISS").is(http.StatusOK, host+" /base/a%2Fb?c=1 hop 1")
	z.get("/a%2Fb").cache("HIT")
	z.set(`"OriginUrl": "` + other.URL + `"`)
	z.get("/b").is(http.StatusBadGateway, "--allow-origin "+strings.TrimPrefix(other.URL, "http://"))
	z.set(`"OriginUrl": "https://` + r.generated.Name + `.bunny.run"`)
	z.get("/c").is(http.StatusOK, r.generated.Name+".bunny.run /c hop 2")
	z.set(`"OriginType": 4`)
	z.get("/d").is(http.StatusBadGateway, "kind of origin")

	z.rule("/api/*", 2, allowed.URL+"/v2/%{Path.1-}", "")
	z.rule("/img/*", 2, allowed.URL, "")
	z.rule("/other/*", 2, "http://%{Path.1}", "")
	z.get("/api/users?page=2").is(http.StatusOK, host+" /v2/users?page=2")
	z.get("/img/a.png").is(http.StatusOK, host+" /img/a.png")
	z.get("/other/"+strings.TrimPrefix(other.URL, "http://")).is(http.StatusBadGateway, "--allow-origin")
}

func TestAnOriginsCertificateIsCheckedIfTheZoneSaysSo(t *testing.T) {
	origin := httptest.NewUnstartedServer(http.HandlerFunc(describeRequest))
	origin.Config.ErrorLog = log.New(io.Discard, "", 0)
	origin.StartTLS()
	defer origin.Close()
	z := newRig(t, func(c *cdn.Config) { c.AllowOrigins = []string{strings.TrimPrefix(origin.URL, "https://")} }).zoneOf(`"OriginUrl": "` + origin.URL + `"`)
	z.get("/a").is(http.StatusOK)
	z.set(`"VerifyOriginSSL": true`)
	z.get("/b").is(http.StatusBadGateway, "certificate")
}

func TestAZoneThatIsItsOwnOriginIsRefused(t *testing.T) {
	for _, passThrough := range []bool{false, true} {
		z := newRig(t, func(c *cdn.Config) { c.PassThrough = passThrough }).zone()
		z.set(`"OriginType": 0, "OriginUrl": "http://` + z.host() + `"`)
		z.rule("*", 6, "CDN-LoopCount", "")
		z.get("/").is(http.StatusLoopDetected, "leads back")
	}
}

func TestAConnectionThatThePodHasClosedIsReplaced(t *testing.T) {
	r := newRig(t)
	r.serves(func(w http.ResponseWriter, in *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprint(w, in.RemoteAddr)
	})
	first := r.generated.get("/").body
	r.generated.get("/").is(http.StatusOK, first)
	r.pod.CloseClientConnections()
	if again := r.generated.get("/").is(http.StatusOK).body; again == first {
		t.Errorf("the closed connection %s answered", first)
	}
}

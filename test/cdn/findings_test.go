package cdn_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// example raises a finding while it is broken. It is mended by a change of the zone, the endpoint or the visitor.
type example struct {
	code workload.FindingCode
	// broken and mended are settings of a hand-made zone.
	broken, mended string
	// visit makes the traffic, and reports whether the app worked for its visitors.
	visit func(s servertest.Client, host string, mended bool) bool
}

func examples(app servertest.App) []example {
	endpointTo := func(port int, brokenTLS bool) func(servertest.Client, string, bool) bool {
		return func(s servertest.Client, host string, mended bool) bool {
			body := fmt.Sprintf(`{"displayName": "www", "cdn": {"isSslEnabled": %v, "portMappings": [{"containerPort": %d}]}}`, brokenTLS != mended, port)
			app.Call(http.MethodPut, "/endpoints/"+app.Endpoints()[0].ID, body).Want(http.StatusOK)
			return s.Visit(http.MethodGet, host, "/").Status == http.StatusOK
		}
	}
	differ := func(first, second servertest.Answer) bool { return first.Body != second.Body }
	return []example{
		{workload.FindingCookieStripped, ``, `"DisableCookies": false`, func(s servertest.Client, host string, _ bool) bool {
			return s.Visit(http.MethodPost, host, "/login?user=ann").Header.Get("Set-Cookie") != ""
		}},
		{workload.FindingPrivateAnswerCached, ``, `"EnableSmartCache": true`, func(s servertest.Client, host string, _ bool) bool {
			return differ(s.Visit(http.MethodGet, host, "/", "Cookie", "user=ann"), s.Visit(http.MethodGet, host, "/", "Cookie", "user=bob"))
		}},
		{workload.FindingQueryIgnored, ``, `"IgnoreQueryStrings": false`, func(s servertest.Client, host string, _ bool) bool {
			return differ(s.Visit(http.MethodGet, host, "/search?q=hats"), s.Visit(http.MethodGet, host, "/search?q=socks"))
		}},
		{workload.FindingHeaderDropped, ``, ``, func(s servertest.Client, host string, mended bool) bool {
			name := map[bool]string{false: "Shop_Version", true: "Shop-Version"}[mended]
			return s.Visit(http.MethodGet, host, "/version", name, "2").Body == "2"
		}},
		{workload.FindingOriginTimeout, `"OriginResponseTimeout": 1`, `"OriginResponseTimeout": 60`, func(s servertest.Client, host string, _ bool) bool {
			return s.Visit(http.MethodGet, host, "/report").Status == http.StatusOK
		}},
		{workload.FindingNotEmulated, `"OptimizerEnabled": true`, `"OptimizerEnabled": false`, nil},
		{workload.FindingTLSMismatch, ``, ``, endpointTo(8443, false)},
		{workload.FindingTLSMismatch, ``, ``, endpointTo(8080, true)},
	}
}

func TestEachFindingOfTrafficIsRaisedByABrokenExampleAndNotByAMendedOne(t *testing.T) {
	s := servertest.Docker(t, servertest.TimeScale(10))
	s.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s.Push("default/shop:1", testimage.GoProgram(t, "testdata/shop"))
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "default/shop", Tag: "1"}, `"imageRegistryId": "1157"`, servertest.CDN)}))
	testkit.Eventually(t, "the shop", func() bool { return app.Visit(http.MethodGet, "/").Status == http.StatusOK })

	for i, e := range examples(app) {
		raised := func() bool {
			findings := servertest.JSON[struct{ Findings []workload.Finding }](s.Call(http.MethodGet, "/_sim/apps/"+app.ID, "")).Findings
			return slices.ContainsFunc(findings, func(f workload.Finding) bool { return f.Code == e.code })
		}
		name := fmt.Sprint("front", i)
		zone := handMadeZone(s.Client, app, name)
		s.Call(http.MethodPost, zone, "{"+e.broken+"}").Want(http.StatusOK)
		if e.visit != nil && e.visit(s.Client, name+".localhost", false) {
			t.Errorf("the broken example of %s works", e.code)
		}
		testkit.Eventually(t, string(e.code), raised)

		s.Call(http.MethodPost, zone, "{"+e.mended+"}").Want(http.StatusOK)
		s.Call(http.MethodPost, zone+"/purgeCache", "").Want(http.StatusNoContent)
		if e.code == workload.FindingHeaderDropped {
			// The visitor is what changes, which no server can know. A new pod template starts afresh.
			app.Call(http.MethodPut, "/containers/"+app.Endpoints()[0].ContainerID+"/env", `{"RELEASE": "2"}`).Want(http.StatusOK)
			app.WaitStatus("active")
		}
		if works := e.visit == nil || e.visit(s.Client, name+".localhost", true); !works || raised() {
			t.Errorf("the mended example of %s works: %v; raises it: %v", e.code, works, raised())
		}
	}
}

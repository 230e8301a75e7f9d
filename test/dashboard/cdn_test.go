package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// newVisitorsBrowser is newBrowser, but also reaches the names under .localhost.
func newVisitorsBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, "chromium", "google-chrome")), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	testkit.Must(t, chromedp.Do(browser))
	return browser
}

func TestALoginWorksThroughAGeneratedZoneAndTheInspectorSaysWhyNotThroughAHandMadeOne(t *testing.T) {
	s := servertest.Docker(t, servertest.TimeScale(10))
	browser := newVisitorsBrowser(t)
	s.Push("default/shop:1", testimage.GoProgram(t, "../cdn/testdata/shop"))
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "default/shop", Tag: "1"}, `"imageRegistryId": "1157"`, servertest.CDN)}))
	testkit.Eventually(t, "the shop", func() bool { return app.Visit(http.MethodGet, "/").Status == http.StatusOK })
	endpoint := app.Endpoints()[0]
	s.Call(http.MethodPost, "/pullzone", fmt.Sprintf(`{"Name": "front", "OriginType": 5, "MagicContainersAppId": %q, "MagicContainersEndpointId": %q,
		"EdgeRules": [{"Enabled": true, "Description": "No admin", "ActionType": 4, "Triggers": [{"PatternMatches": ["/admin/*"]}]}]}`, app.ID, endpoint.ID)).Want(http.StatusCreated)

	_, port, _ := strings.Cut(endpoint.PublicHost, ":")
	for host, heading := range map[string]string{endpoint.PublicHost: "Hello, ann", "front.localhost:" + port: "Please sign in"} {
		shop := open(browser, t, "http://"+host+"/")
		// Docker's work for other tests can cancel a page's request, which a person would try again.
		testkit.Eventually(t, "the account page of "+host, func() bool {
			if shop.load("http://"+host+"/") != nil {
				return false
			}
			if !shop.is("document.forms.length") {
				return true
			}
			shop.fill("user", "ann\r")
			ctx, cancel := context.WithTimeout(shop.ctx, testkit.Timeout/4)
			defer cancel()
			return chromedp.Do(ctx, chromedp.WaitReady(chromedp.CSS(`main[data-path="/account"]`))) == nil
		})
		shop.see("h1", heading)
	}

	page := open(browser, t, s.BaseURL+"/#/cdn/front")
	page.see("td", "front.b-cdn.net")
	page.see("td", "BlockRequest")
	page.see(".visits .cause.warn", "the zone removed it because DisableCookies is on")
	page.press(".visits summary", "/login")
	page.see(".bodies pre", "Set-Cookie: user=***")
	page.seeNo("td", "0 answers")
	page.press("button", "Purge")
	page.see("td", "0 answers")
}

func TestTheDemoShowsAMissAHitAndAPurge(t *testing.T) {
	testimage.Require(t)
	browser := newVisitorsBrowser(t)
	app, dashboard := startDemo(t)
	page := open(browser, t, app.String(), "Failed to load resource")
	page.see("#cache li:first-child", "HIT")
	if !page.is("document.querySelector('#purge').href === %q", "http://"+dashboard.Host+"/#/cdn") {
		t.Error("the link does not lead to the dashboard")
	}
	page.is("window.before = document.querySelector('#cache li').textContent.split('Written')[1]")
	servertest.NewClient(t, "http://"+dashboard.Host).Call(http.MethodPost, "/_sim/cdn/purge", "").Want(http.StatusOK)
	page.wait("[...document.querySelectorAll('#cache li')].some(e => e.textContent.startsWith('MISS') && !e.textContent.endsWith(window.before))")
}

package azure

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestCORSPolicyAnswersForTheOriginsThatItAllows(t *testing.T) {
	c := simulated(t)
	policy := func(members string) string {
		return `"ingress": {"external": true, "targetPort": 8080, "corsPolicy": {` + members + `}}`
	}
	url := c.urlOf(c.deploy(policy(`"allowedOrigins": ["https://shop.example"], "allowedMethods": ["GET", "PUT"], "allowedHeaders": ["*"],
		"exposeHeaders": ["X-Total"], "maxAge": 60, "allowCredentials": true`), c.version("v1")))

	for _, want := range []struct {
		method, origin string
		reachesPod     bool
		granted        map[string]string
	}{
		{http.MethodOptions, "https://shop.example", false, map[string]string{
			"Allow-Origin": "https://shop.example", "Allow-Credentials": "true", "Allow-Methods": "GET,PUT", "Allow-Headers": "x-cart", "Max-Age": "60",
		}},
		{http.MethodGet, "https://shop.example", true, map[string]string{
			"Allow-Origin": "https://shop.example", "Allow-Credentials": "true", "Expose-Headers": "X-Total",
		}},
		{http.MethodOptions, "https://other.example", true, map[string]string{}},
		{http.MethodGet, "", true, map[string]string{}},
	} {
		got := c.send(want.method, url, "", "Origin", want.origin, "Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "x-cart")
		granted := map[string]string{}
		for name := range got.header {
			if rest, ok := strings.CutPrefix(name, "Access-Control-"); ok {
				granted[rest] = got.header.Get(name)
			}
		}
		if diff := cmp.Diff(want.granted, granted); diff != "" || want.reachesPod != (got.header.Get("X-Bunnysim-Pod") != "") {
			t.Errorf("%s from %q got %v (-want +got):\n%s", want.method, want.origin, got.header, diff)
		}
	}

	c.call(http.MethodPut, appPath, appJSON(policy(`"maxAge": -1, "exposeHeaders": ["a\nb"]`), c.web())).
		want(http.StatusBadRequest, "allowedOrigins is required", "corsPolicy.maxAge", "exposeHeaders[0]")
	c.call(http.MethodPut, appPath, appJSON(policy(`"allowedOrigins": "*", "maxAge": "soon"`), c.web())).
		want(http.StatusBadRequest, "corsPolicy.allowedOrigins must be a list", "corsPolicy.maxAge must be a whole number")

	c.deploy(policy(`"allowedOrigins": ["*"], "maxAge": "60", "exposedHeaders": []`), c.version("v1"))
	c.get(appPath).want(http.StatusOK, `"maxAge":"60"`, `"exposedHeaders":[]`)
	c.own(http.MethodGet, "/events?app=shop", "").want(http.StatusOK, "corsPolicy.exposedHeaders")
}

func TestStickySessionStaysWithItsReplica(t *testing.T) {
	c := simulated(t)
	const sticky = `"ingress": {"external": true, "targetPort": 8080, "stickySessions": {"affinity": "sticky"}}`
	template := c.web() + `, "scale": {"minReplicas": 2}`
	host := c.deploy(sticky, template)
	first := c.visit(host, "/").want(http.StatusOK)
	cookie, err := http.ParseSetCookie(first.header.Get("Set-Cookie"))
	testkit.Must(t, err)
	if cookie.Name != "acaAffinity" || !cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	testkit.Eventually(t, "a visitor without it to reach the other replica", func() bool { return c.visit(host, "/").text("pod") != first.text("pod") })
	for range 4 {
		c.send(http.MethodGet, c.urlOf(host), "", "Cookie", cookie.Name+"="+cookie.Value).has("pod", first.text("pod"))
	}
	c.call(http.MethodPut, appPath, appJSON(multiple+sticky, template)).want(http.StatusBadRequest, "stickySessions.affinity", "Single mode")
}

package api_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api"
	bunnysim "github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

func TestEveryRouteOfTheServerIsGuarded(t *testing.T) {
	// A route that anyone may call is a decision, so each is named here.
	wantKeyless := []string{
		"GET /", "GET /:tenant/v2.0/.well-known/openid-configuration", "GET /_dashboard/:version/:file", "GET /_sim/ca.pem", "GET /_sim/health",
		"GET /mc/nodes", "GET /mc/nodes/plain", "GET /metadata/endpoints", "GET /nodes", "GET /nodes/plain",
		"HEAD /_sim/health",
		// These take a ticket that only a keyed route gives out.
		"GET /exec", "GET /mc/exec",
		// The platform publishes these lists.
		"GET /region", "GET /system/edgeserverlist", "GET /system/edgeserverlist/plain", "GET /system/edgeserverlist/IPv6",
		"GET /system/edgeserverlist/IPv6/plain", "GET /system/edgeserverlist/ipv6", "GET /system/edgeserverlist/ipv6/plain",
	}
	slices.Sort(wantKeyless)

	s := servertest.Sim(t, func(c *bunnysim.Config) { c.AccessKey = "right" })
	unrouted := []api.Route{{Method: "GET", Path: "/mc/none"}, {Method: "POST", Path: "/none"}, {Method: "GET", Path: "/_sim/none"}}
	// The caller has left, so that streams end.
	left, leave := context.WithCancel(t.Context())
	leave()
	var keyless []string
	for _, route := range append(s.API.Routes(), unrouted...) {
		name := route.Method + " " + route.Path
		status := func(host, key string, headers ...string) int {
			r := httptest.NewRequestWithContext(left, route.Method, "http://"+host+strings.ReplaceAll(route.Path, ":", ""), strings.NewReader("{}"))
			r.Header.Set("AccessKey", key)
			for i := 0; i < len(headers); i += 2 {
				r.Header.Set(headers[i], headers[i+1])
			}
			w := httptest.NewRecorder()
			s.API.ServeHTTP(w, r)
			return w.Code
		}
		for guard, got := range map[string]int{
			"Host":           status("example.test", "right"),
			"Origin":         status("localhost", "right", "Origin", "http://mc-abcdefghij.localhost"),
			"Sec-Fetch-Site": status("localhost", "right", "Sec-Fetch-Site", "cross-site"),
		} {
			if got != http.StatusForbidden {
				t.Errorf("%s with a foreign %s: got %d", name, guard, got)
			}
		}
		if status("localhost", "") != http.StatusUnauthorized || status("localhost", "wrong") != http.StatusUnauthorized {
			keyless = append(keyless, name)
		}
		if got := status("localhost", "right"); got == http.StatusUnauthorized || got == http.StatusForbidden || got == http.StatusInternalServerError {
			t.Errorf("%s with the key: got %d", name, got)
		}
	}
	if slices.Sort(keyless); !slices.Equal(keyless, wantKeyless) {
		t.Errorf("these routes answer without the key: %q", keyless)
	}
}

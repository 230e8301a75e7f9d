package cdn_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestWhoIsTurnedAway(t *testing.T) {
	r := newRig(t)
	// A request is a method, a URI, and perhaps a header and its value.
	for _, c := range []struct{ settings, refused, admitted string }{
		{`"BlockRootPathAccess": true`, "GET /", "GET /a"},
		{`"BlockRootPathAccess": true`, "GET /a/..", "GET /a/"},
		{`"BlockPostRequests": true`, "POST /", "PUT /"},
		{`"BlockedIps": ["203.0.113.9"]`, "GET / X-Bunnysim-Ip 203.0.113.9", "GET / X-Bunnysim-Ip 203.0.113.90"},
		{`"BlockedIps": ["127.0.0.0/8", "2001:db8::/32"]`, "GET /", "GET / X-Bunnysim-Ip 2001:db9::1"},
		{`"BlockedCountries": ["us"]`, "GET / X-Bunnysim-Region NY", "GET /"},
		{`"BlockedReferrers": ["bad.test"]`, "GET / Referer https://BAD.test:8443/page", "GET /"},
		{`"AllowedReferrers": ["*.a.test"]`, "GET / Referer https://a.test/", "GET / Referer https://www.a.test/"},
		{`"AllowedReferrers": ["a.test"]`, "GET /", "GET / Referer https://a.test/"},
		{`"AllowedReferrers": ["a.test"], "BlockNoneReferrer": false`, "GET / Referer https://b.test/a.test", "GET /"},
	} {
		z := r.zone(c.settings)
		admitted, refused := strings.Fields(c.admitted), strings.Fields(c.refused)
		z.send(admitted[0], admitted[1], admitted[2:]...).is(http.StatusOK)
		z.send(refused[0], refused[1], refused[2:]...).is(http.StatusForbidden, strings.Split(c.settings, `"`)[1])
	}
}

func TestForceSSLRedirectsItsHostnameAndKeepsThePort(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	force := func(name string) {
		r.Call("POST "+z.path()+"/setForceSSL", `{"ForceSSL": true, "Hostname": "`+name+`"}`, http.StatusNoContent)
	}
	z.addHostname("shop.test")
	force("shop.test")
	z.get("/a?b=1", "Host", "shop.test:8080").is(http.StatusMovedPermanently).has("Location", "https://shop.test:8080/a?b=1")
	z.get("/").is(http.StatusOK)
	force(z.Name + ".b-cdn.net")
	z.get("/").is(http.StatusMovedPermanently).has("Location", "https://"+z.host()+"/")

	secure, got := httptest.NewRequest(http.MethodGet, "https://shop.test/secure", nil), httptest.NewRecorder()
	r.edge.ServeHTTP(got, secure)
	expect(t, "over TLS", http.StatusOK, got.Code)
	r.appGot("X-Forwarded-Proto", "https")
}

// The advanced tokens were made with bunny.net's own signer for Python, and the basic ones with openssl.
func TestTokens(t *testing.T) {
	const file, expires = "/v/a.mp4?token=", "&expires=4102444800"
	const (
		basic     = file + "4Kz-IKpNey2faDWDXH0XLQ" + expires
		advanced  = file + "HS256-qakssJ8H8281otvOdx_VJj_r5MkBSTf82KacZCgg9NQ" + expires
		withQuery = "/v/a%20b.mp4?token=HS256-i2rFx1QgjDeFtqrl90bBP-Peh8QK6NJkatF-zq5dfy8&a=x%20y&z=1" + expires
		folder    = "/bcdn_token=HS256-tTw-7vrFSKoFXvBhC8DfO5A8-QQ8iY-hPrrGQzLbhj4&token_path=%2Fv%2F" + expires
		allowing  = file + "HS256-aXCYQ7C5jiaDnleY7Y39B3hgWC7xoCyDaVpIpUO19Rk&token_countries=GB%2CUS" + expires
		blocking  = file + "HS256-a0B41fxIVRu_x5lu-x8dEE4Oxr8S-_yRf_lplqP6WcM&token_countries_blocked=DE" + expires
		ignoring  = file + "HS256-jmfletAQVEGaUqUfynr5oasWZLqGCw3-yVnFzQhDHEk&token_ignore_params=true" + expires
		limited   = file + "HS256-kIktS4G7KF5emM-aGAZ3Q2EcwhVY37z-IcK6dfzNc_U&limit=500" + expires
	)
	r := newRig(t)
	z := r.zone(`"ZoneSecurityEnabled": true, "IgnoreQueryStrings": false`)
	r.Call("POST "+z.path()+"/resetSecurityKey", `{"SecurityKey": "a-key"}`, http.StatusNoContent)
	z.get(basic).cache("MISS")
	z.get(advanced).cache("HIT")
	for _, uri := range []string{withQuery, ignoring + "&ad=1", limited, folder + "/v/sub/b.ts"} {
		z.get(uri).is(http.StatusOK, "hello")
	}
	expect(t, "the origin's URI", "/v/sub/b.ts", r.asked().RequestURI)
	z.get(allowing, "X-Bunnysim-Region", "UK").is(http.StatusOK)
	z.get(blocking, "X-Bunnysim-Region", "UK").is(http.StatusOK)
	for uri, reason := range map[string]string{
		"/v/a.mp4":  "has none",
		file + "x":  "no expires",
		basic + "1": "not signed",
		strings.Replace(advanced, "a.mp4", "b.mp4", 1): "not signed",
		advanced + "&ad=1":      "not signed",
		withQuery + "&z=2":      "not signed",
		folder + "/w/a.ts":      "under",
		folder + "/v/../secret": "under",
		allowing:                "country DE",
		blocking:                "country DE",
		file + "HS256--_dXCh2DVkH6LmGE5sOI4PZlz74MkIVe2Ub-tGm-2oo&expires=1000": "expired at 1970",
	} {
		z.get(uri).is(http.StatusForbidden, reason)
	}

	z.set(`"UseStaleWhileUpdating": true`)
	r.advance(month)
	z.get(folder + "/v/sub/b.ts").cache("STALE")
	r.background.Wait()
	expect(t, "the origin's URI in the background", "/v/sub/b.ts", r.asked().RequestURI)

	z.set(`"ZoneSecurityIncludeHashRemoteIP": true`)
	z.get(advanced).is(http.StatusForbidden, "address 127.0.0.1")
	for token, addresses := range map[string][2]string{
		"fjyIg1jyq7lgs4AdaXpjhw":                              {"203.0.113.42", "203.0.113.43"},
		"HS256-1-DhBjravAw40wYUuWWFUKGup4ss2ipgkmnlftGVvFfJ0": {"203.0.113.42", "203.0.113.43"},
		"HS256-1-CASbMf5X6lq9WE_1lbKSlR59qtB6r0E8jJw8TzPYU2o": {"203.0.113.7", "203.0.114.7"},
		"HS256-1-5D9yiYQPi6ZRvmj0oHaBWTqhhEHRaZGVWSBVWXGBMKc": {"2001:db8::99", "2001:db8:0:1::1"},
	} {
		z.get(file+token+expires, "X-Bunnysim-Ip", addresses[0]).is(http.StatusOK)
		z.get(file+token+expires, "X-Bunnysim-Ip", addresses[1]).is(http.StatusForbidden)
	}

	z.set(`"ZoneSecurityIncludeHashRemoteIP": false`)
	r.Call("POST "+z.path()+"/resetSecurityKey", "", http.StatusNoContent)
	z.get(advanced).is(http.StatusForbidden, "not signed")
}

func FuzzNoURIPassesWithoutTheKey(f *testing.F) {
	for _, seed := range []string{
		"/a?token=HS256-1-x&expires=9999999999&token_path=/", "/bcdn_token=HS256-&expires=-1&token_countries=,/a/../b", "/bcdn_token=", "/bcdn_token=%2F/%2e?token=%zz",
	} {
		f.Add(seed, "2001:db8::1")
	}
	r := newRig(f)
	zones := []zone{r.zone(`"ZoneSecurityEnabled": true`), r.zone(`"ZoneSecurityEnabled": true, "ZoneSecurityIncludeHashRemoteIP": true`)}
	f.Fuzz(func(t *testing.T, uri, ip string) {
		address, err := url.ParseRequestURI(uri)
		if err != nil {
			t.Skip()
		}
		for _, z := range zones {
			got := httptest.NewRecorder()
			r.edge.ServeHTTP(got, &http.Request{Method: http.MethodGet, Host: z.host(), URL: address, Header: http.Header{"X-Bunnysim-Ip": {ip}}})
			if got.Code != http.StatusForbidden && got.Code != http.StatusBadRequest {
				t.Errorf("%q got %d", uri, got.Code)
			}
		}
	})
}

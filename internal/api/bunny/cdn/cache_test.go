package cdn_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const month = 30 * 24 * time.Hour

func TestHowLongAnAnswerIsCached(t *testing.T) {
	date := time.Now().UTC()
	for name, c := range map[string]struct {
		settings string
		headers  []string
		lifetime time.Duration
		// browser is the visitor's Cache-Control.
		browser string
	}{
		"no header":          {lifetime: month, browser: "public, max-age=2592000"},
		"max-age":            {headers: []string{"Cache-Control", "max-age=60, immutable"}, lifetime: time.Minute, browser: "max-age=60, immutable"},
		"s-maxage":           {headers: []string{"Cache-Control", "max-age=0, S-MAXAGE=60"}, lifetime: time.Minute, browser: "max-age=0, S-MAXAGE=60"},
		"max-age of 0":       {headers: []string{"Cache-Control", "max-age=0"}, browser: "max-age=0"},
		"expires":            {headers: []string{"Date", date.Format(http.TimeFormat), "Expires", date.Add(time.Hour).Format(http.TimeFormat)}, lifetime: time.Hour},
		"expired":            {headers: []string{"Expires", "0"}},
		"no-cache":           {headers: []string{"Cache-Control", "no-cache"}, browser: "no-cache"},
		"no-store":           {headers: []string{"Cache-Control", "max-age=60, no-store"}, browser: "max-age=60, no-store"},
		"private":            {headers: []string{"Cache-Control", "private"}, browser: "private"},
		"override":           {settings: `"CacheControlMaxAgeOverride": 90`, headers: []string{"Cache-Control", "no-store"}, lifetime: 90 * time.Second, browser: "public, max-age=90"},
		"override of 0":      {settings: `"CacheControlMaxAgeOverride": 0`, headers: []string{"Cache-Control", "max-age=60"}, browser: "public, max-age=0"},
		"browser's override": {settings: `"CacheControlPublicMaxAgeOverride": 7`, headers: []string{"Cache-Control", "max-age=60"}, lifetime: time.Minute, browser: "public, max-age=7"},
		"redirect":           {headers: []string{"Status", "301"}, lifetime: month, browser: "public, max-age=2592000"},
		"error":              {settings: `"CacheControlMaxAgeOverride": 90`, headers: []string{"Status", "404"}},
		"cached error":       {settings: `"CacheErrorResponses": true`, headers: []string{"Status", "500"}, lifetime: 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			z := r.zone()
			z.set(c.settings)
			r.answers("hello", c.headers...)
			z.get("/").has("Cache-Control", c.browser)
			if c.lifetime > 0 {
				r.advance(c.lifetime - time.Second)
				z.get("/").cache("HIT").has("Cache-Control", c.browser)
				r.advance(time.Second)
				z.get("/").cache("EXPIRED")
			} else {
				z.get("/")
			}
			expect(t, "requests", 2, r.requests())
		})
	}
}

func TestOnlyGETAndHEADTouchTheCache(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.send(http.MethodPost, "/").cache("BYPASS")
	z.send(http.MethodHead, "/").cache("MISS")
	r.answers("changed")
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions} {
		z.send(method, "/").cache("BYPASS").is(http.StatusOK, "changed")
	}
	z.get("/", "X-Bunnysim-Cache", "bypass").cache("BYPASS").is(http.StatusOK, "changed")
	z.get("/", "Cache-Control", "no-cache").cache("HIT").is(http.StatusOK, "hello")
	z.send(http.MethodHead, "/").cache("HIT").has("Content-Length", "5")
}

func TestAGeneratedZoneCachesStaticFilesAlone(t *testing.T) {
	r := newRig(t)
	z := r.generated
	for _, c := range []struct{ uri, kind, second string }{
		{"/logo.PNG", "image/png", "HIT"},
		{"/app.js", "text/javascript", "HIT"},
		{"/", "text/plain", "BYPASS"},
		{"/page.html", "text/plain", "BYPASS"},
		{"/missing.css", "text/html; charset=utf-8", "BYPASS"},
		{"/data.txt", "application/json", "BYPASS"},
		{"/feed.txt", "application/xml", "BYPASS"},
	} {
		r.answers("hello", "Content-Type", c.kind, "Cache-Control", "max-age=60")
		z.get(c.uri)
		z.get(c.uri).cache(c.second).has("Cache-Control", "max-age=60")
	}
	z.rule("/page.html", 3, "60", "")
	r.answers("hello", "Content-Type", "text/html")
	z.get("/page.html").cache("MISS")
	z.get("/page.html").cache("HIT")
}

func TestWhatTheKeyIsMadeOf(t *testing.T) {
	r := newRig(t)
	r.answers("hello", "Vary", "Accept-Language, Cookie")
	const queries = `"IgnoreQueryStrings": false`
	// A request is a URI, and perhaps a header and its value. The first fills the cache.
	for _, c := range []struct{ settings, first, same, other string }{
		{``, "/a?v=1", "/a?v=2", "/A"},
		{``, "/a/b Accept-Language de", "/a/b Accept-Language fr", "/a%2Fb"},
		{``, "/a", "/a Host NAME.b-cdn.net", "/a/"},
		{``, "/a X-Bunnysim-Region DE", "/a X-Bunnysim-Region NY", "/b"},
		{queries, "/a?x=1&y=2", "/a?y=2&x=1", "/a?x=1"},
		{queries + `, "EnableQueryStringOrdering": false`, "/a?x=1&y=2", "/a?x=1&y=2", "/a?y=2&x=1"},
		{queries + `, "QueryStringVaryParameters": ["v"]`, "/a?v=1&ad=1", "/a?ad=2&v=1", "/a?v=2&ad=1"},
		{`"EnableHostnameVary": true`, "/a", "/a Host NAME.localhost:1", "/a Host NAME.b-cdn.net"},
		{`"EnableCountryCodeVary": true`, "/a X-Bunnysim-Country US-CA", "/a X-Bunnysim-Country US-NY", "/a"},
		{`"EnableCountryStateCodeVary": true`, "/a X-Bunnysim-Country US-CA", "/a X-Bunnysim-Region LA", "/a X-Bunnysim-Country US-NY"},
		{`"EnableMobileVary": true`, "/a User-Agent Android", "/a User-Agent iPhone", "/a"},
		{`"EnableWebPVary": true`, "/a.jpg", "/a.jpg Accept image/avif", "/a.jpg Accept image/webp"},
		{`"EnableAvifVary": true`, "/a.png", "/a.png Accept image/webp", "/a.png Accept image/avif"},
		{`"EnableWebPVary": true, "EnableAvifVary": true`, "/a.css", "/a.css Accept image/webp,image/avif", "/b.css"},
		{`"EnableCookieVary": true, "CookieVaryParameters": ["lang"]`, "/a Cookie lang=de;ad=1", "/a Cookie ad=2;lang=de", "/a Cookie lang=fr"},
		{`"CacheKeyHeaders": "x-one, X-Two"`, "/a X-Two 1", "/a X-Two 1", "/a X-One 1"},
	} {
		z := r.zone()
		z.set(c.settings)
		for i, request := range []string{c.first, c.same, c.other} {
			words := strings.Fields(strings.ReplaceAll(request, "NAME", z.Name))
			z.get(words[0], words[1:]...).cache([]string{"MISS", "HIT", "MISS"}[i])
		}
	}
	r.background.Wait()
	r.zone(queries).get("/a?z=1&a=2")
	expect(t, "the origin's URI", "/a?z=1&a=2", r.asked().RequestURI)
}

func TestAnExpiredCopyIsRevalidated(t *testing.T) {
	r := newRig(t)
	z, modified := r.zone(), time.Now().UTC().Format(http.TimeFormat)
	r.answers("first", "ETag", `"1"`, "Last-Modified", modified, "Cache-Control", "max-age=10")
	z.get("/")
	r.advance(10 * time.Second)
	r.answers("", "Status", "304", "Cache-Control", "max-age=60")
	z.get("/", "If-None-Match", `"0"`).cache("REVALIDATED").is(http.StatusOK, "first")
	r.appGot("If-None-Match", `"1"`, "If-Modified-Since", modified)
	r.advance(59 * time.Second)
	z.get("/").cache("HIT")

	r.advance(time.Second)
	r.answers("second", "Cache-Control", "no-store")
	z.get("/").cache("EXPIRED").is(http.StatusOK, "second")
	z.get("/").cache("MISS")
}

func TestAStaleCopyIsServedWhileItIsUpdated(t *testing.T) {
	r := newRig(t)
	z, release := r.zone(`"UseStaleWhileUpdating": true`), make(chan struct{})
	z.get("/")
	r.advance(month)
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		<-release
		fmt.Fprint(w, "newer")
	})
	z.get("/").cache("STALE").is(http.StatusOK, "hello")
	z.get("/").cache("UPDATING").is(http.StatusOK, "hello")
	close(release)
	r.background.Wait()
	z.get("/").cache("HIT").is(http.StatusOK, "newer")
	expect(t, "requests", 2, r.requests())
}

func TestAStaleCopyIsServedWhileTheOriginIsOfflineIfTheZoneSaysSo(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	z.get("/")
	r.advance(month)
	r.ready(false)
	z.get("/").is(http.StatusServiceUnavailable)
	z.set(`"UseStaleWhileOffline": true`)
	z.get("/").cache("STALE").is(http.StatusOK, "hello")
	r.ready(true)
	r.answers("down", "Status", "502")
	z.get("/").cache("STALE").is(http.StatusOK, "hello")
}

func TestRangesComeFromTheCacheAndFromAnUncachedFileOnlyWithSlices(t *testing.T) {
	r := newRig(t)
	for _, size := range []int{10, 600_000} { // in memory, and on disk
		r.answers("0123456789"+strings.Repeat("-", size-10), "ETag", `"1"`, "Content-Type", "video/mp4")
		z, part := r.zone(), fmt.Sprint("bytes 2-4/", size)
		z.get("/", "Range", "bytes=2-4").cache("MISS").is(http.StatusOK, "0123456789")
		expect(t, "range", "234", z.get("/", "Range", "bytes=2-4").cache("HIT").is(http.StatusPartialContent).has("Content-Range", part, "CDN-Status", "206").body)
		z.get("/", "Range", "bytes=2-4", "If-Range", `"0"`).is(http.StatusOK)
		z.get("/", "Range", "bytes=900000-").is(http.StatusRequestedRangeNotSatisfiable)
		z.get("/", "If-Match", `"0"`).is(http.StatusPreconditionFailed)

		z = r.zone(`"EnableCacheSlice": true`)
		expect(t, "slice", "234", z.get("/", "Range", "bytes=2-4").cache("MISS").is(http.StatusPartialContent).has("Content-Range", part).body)
		expect(t, "whole", size, len(z.get("/").cache("HIT").body))
		expect(t, "end", 3, len(z.get("/other", "Range", "bytes=-3").is(http.StatusPartialContent).body))
	}
}

func TestAVisitorWhoHasTheFileGets304(t *testing.T) {
	r := newRig(t)
	z, modified := r.zone(), time.Now().UTC()
	r.answers("hello", "ETag", `"1"`, "Last-Modified", modified.Format(http.TimeFormat))
	z.get("/", "If-None-Match", `"0", W/"1"`).cache("MISS").is(http.StatusNotModified)
	z.get("/", "If-Modified-Since", modified.Format(http.TimeFormat)).cache("HIT").is(http.StatusNotModified)
	z.get("/", "If-Modified-Since", modified.Add(-time.Hour).Format(http.TimeFormat)).is(http.StatusOK, "hello")
	z.get("/", "If-None-Match", `"0"`).is(http.StatusOK, "hello")
}

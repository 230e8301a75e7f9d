package cdn

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// corsHeaders are those that a page of another origin may send and read.
const corsHeaders = "Server, x-goog-meta-frames, Content-Length, Content-Type, Range, X-Requested-With, If-Modified-Since, If-None-Match"

// writeHeader begins the visitor's answer. Every answer of a zone passes here, the zone's own too.
func (v *visit) writeHeader(status int) {
	if _, step := v.matches.First(rules.SetStatusCode); step != nil {
		status = step.Number
	}
	header := v.w.Header()
	v.decorate(header, status)
	v.record(header, status)
	v.w.WriteHeader(status)
}

// decorated is the visitor's writer, for code that calls WriteHeader itself.
type decorated struct{ visit *visit }

func (d decorated) Header() http.Header         { return d.visit.w.Header() }
func (d decorated) WriteHeader(status int)      { d.visit.writeHeader(status) }
func (d decorated) Write(p []byte) (int, error) { return d.visit.w.Write(p) }

// decorate makes the zone's changes to an answer's header. It replaces values, and never edits them: the cache shares them.
func (v *visit) decorate(header http.Header, status int) {
	settings := &v.zone.Settings
	if cookies := header["Set-Cookie"]; settings.DisableCookies && len(cookies) > 0 {
		v.cookiesStripped(cookies)
		delete(header, "Set-Cookie")
	}
	if settings.EnableAccessControlOriginHeader && v.isShared() {
		setAll(header, [][2]string{{"Access-Control-Allow-Origin", "*"}, {"Access-Control-Allow-Headers", corsHeaders}, {"Access-Control-Expose-Headers", corsHeaders}})
	}
	v.tellBrowser(header, status)
	v.addCDNHeaders(header, status)

	if v.matches.Has(rules.ForceDownload) {
		header["Content-Disposition"] = []string{"attachment"}
	}
	for step := range v.matches.All(rules.SetResponseHeader) {
		if value := step.Value.Expand(&v.request); value != "" {
			header[step.Header] = []string{value}
		} else {
			delete(header, step.Header)
		}
	}
}

// isShared reports whether the file is one that any page may read.
func (v *visit) isShared() bool {
	extensions := v.zone.Settings.AccessControlOriginHeaderExtensions
	return slices.Contains(extensions, "*") || v.extension != "" && containsFold(extensions, v.extension)
}

// tellBrowser sets the Cache-Control that the zone chose. If it chose none, the origin's stays.
func (v *visit) tellBrowser(header http.Header, status int) {
	_, step := v.matches.First(rules.OverrideBrowserCacheHeader, rules.RemoveBrowserCacheHeader, rules.OverrideBrowserCacheTime, rules.OverrideCacheTimePublic)
	maxAge := v.zone.Settings.CacheControlPublicMaxAgeOverride
	switch {
	case step != nil && step.Type == rules.RemoveBrowserCacheHeader:
		delete(header, "Cache-Control")
		return
	case step != nil && step.Type == rules.OverrideBrowserCacheHeader:
		header["Cache-Control"] = []string{step.Value.Expand(&v.request)}
		return
	case !v.reads() || status >= http.StatusBadRequest || status < http.StatusOK || v.originStatus == 0 && v.entry == nil:
		return
	case step != nil:
		maxAge = int64(step.Number)
	case maxAge < 0 && v.zone.Settings.CacheControlMaxAgeOverride == 0 && v.key == "":
		maxAge = 0
	case maxAge < 0 && v.lifetime.own:
		maxAge = int64(v.lifetime.length / time.Second)
	}
	if maxAge >= 0 {
		header["Cache-Control"] = []string{"public, max-age=" + strconv.FormatInt(maxAge, 10)}
		delete(header, "Expires")
	}
}

func (v *visit) addCDNHeaders(header http.Header, status int) {
	var pulled, pullCode, cachedAt string
	switch {
	case v.fromCache():
		pulled, pullCode, cachedAt = "True", statusText(v.entry.Value.status), v.entry.Value.freshness.Load().cachedAt
	case v.originStatus != 0:
		pulled, pullCode, cachedAt = "True", statusText(v.originStatus), v.began.UTC().Format(timeLayout)
	case v.out != nil:
		pulled = "False"
	}
	fields := [...][2]string{
		{"Server", v.location.server},
		{"Cdn-Pullzone", v.zone.id[0]},
		{"Cdn-Requestcountrycode", v.request.Country},
		{"Cdn-Requestid", v.id},
		{"Cdn-Cache", string(v.verdict)},
		{"Cdn-Status", statusText(status)},
		{"Cdn-Proxyver", proxyVersion},
		{"Cdn-Requestpullsuccess", pulled},
		{"Cdn-Requestpullcode", pullCode},
		{"Cdn-Cachedat", cachedAt},
		{"Cdn-Requesttime", strconv.Itoa(int(time.Since(v.began) / time.Second))},
	}
	setAll(header, fields[:])
}

// fromCache reports whether the visitor gets the cache's copy.
func (v *visit) fromCache() bool {
	return v.verdict == Hit || v.verdict == Revalidated || v.verdict == Stale || v.verdict == Updating
}

// statusText is strconv.Itoa, without an allocation for the usual status.
func statusText(status int) string {
	if status == http.StatusOK {
		return "200"
	}
	return strconv.Itoa(status)
}

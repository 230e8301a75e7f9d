package cdn

import (
	"io"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// Verdict is what the cache did with a request, as the CDN-Cache header says it.
type Verdict string

// The verdicts.
const (
	Hit         Verdict = "HIT"
	Miss        Verdict = "MISS"
	Bypass      Verdict = "BYPASS"
	Expired     Verdict = "EXPIRED"
	Revalidated Verdict = "REVALIDATED"
	Stale       Verdict = "STALE"
	Updating    Verdict = "UPDATING"
)

// bypassHeader, with the value "bypass", lets a test reach the origin whatever is cached.
const bypassHeader = "X-Bunnysim-Cache"

// serve answers an admitted visitor, from the cache or from the origin.
func (v *visit) serve() {
	if v.isWebSocket() {
		v.serveWebSocket()
		return
	}
	if v.why = v.bypassReason(); v.why != "" {
		v.forward()
		return
	}
	if v.lookUp(); v.file != nil {
		defer v.file.Close()
	}
	switch {
	case v.entry == nil:
		v.verdict = Miss
		v.forward()
	case v.zone.cdn.config.Now().Before(v.entry.Value.freshness.Load().expires):
		v.sendCopy(Hit, v.entry.Value.freshness.Load().why)
	case !v.zone.Settings.UseStaleWhileUpdating:
		v.verdict = Expired
		v.forward()
	case v.entry.Value.updating.CompareAndSwap(false, true):
		v.inBackground((*visit).update)
		v.sendCopy(Stale, "The copy has expired, and UseStaleWhileUpdating serves it while a new one is fetched.")
	default:
		v.sendCopy(Updating, "The copy has expired, and a new one is being fetched.")
	}
}

// bypassReason says why the cache is neither asked nor filled, or returns "".
func (v *visit) bypassReason() string {
	switch {
	case !v.reads():
		return "Only GET and HEAD are cached."
	case get(v.in.Header, "Upgrade") != "" && isWebSocketRequest(v.in):
		return "EnableWebSockets is off, so the origin gets a plain request."
	case strings.EqualFold(get(v.in.Header, bypassHeader), "bypass"):
		return "The request has " + bypassHeader + ": bypass."
	case v.zone.Settings.CacheControlMaxAgeOverride == 0 && !v.zone.rules.Has(rules.OverrideCacheTime):
		return "CacheControlMaxAgeOverride is 0."
	}
	return ""
}

// lookUp finds the copy, and opens its body so that an eviction cannot take it away.
func (v *visit) lookUp() {
	v.key = v.cacheKey()
	if v.entry, v.version = v.zone.cache.Get(v.key); v.entry == nil {
		return
	}
	var err error
	if v.file, err = v.entry.Open(); err != nil {
		v.entry.Remove()
		v.entry = nil
	}
}

// forward asks the origin. If there is an expired copy, the answer may be to serve that.
func (v *visit) forward() {
	answer, err := v.fetch(v.expired())
	if err == nil {
		defer func() { answer.Body.Close() }()
	}
	switch offline := err != nil || isGatewayError(answer.StatusCode); {
	case offline && v.entry != nil && v.zone.Settings.UseStaleWhileOffline:
		v.sendCopy(Stale, "The copy has expired, and UseStaleWhileOffline serves it because the origin gave no answer.")
	case err != nil:
		v.fail(err)
	case answer.StatusCode == http.StatusNotModified && v.entry != nil:
		v.renew(answer)
		v.sendCopy(Revalidated, "The copy had expired, and the origin said that it still holds.")
	default:
		if refusal := v.matchAnswer(answer.StatusCode, answer.Header); refusal != nil {
			v.refuse(refusal)
			return
		}
		v.sendAnswer(answer, v.store(answer))
	}
}

// update replaces an expired copy, in the background.
func (v *visit) update() {
	defer v.entry.Value.updating.Store(false)
	answer, err := v.fetch(v.expired())
	if err != nil {
		return
	}
	defer func() { answer.Body.Close() }()
	if answer.StatusCode == http.StatusNotModified {
		v.renew(answer)
	} else if v.matchAnswer(answer.StatusCode, answer.Header) == nil && v.store(answer) {
		// A body that breaks off is not stored, and the next visitor tries again.
		_, _ = io.CopyN(io.Discard, answer.Body, v.zone.cdn.config.Limits.Body+1)
	}
}

// matchAnswer adds the rules that depend on the answer, and returns the refusal that one of them may make.
func (v *visit) matchAnswer(status int, header http.Header) *refusal {
	v.matches = v.zone.rules.MatchAnswer(&v.request, v.matches, rules.Answer{Status: status, Header: header, Unreachable: header == nil})
	return v.checkRules()
}

func isGatewayError(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// expired returns the copy that the origin is asked about, or nil.
func (v *visit) expired() *stored {
	if v.entry == nil {
		return nil
	}
	return v.entry.Value
}

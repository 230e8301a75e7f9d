package cdn

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/edge"
)

// maxHops is how often a request may pass through the CDN.
const maxHops = 4

// refusal is an answer of the zone's own: a redirect if it has a location, and else an error page.
type refusal struct {
	page     *edge.Error
	location string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{page: &edge.Error{Status: status, Text: fmt.Sprintf(format, args...)}}
}

func redirect(status int, location, format string, args ...any) *refusal {
	r := refuse(status, format, args...)
	r.location = location
	return r
}

// admit returns the first reason to turn the visitor away, or nil.
func (v *visit) admit() *refusal {
	for _, check := range [...]func(*visit) *refusal{
		(*visit).checkHops, (*visit).checkPlace, (*visit).checkTLS, (*visit).checkRequest,
		(*visit).checkReferrer, (*visit).checkRules, (*visit).checkToken,
	} {
		if refusal := check(v); refusal != nil {
			return refusal
		}
	}
	return nil
}

// hops counts the times that the request has entered the CDN, this one included.
func (v *visit) hops() int {
	text := get(v.in.Header, "Cdn-Loopcount")
	if text == "" {
		return 1
	}
	before, _ := strconv.ParseUint(text, 10, 16) // What is no number counts as none.
	return int(before) + 1
}

func (v *visit) checkHops() *refusal {
	if v.hops() > maxHops {
		return refuse(http.StatusLoopDetected, "The request has passed through the CDN more than %d times. Does the origin of the pull zone %q lead back to it?", maxHops, v.zone.Name)
	}
	return nil
}

func (v *visit) checkPlace() *refusal {
	if containsFold(v.zone.Settings.BlockedCountries, v.request.Country) {
		return refuse(http.StatusForbidden, "The country %s is in the pull zone's BlockedCountries. To come from another, send it in %s.", v.request.Country, countryHeader)
	}
	if len(v.zone.blockedIPs) > 0 && matchesAny(v.zone.blockedIPs, v.request.IP.String()) {
		return refuse(http.StatusForbidden, "The address %s is in the pull zone's BlockedIps. To come from another, send it in %s.", v.request.IP, edge.IPHeader)
	}
	return nil
}

// checkTLS keeps the visitor's port, since that speaks HTTPS too.
func (v *visit) checkTLS() *refusal {
	if v.in.TLS != nil || !v.hostname.ForceSSL && !v.matches.Has(rules.ForceSSL) {
		return nil
	}
	return redirect(http.StatusMovedPermanently, "https://"+v.in.Host+v.in.URL.RequestURI(), "Force SSL is on.")
}

func (v *visit) checkRequest() *refusal {
	switch settings := &v.zone.Settings; {
	case settings.BlockPostRequests && v.in.Method == http.MethodPost:
		return refuse(http.StatusForbidden, "The pull zone has BlockPostRequests on.")
	case settings.BlockRootPathAccess && v.request.Path == "/":
		return refuse(http.StatusForbidden, "The pull zone has BlockRootPathAccess on.")
	}
	return nil
}

func (v *visit) checkReferrer() *refusal {
	allowed, blocked := v.zone.allowedReferrers, v.zone.blockedReferrers
	if len(allowed)+len(blocked) == 0 {
		return nil
	}
	referrer := get(v.in.Header, "Referer")
	if referrer == "" {
		if len(allowed) > 0 && v.zone.Settings.BlockNoneReferrer {
			return refuse(http.StatusForbidden, "The request has no Referer, and the pull zone has AllowedReferrers and BlockNoneReferrer.")
		}
		return nil
	}
	var host string
	if address, err := url.Parse(referrer); err == nil {
		host = address.Hostname()
	}
	switch {
	case matchesAny(blocked, host):
		return refuse(http.StatusForbidden, "The referrer %.100q is in the pull zone's BlockedReferrers.", host)
	case len(allowed) > 0 && !matchesAny(allowed, host):
		return refuse(http.StatusForbidden, "The referrer %.100q is not in the pull zone's AllowedReferrers.", host)
	}
	return nil
}

// checkRules carries out the first matching rule that blocks or redirects.
func (v *visit) checkRules() *refusal {
	switch rule, step := v.matches.First(rules.BlockRequest, rules.Redirect); {
	case step == nil:
		return nil
	case step.Type == rules.Redirect:
		return redirect(step.Number, cmp.Or(step.Value.Expand(&v.request), "/"), "The edge rule %.80q redirects this request.", rule.Name)
	default:
		return refuse(http.StatusForbidden, "The edge rule %.80q blocks this request.", rule.Name)
	}
}

func matchesAny(patterns []rules.Pattern, value string) bool {
	return slices.ContainsFunc(patterns, func(matches rules.Pattern) bool { return matches(value) })
}

func (v *visit) refuse(r *refusal) {
	v.why = r.page.Error()
	if r.location == "" {
		r.page.ServeHTTP(decorated{v}, v.in)
		return
	}
	header := v.w.Header()
	header.Set("Location", r.location)
	// A browser would remember a permanent redirect long after the zone was changed.
	header.Set("Cache-Control", "no-store")
	v.writeHeader(r.page.Status)
}

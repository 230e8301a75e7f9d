package cdn

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// cacheKey returns what tells the visit's answer from others of its zone: "/a.png?v=2 country=DE".
// The origin's Vary plays no part, and nor does the host name unless the zone says so.
func (v *visit) cacheKey() string {
	key := v.request.RawPath
	if query := v.keyQuery(); query != "" {
		key += "?" + query
	}
	add := func(name, value string) { key += " " + name + "=" + url.QueryEscape(value) }

	settings, header := &v.zone.Settings, v.in.Header
	if settings.EnableHostnameVary {
		add("host", v.request.HostName)
	}
	if settings.EnableCountryCodeVary || settings.EnableCountryStateCodeVary {
		add("country", v.request.Country)
	}
	if settings.EnableCountryStateCodeVary {
		add("state", v.request.State)
	}
	if settings.EnableMobileVary {
		add("mobile", strconv.FormatBool(isMobile(header)))
	}
	if settings.EnableWebPVary && isPhoto(v.extension) {
		add("webp", strconv.FormatBool(strings.Contains(get(header, "Accept"), "image/webp")))
	}
	if settings.EnableAvifVary && isPhoto(v.extension) {
		add("avif", strconv.FormatBool(strings.Contains(get(header, "Accept"), "image/avif")))
	}
	if settings.EnableCookieVary {
		for _, name := range settings.CookieVaryParameters {
			value, _ := v.request.Cookie(name)
			add("cookie:"+name, digest(value))
		}
	}
	for _, name := range v.zone.keyHeaders {
		value, _ := v.request.HeaderValue(name)
		if isSecret(name) {
			value = digest(value)
		}
		add("header:"+name, value)
	}
	return key
}

func (v *visit) ignoresQuery() bool {
	return v.zone.Settings.IgnoreQueryStrings || v.matches.Has(rules.IgnoreQueryString)
}

// ownQuery returns the query without the parameters of a token, which differ for each visitor.
func (v *visit) ownQuery() string {
	if v.request.Query == "" || !v.needsToken() {
		return v.request.Query
	}
	return strings.Join(pairsOf(v.request.Query, func(name string) bool { return !isTokenParam(name) }), "&")
}

func (v *visit) keyQuery() string {
	if v.request.Query == "" || v.ignoresQuery() {
		return ""
	}
	return v.zone.keyQuery(v.ownQuery())
}

// keyQuery returns the part of a query that the zone's settings put in the key.
func (z *zone) keyQuery(query string) string {
	only := z.Settings.QueryStringVaryParameters
	pairs := pairsOf(query, func(name string) bool { return len(only) == 0 || slices.Contains(only, name) })
	if z.Settings.EnableQueryStringOrdering {
		// The values of one name keep their order, which may mean something to the origin.
		slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(nameOf(a), nameOf(b)) })
	}
	return strings.ReplaceAll(strings.Join(pairs, "&"), " ", "%20")
}

// pairsOf returns the parameters that keep accepts, as they were written.
func pairsOf(query string, keep func(name string) bool) []string {
	return slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || !keep(nameOf(pair)) })
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

func isPhoto(extension string) bool { return hasWord(" jpg jpeg png gif webp ", extension) }

// hasWord reports whether a list, with a space before and after each word, has this one.
func hasWord(list, word string) bool {
	return word != "" && len(word) < 30 && !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}

// digest stands for a secret in a key, which the inspector shows.
func digest(secret string) string {
	if secret == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:12])
}

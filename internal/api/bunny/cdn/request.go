package cdn

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/edge"
)

// originRequest returns the request as the origin gets it. With an expired copy, it asks whether that still holds.
func (v *visit) originRequest(ctx context.Context, expired *stored) *http.Request {
	out := v.in.WithContext(ctx)
	out.RequestURI, out.Close = "", false
	out.URL = &url.URL{Path: v.in.URL.Path, RawPath: v.in.URL.RawPath, RawQuery: v.request.Query, ForceQuery: v.in.URL.ForceQuery}
	if v.pathToken != "" {
		out.URL.Path, out.URL.RawPath = v.request.Path, v.request.RawPath
	}
	if out.Method == http.MethodHead {
		out.Method = http.MethodGet
	}
	if out.ContentLength == 0 {
		out.Body = nil
	}
	out.Host, out.Header = v.originHost(), v.passedHeaders()
	v.addHeaders(out.Header)
	if expired != nil {
		setUnlessEmpty(out.Header, "If-None-Match", get(expired.header, "Etag"))
		setUnlessEmpty(out.Header, "If-Modified-Since", get(expired.header, "Last-Modified"))
	}
	v.applyRequestRules(out)
	return out
}

// originHost returns the Host for the origin, or "" for that of its URL.
func (v *visit) originHost() string {
	switch settings := &v.zone.Settings; {
	case settings.AddHostHeader:
		return v.in.Host
	case settings.OriginHostHeader != "":
		return settings.OriginHostHeader
	case v.zone.Origin.URL != "" || v.matches.Has(rules.OriginURL):
		return ""
	case v.hostname.Own:
		// An app's redirects then work on the name that the visitor used.
		return v.in.Host
	default:
		return strings.ToLower(v.zone.Name) + ".b-cdn.net"
	}
}

// passedHeaders returns those of the visitor's headers that the CDN passes on.
func (v *visit) passedHeaders() http.Header {
	const added = 18
	header := make(http.Header, len(v.in.Header)+added)
	for name, values := range v.in.Header {
		if strings.Contains(name, "_") {
			v.headerDropped(name)
		} else if v.passes(name) {
			header[name] = values
		}
	}
	return header
}

func (v *visit) passes(name string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Connection", "Te", "Expect", "Upgrade", "Cdn-Requeststatecode", "Cdn-Ja4":
		return false
	case "Range", "If-Range", "If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since":
		return !v.reads()
	case "X-Http-Method-Override":
		return v.in.Method == http.MethodPost
	case "Cookie":
		return !v.matches.Has(rules.StripCookiesToOrigin)
	}
	return true
}

// addHeaders sets the CDN's own headers, in place of any that the visitor sent.
func (v *visit) addHeaders(header http.Header) {
	ip, connection := v.request.IP.String(), edge.ConnectionOf(v.in)
	fields := [...][2]string{
		{"Cdn-Host", v.in.Host},
		{"X-Real-Ip", ip},
		{"X-Forwarded-For", ip},
		{"X-Forwarded-Proto", v.request.Scheme},
		{"Via", "BunnyCDN"},
		{"Cdn-Pullzoneid", v.zone.id[0]},
		{"Cdn-Requestid", v.id},
		{"Cdn-Requestcountrycode", v.request.Country},
		{"Cdn-Requeststatecode", v.request.State},
		{"Cdn-Mobiledevice", strconv.FormatBool(isMobile(v.in.Header))},
		{"Cdn-Serverid", serverID},
		{"Cdn-Serverzone", v.request.Region},
		{"Cdn-Connectionid", connection.ID},
		{"Cdn-Loopcount", strconv.Itoa(v.hops())},
		{"Cdn-Proxyver", proxyVersion},
		{"Cdn-Ja4", connection.JA4},
		{"Accept-Encoding", v.originEncodings()},
	}
	setAll(header, fields[:])
	if v.isWebSocket() {
		header["Connection"], header["Upgrade"] = []string{"upgrade"}, []string{"websocket"}
	}
	if _, sent := header["User-Agent"]; !sent {
		header["User-Agent"] = nil // or the transport would add its own
	}
}

// originEncodings returns the origin's Accept-Encoding, or "" to keep the visitor's.
func (v *visit) originEncodings() string {
	switch {
	case v.in.Method == http.MethodPost || v.isWebSocket():
		return ""
	case v.in.Method == http.MethodPut || v.in.Method == http.MethodPatch || v.in.Method == http.MethodDelete:
		return "identity"
	case get(v.in.Header, "Range") == "" && (v.extension == "" || isCompressibleFile(v.extension)):
		return "zstd, br, gzip"
	}
	return "identity"
}

// applyRequestRules comes last, so a rule can change or remove any header.
func (v *visit) applyRequestRules(out *http.Request) {
	for step := range v.matches.All(rules.SetRequestHeader) {
		switch value := step.Value.Expand(&v.request); {
		case step.Header == "Host":
			out.Host = value
		case value == "":
			out.Header[step.Header] = nil
		default:
			out.Header[step.Header] = []string{value}
		}
	}
}

// setAll sets each name that has a value, with one allocation for all of them.
func setAll(header http.Header, fields [][2]string) {
	values := make([]string, len(fields))
	for i, field := range fields {
		if values[i] = field[1]; field[1] != "" {
			header[field[0]] = values[i : i+1 : i+1]
		}
	}
}

func setUnlessEmpty(header http.Header, name, value string) {
	if value != "" {
		header[name] = []string{value}
	}
}

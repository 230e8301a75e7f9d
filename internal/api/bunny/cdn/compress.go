package cdn

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// minCompressed is the length below which compression gains nothing.
const minCompressed = 100

// chooseEncoding returns the encoding in which the visitor gets an answer that
// is not compressed yet, or "", and says so in its header. length may be -1.
func (v *visit) chooseEncoding(header http.Header, status int, length int64) string {
	forced := v.matches.Has(rules.ForceCompression)
	if length == 0 || length > 0 && length < minCompressed && !forced || header["Content-Encoding"] != nil ||
		status == http.StatusNoContent || status == http.StatusPartialContent || status == http.StatusNotModified {
		return ""
	}
	if !forced && !isCompressibleType(mediaType(header)) && !hasWord(" css js json xml svg html ", v.extension) {
		return ""
	}
	if vary := header["Vary"]; !strings.Contains(strings.ToLower(strings.Join(vary, ",")), "accept-encoding") {
		header["Vary"] = append(slices.Clip(vary), "Accept-Encoding")
	}
	for _, encoding := range encodings() {
		if accepts(v.in.Header, encoding) {
			header["Content-Encoding"] = []string{encoding}
			weakenTag(header)
			return encoding
		}
	}
	return ""
}

// accepts reports whether a request's Accept-Encoding names an encoding, and does not refuse it with q=0.
func accepts(header http.Header, encoding string) bool {
	for _, line := range header["Accept-Encoding"] {
		for item := range strings.SplitSeq(line, ",") {
			if name, weight, _ := strings.Cut(item, ";"); strings.EqualFold(strings.TrimSpace(name), encoding) {
				_, q, weighted := strings.Cut(weight, "=")
				if !weighted {
					return true
				}
				value, _ := strconv.ParseFloat(strings.TrimSpace(q), 64) // What is no number counts as 0.
				return value > 0
			}
		}
	}
	return false
}

// weakenTag marks an ETag as no longer standing for the very bytes.
func weakenTag(header http.Header) {
	if tag := get(header, "Etag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		header["Etag"] = []string{"W/" + tag}
	}
}

// isCompressibleFile reports whether the origin is asked for a compressed answer, before its type is known.
func isCompressibleFile(extension string) bool {
	return hasWord(" css js mjs json map webmanifest xml rss svg html htm php txt md csv ttf otf eot ico wasm m3u8 mpd ", extension)
}

func isCompressibleType(kind string) bool {
	switch group, name, _ := strings.Cut(kind, "/"); group {
	case "text":
		return hasWord(" html plain css javascript js xml csv cache-manifest richtext tab-separated-values x-component x-java-source x-script ", name)
	case "application":
		return hasWord(" json javascript xml wasm atf atom+xml dash+xml ecmascript eot font font-sfnt ld+json manifest+json opentype otf"+
			" pkcs7-mime rss+xml truetype ttf vnd.apple.mpegurl vnd.geo+json vnd.ms-fontobject x-font-opentype x-font-truetype x-font-ttf"+
			" x-httpd-cgi x-javascript x-mpegurl x-opentype x-otf x-perl x-ttf x-web-app-manifest+json xhtml+xml xml+rss ", name)
	case "font":
		return hasWord(" eot opentype otf truetype ttf ", name)
	}
	return hasWord(" image/svg+xml image/vnd.microsoft.icon image/x-icon model/gltf-binary ", kind)
}

package cdn

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// isUnchanged reports whether the visitor already has the answer that has this header.
func isUnchanged(asked, header http.Header) bool {
	if tags := get(asked, "If-None-Match"); tags != "" {
		own := strings.TrimPrefix(get(header, "Etag"), "W/")
		for tag := range strings.SplitSeq(tags, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" || own != "" && strings.TrimPrefix(tag, "W/") == own {
				return true
			}
		}
		return false
	}
	if asked["If-Modified-Since"] == nil {
		return false
	}
	since, sinceErr := http.ParseTime(get(asked, "If-Modified-Since"))
	modified, err := http.ParseTime(get(header, "Last-Modified"))
	return sinceErr == nil && err == nil && !modified.After(since)
}

func (v *visit) sendNotModified() {
	delete(v.w.Header(), "Content-Length")
	v.writeHeader(http.StatusNotModified)
}

// slice is the bytes from first to last, both included.
type slice struct{ first, last int64 }

// sliceOf returns the one range that is cut from an origin's answer. Without
// EnableCacheSlice there is none: a file that is not cached is sent whole.
func (v *visit) sliceOf(answer *http.Response) (part slice, ok bool) {
	text, ok := strings.CutPrefix(get(v.in.Header, "Range"), "bytes=")
	if !ok || !v.zone.Settings.EnableCacheSlice || v.in.Method != http.MethodGet || answer.StatusCode != http.StatusOK {
		return slice{}, false
	}
	if version := get(v.in.Header, "If-Range"); version != "" && version != get(answer.Header, "Etag") && version != get(answer.Header, "Last-Modified") {
		return slice{}, false
	}
	from, to, _ := strings.Cut(text, "-")
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	switch end := answer.ContentLength - 1; {
	case from == "" && lastErr == nil && last > 0:
		part = slice{max(answer.ContentLength-last, 0), end}
	case firstErr == nil && to == "":
		part = slice{first, end}
	case firstErr == nil && lastErr == nil:
		part = slice{first, min(last, end)}
	default:
		return slice{}, false
	}
	return part, part.first <= part.last
}

func (v *visit) sendSlice(answer *http.Response, part slice) {
	length, header := part.last-part.first+1, v.w.Header()
	header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", part.first, part.last, answer.ContentLength))
	delete(header, "Content-Length")
	// If the body ends early, the answer is short of its Content-Length, which the visitor can tell.
	_, _ = io.CopyN(io.Discard, answer.Body, part.first)
	v.sendBody(http.StatusPartialContent, io.LimitReader(answer.Body, length), length, "", false)
}

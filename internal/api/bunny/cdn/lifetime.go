package cdn

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

const (
	defaultLifetime = 30 * 24 * time.Hour
	errorLifetime   = 5 * time.Second
)

// lifetime is how long an answer is cached, and why.
type lifetime struct {
	// length is zero for an answer that is not stored.
	length time.Duration
	why    string
	// own is set if the zone chose the length, and not the origin. Browsers are then told the same.
	own bool
	// bypass is set if the zone's settings keep the answer out, whatever the origin says.
	bypass bool
}

// lifetimeOf decides on an answer to GET.
func (v *visit) lifetimeOf(status int, header http.Header) lifetime {
	settings := &v.zone.Settings
	rule, override := v.matches.First(rules.OverrideCacheTime)
	switch {
	case override != nil && override.Number == 0:
		return lifetime{why: fmt.Sprintf("The edge rule %.80q sets a cache time of 0.", rule.Name), own: true, bypass: true}
	case override == nil && settings.CacheControlMaxAgeOverride == 0:
		return lifetime{why: "CacheControlMaxAgeOverride is 0.", own: true, bypass: true}
	case override == nil && settings.EnableSmartCache && !isStatic(v.extension):
		return lifetime{why: "Smart Cache stores only files with a static extension, such as .css or .png.", bypass: true}
	case override == nil && settings.EnableSmartCache && hasWord(" text/html application/json application/xml ", mediaType(header)):
		return lifetime{why: "Smart Cache never stores HTML, JSON or XML.", bypass: true}
	case status == http.StatusPartialContent || status == http.StatusNotModified:
		return lifetime{why: "The origin's answer is not the whole file."}
	case status >= http.StatusBadRequest && settings.CacheErrorResponses:
		return lifetime{length: errorLifetime, why: "CacheErrorResponses is on."}
	case status >= http.StatusBadRequest:
		return lifetime{why: "An error is not stored unless CacheErrorResponses is on."}
	case override != nil:
		return lifetime{length: seconds(int64(override.Number)), why: fmt.Sprintf("The edge rule %.80q sets the cache time.", rule.Name), own: true}
	case settings.CacheControlMaxAgeOverride > 0:
		return lifetime{length: seconds(settings.CacheControlMaxAgeOverride), why: "CacheControlMaxAgeOverride sets the cache time, whatever the origin says.", own: true}
	}
	return originLifetime(header)
}

// originLifetime follows Cache-Control, and else Expires.
func originLifetime(header http.Header) lifetime {
	ages := map[string]int64{}
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header["Cache-Control"], ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-store", "no-cache", "private":
			return lifetime{why: "The origin's Cache-Control says " + name + "."}
		case "max-age", "s-maxage":
			ages[name], _ = strconv.ParseInt(strings.Trim(value, `"`), 10, 64) // What is no number counts as 0.
		}
	}
	for _, name := range [...]string{"s-maxage", "max-age"} {
		if age, ok := ages[name]; ok {
			return lifetime{length: seconds(max(age, 0)), why: "The origin's Cache-Control has " + name + "=" + strconv.FormatInt(age, 10) + "."}
		}
	}
	if text := get(header, "Expires"); text != "" {
		expires, _ := http.ParseTime(text) // What is no date counts as the past.
		now, err := http.ParseTime(get(header, "Date"))
		if err != nil {
			now = time.Now()
		}
		return lifetime{length: max(expires.Sub(now), 0), why: "The origin's Expires sets the cache time."}
	}
	return lifetime{length: defaultLifetime, why: "The origin sent no cache time, so the default applies.", own: true}
}

// isStatic reports whether Smart Cache stores files of this extension.
func isStatic(extension string) bool {
	return hasWord(" 3g2 3gp 7z aif apk asf avi avif bat bin bmp bz2 class css csv dat dll dmg doc docx ejs eot eps exe flac flv gif gz"+
		" heic ico iso jar jpeg jpg js m3u8 m4u mid midi mkv mp3 mp4 mpa mpg odt ogg otf pdf pict pls png ppt pptx ps psd rar srt"+
		" svg svg2 swf tar tif tiff ts ttf txt vob wav webm webp wma woff woff2 xls xlsx xz yuv zip zst ", extension)
}

// mediaType returns an answer's Content-Type in lower case, without parameters.
func mediaType(header http.Header) string {
	kind, _, _ := strings.Cut(get(header, "Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

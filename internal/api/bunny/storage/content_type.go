package storage

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

const maxContentType = 256

// TypeOf returns the type that a file was stored with, else that of its extension, else fallback.
func TypeOf(entry files.Entry, fallback string) string {
	return cmp.Or(entry.ContentType, typeOfExtension(path.Ext(entry.Key)), fallback)
}

// CheckType refuses a content type that is too long to store.
func CheckType(contentType string) error {
	if len(contentType) > maxContentType {
		return api.Errorf(http.StatusBadRequest, "The content type has %d bytes, and the limit is %d.", len(contentType), maxContentType)
	}
	return nil
}

// typeOfExtension has the types of web files that Go's own table lacks. For those it
// asks the system, which may have no list, or take a video's .ts for a translation.
func typeOfExtension(extension string) string {
	switch extension = strings.ToLower(extension); extension {
	case ".woff", ".woff2", ".ttf", ".otf":
		return "font/" + extension[1:]
	case ".heic", ".heif", ".jxl":
		return "image/" + extension[1:]
	case ".m3u8":
		return "application/vnd.apple.mpegurl"
	case ".ts":
		return "video/mp2t"
	case ".mpd":
		return "application/dash+xml"
	case ".m4s":
		return "video/iso.segment"
	case ".mov":
		return "video/quicktime"
	case ".map":
		return "application/json"
	case ".webmanifest":
		return "application/manifest+json"
	case ".md":
		return "text/markdown; charset=utf-8"
	}
	return mime.TypeByExtension(extension)
}

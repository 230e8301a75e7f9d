// Package dashboard serves the web page at /. The page is plain files with no
// build step, and is a client of the control routes like any other: start
// reading at web/main.js.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"path"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

//go:embed web
var files embed.FS

//go:embed web/index.html
var index []byte

// reload is put into the page itself, since its job is to notice the files that did not come.
//
//go:embed web/reload.js
var reload []byte

// policy lets the page load and call nothing but this server, and lets nobody
// frame it. Trusted Types make it an error to turn any text into markup.
var policy = sync.OnceValue(func() string {
	sum := sha256.Sum256(inlineScript())
	return "default-src 'none'; script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
		"style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types worker"
})

var page = sync.OnceValue(func() []byte {
	return bytes.Replace(bytes.ReplaceAll(index, []byte("VERSION"), []byte(version())), []byte("RELOAD"), inlineScript(), 1)
})

// inlineScript is reload as a browser hashes it, even from a checkout with CRLF.
func inlineScript() []byte { return bytes.ReplaceAll(reload, []byte("\r"), nil) }

// Mount adds the routes to a server. The files need no key: they hold no data, and must load to ask for it.
func Mount(server *api.Server) {
	router := server.Mount(api.Own())
	router.Keyless().GET("/", func(c echo.Context) error { return send(c, "index.html", page(), "no-cache") })
	// With the version in their path, files can be cached for good, and tabs of two versions share no worker.
	router.Keyless().GET("/_dashboard/:version/:file", func(c echo.Context) error {
		content, err := files.ReadFile("web/" + c.Param("file"))
		if err != nil || c.Param("version") != version() {
			return api.Errorf(http.StatusNotFound, "The dashboard has no file %s.", c.Request().URL.Path)
		}
		return send(c, c.Param("file"), content, "max-age=31536000, immutable")
	})
	router.POST("/_dashboard/session", func(c echo.Context) error {
		return c.JSON(http.StatusOK, session{Proof: server.OpenSession(c)})
	})
}

type session struct {
	Proof string `json:"proof"`
}

// version is a hash of the files. It has no error to give, since embedded files can always be read.
var version = sync.OnceValue(func() string {
	sum := sha256.New()
	entries, _ := files.ReadDir("web")
	for _, entry := range entries {
		content, _ := files.ReadFile("web/" + entry.Name())
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func send(c echo.Context, name string, content []byte, caching string) error {
	header := c.Response().Header()
	header.Set("Content-Security-Policy", policy())
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", caching)
	return c.Blob(http.StatusOK, contentType(name), content)
}

// contentType does not ask package mime, which on Windows believes the registry.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}

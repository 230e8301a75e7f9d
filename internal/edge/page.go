package edge

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode"
)

const pageHTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s</title>
<style>
:root { color-scheme: light dark }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 42rem; margin: 15vh auto 0; padding: 0 1.5rem }
p { white-space: pre-wrap; overflow-wrap: anywhere }
footer { margin-top: 2rem; opacity: .6 }
</style>
<h1>%[1]s</h1>
%[2]s<footer>This page comes from bunnysim, not from the app.</footer>
`

// WritePage answers in the edge's own name: with HTML for a browser, else with plain text.
func WritePage(w http.ResponseWriter, r *http.Request, status int, paragraphs ...string) {
	title := fmt.Sprintf("%d %s", status, http.StatusText(status))
	kind, page := "text/plain", "bunnysim: "+title+"\n"+printable(strings.Join(paragraphs, "\n"))+"\n"
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		var body strings.Builder
		for _, text := range paragraphs {
			fmt.Fprintf(&body, "<p>%s</p>\n", html.EscapeString(printable(text)))
		}
		kind, page = "text/html", fmt.Sprintf(pageHTML, title, body.String())
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page) // A visitor who has left needs no page.
}

// printable writes out the characters that could drive a terminal, such as
// escapes in a container's last log lines: a page is often read with curl.
func printable(text string) string {
	var out strings.Builder
	for _, c := range strings.ToValidUTF8(text, "\uFFFD") {
		if c == '\n' || c == '\t' || unicode.IsGraphic(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return out.String()
}

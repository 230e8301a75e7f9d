package rules

import (
	"net/url"
	"strconv"
	"strings"
)

// Template is an action's parameter, with its variables found: {{path}} and %{Url.Path}.
type Template struct {
	parts []part
	// HasPath is set if a variable brings in some of the request's path.
	HasPath bool
}

// part is fixed text, and then perhaps a variable.
type part struct {
	text     string
	variable func(*Request) string
}

// ParseTemplate takes an unknown variable for text.
func ParseTemplate(text string) (t Template) {
	start := 0
	for i := 0; i < len(text); i++ {
		name, length := variableAt(text[i:])
		variable, ofPath := variableNamed(name)
		if variable == nil {
			continue
		}
		before := text[start:i]
		if name == "path" { // It brings its own slash.
			before = strings.TrimSuffix(before, "/")
		}
		t.parts, t.HasPath = append(t.parts, part{before, variable}), t.HasPath || ofPath
		start = i + length
		i = start - 1
	}
	t.parts = append(t.parts, part{text: text[start:]})
	return t
}

// maxVariable bounds the search for the end of a variable, and so the time that parsing takes.
const maxVariable = 200

// variableAt returns the name in the braces that text starts with, and their whole length.
func variableAt(text string) (name string, length int) {
	text = text[:min(len(text), maxVariable)]
	for _, braces := range [...][2]string{{"{{", "}}"}, {"%{", "}"}} {
		if inside, ok := strings.CutPrefix(text, braces[0]); ok {
			if name, _, ok := strings.Cut(inside, braces[1]); ok {
				return strings.TrimSpace(name), len(braces[0]) + len(name) + len(braces[1])
			}
		}
	}
	return "", 0
}

// Expand returns the text for a request. It holds no control character, so it can stand in a header.
func (t Template) Expand(r *Request) string {
	var out strings.Builder
	for _, p := range t.parts {
		if out.WriteString(p.text); p.variable != nil {
			out.WriteString(p.variable(r))
		}
	}
	return strings.Map(func(c rune) rune {
		if c < ' ' || c == 0x7f {
			return -1
		}
		return c
	}, out.String())
}

// variableNamed returns nil for an unknown name.
func variableNamed(name string) (variable func(*Request) string, ofPath bool) {
	switch strings.ToLower(name) {
	case "path", "request.path", "url.path":
		return (*Request).URI, true
	case "file_name", "url.filename":
		return func(r *Request) string { return fileName(r.RawPath) }, true
	case "url.directory":
		return func(r *Request) string { return strings.TrimSuffix(r.RawPath, fileName(r.RawPath)) }, true
	case "url.extension":
		return (*Request).Extension, false
	case "hostname", "url.hostname":
		return func(r *Request) string { return r.Host }, false
	case "query_string", "request.querystring":
		return func(r *Request) string { return r.Query }, false
	case "request_method", "request.method":
		return func(r *Request) string { return r.Method }, false
	case "country_code", "user.countrycode":
		return func(r *Request) string { return r.Country }, false
	case "user.ip":
		return func(r *Request) string { return r.IP.String() }, false
	case "server.zonecode":
		return func(r *Request) string { return r.Region }, false
	case "server.id":
		return func(r *Request) string { return r.Server }, false
	}
	switch collection, key, _ := strings.Cut(name, "."); strings.ToLower(collection) {
	case "requestheaders":
		return func(r *Request) string {
			value, _ := r.HeaderValue(key)
			return value
		}, false
	case "query":
		return func(r *Request) string {
			values, _ := url.ParseQuery(r.Query) // What can be parsed counts.
			return values.Get(key)
		}, false
	case "path":
		return segments(key), true
	}
	return nil, false
}

// segments returns the variable for "2", "0-2" (both ends included), "3-" (to
// the end, with the query) or "-3" (up to the third). For anything else it returns nil.
func segments(key string) func(*Request) string {
	from, to, isRange := strings.Cut(key, "-")
	low, lowErr := strconv.ParseUint(from, 10, 16)
	high, highErr := strconv.ParseUint(to, 10, 16)
	toEnd := isRange && to == ""
	switch {
	case lowErr == nil && !isRange:
		high = low + 1
	case lowErr == nil && highErr == nil:
		high++
	case lowErr == nil && toEnd, from == "" && highErr == nil:
	default:
		return nil
	}
	return func(r *Request) string {
		all := strings.Split(strings.TrimPrefix(r.RawPath, "/"), "/")
		start, end := min(int(low), len(all)), min(int(high), len(all))
		if !toEnd {
			return strings.Join(all[start:max(start, end)], "/")
		}
		return strings.Join(all[start:], "/") + strings.TrimPrefix(r.URI(), r.RawPath)
	}
}

package rules

import (
	"net/http"
	"net/netip"
	"strings"
)

// Request is a visitor's request, as triggers and variables see it.
type Request struct {
	Method string
	// Scheme is "http" or "https". Host is as the visitor sent it, and HostName is without the port.
	Scheme, Host, HostName string
	// Path is decoded. RawPath and Query are as the visitor wrote them.
	Path, RawPath, Query string
	Header               http.Header

	IP             netip.Addr
	Country, State string
	// Region and Server are the code and the ID of the CDN's server.
	Region, Server string
}

// Answer is what triggers see of the answer to a request.
type Answer struct {
	Status int
	Header http.Header
	// Unreachable is set if the origin gave no answer.
	Unreachable bool
}

// URI returns the path and the query, as the visitor wrote them.
func (r *Request) URI() string {
	if r.Query == "" {
		return r.RawPath
	}
	return r.RawPath + "?" + r.Query
}

// Extension returns that of the file, in lower case and without its dot.
func (r *Request) Extension() string {
	name := fileName(r.Path)
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		return strings.ToLower(name[i+1:])
	}
	return ""
}

// HeaderValue returns the first value of a header, which may be Host.
func (r *Request) HeaderValue(name string) (value string, sent bool) {
	if strings.EqualFold(name, "Host") {
		return r.Host, true
	}
	return first(r.Header.Values(name))
}

// Cookie returns the value of a cookie.
func (r *Request) Cookie(name string) (value string, sent bool) {
	// net/http would skip a cookie with a quote or a backslash in it, which browsers do send.
	for _, line := range r.Header["Cookie"] {
		for pair := range strings.SplitSeq(line, ";") {
			if key, value, _ := strings.Cut(strings.TrimSpace(pair), "="); key == name {
				return value, true
			}
		}
	}
	return "", false
}

func fileName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func first(values []string) (string, bool) {
	if len(values) == 0 {
		return "", false
	}
	return values[0], true
}

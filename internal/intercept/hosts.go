// Package intercept leads programs that name a vendor's production hosts to an emulator:
// a local certificate authority, and a proxy that answers for those names.
package intercept

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Domains are the production names that must not reach their real service. Each
// of Served and Refused also stands for the names below it.
type Domains struct {
	// API hosts lead to the emulator's API, and Served names to the emulator under their own name.
	API, Served []string
	// Refused names are not emulated, unless they are among the others.
	Refused []string
	// Local names are no production names, but their ports 80 and 443 are taken as if they were served.
	Local []string
}

// All returns every production name, the API's hosts last.
func (d Domains) All() []string { return slices.Concat(d.Served, d.Refused, d.API) }

// hostName drops the port, and what else differs between spellings of one host.
func hostName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.TrimRight(strings.Trim(host, "[]"), "."))
}

// within reports whether name is one of the domains, or below one.
func within(name string, domains ...string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) })
}

func isLoopback(name string) bool {
	addr, err := netip.ParseAddr(name)
	return within(name, "localhost") || err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

func isDNSName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			return false
		}
	}
	return len(name) <= 253
}

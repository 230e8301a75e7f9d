package edge

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// IPHeader says which address a request comes from, since all really come from this machine.
const IPHeader = "X-Bunnysim-Ip"

// admit puts the route's rules for requests from outside before next.
func (e *Edge) admit(r *route, next http.Handler) http.Handler {
	if r.spec.Internal {
		return &Error{Status: http.StatusNotFound, Text: fmt.Sprintf("The endpoint %q is internal: only pods can call it.", r.name)}
	}
	if r.spec.RequireTLS {
		next = e.requireTLS(next)
	}
	if len(r.spec.Allow)+len(r.spec.Deny) > 0 {
		next = checkAddress(r, next)
	}
	return next
}

func checkAddress(route *route, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch from, err := VisitorAddress(r); {
		case err != nil:
			WriteError(w, r, err)
		case !allows(route.spec, from):
			WritePage(w, r, http.StatusForbidden, fmt.Sprintf("The endpoint %q does not admit visitors from %s.", route.name, from),
				fmt.Sprintf("To come from another address, send it in %s.", IPHeader))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (e *Edge) requireTLS(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS != nil {
			next.ServeHTTP(w, r)
			return
		}
		secure := net.JoinHostPort(HostName(r.Host), strconv.Itoa(e.config.TLSPort))
		// The port may be another tomorrow.
		w.Header().Set("Cache-Control", "no-store")
		http.Redirect(w, r, "https://"+secure+r.URL.RequestURI(), http.StatusMovedPermanently)
	})
}

// VisitorAddress returns the address in a request's IPHeader, or else its real one. An error is an *Error.
func VisitorAddress(r *http.Request) (netip.Addr, error) {
	claimed := r.Header[IPHeader]
	if len(claimed) == 0 || claimed[0] == "" {
		return addressOf(r.RemoteAddr), nil
	}
	address, err := netip.ParseAddr(claimed[0])
	if err != nil {
		return address, &Error{Status: http.StatusBadRequest, Text: fmt.Sprintf("%s must be an IP address: %v.", IPHeader, err)}
	}
	return address, nil
}

// addressOf takes a visitor without an address, whom the server itself has made, to be on loopback.
func addressOf(hostPort string) netip.Addr {
	parsed, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return parsed.Addr()
}

func allows(route *workload.Route, from netip.Addr) bool {
	contains := func(network netip.Prefix) bool { return network.Contains(from.Unmap()) }
	return !slices.ContainsFunc(route.Deny, contains) && (len(route.Allow) == 0 || slices.ContainsFunc(route.Allow, contains))
}

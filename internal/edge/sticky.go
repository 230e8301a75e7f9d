package edge

import (
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// recognize notes what ties the sender of a request to a pod.
func (v *visitor) recognize(sticky *workload.Sticky, r *http.Request) {
	switch {
	case sticky == nil:
	case !sticky.Issue:
		v.session = sessionOf(sticky, r)
	default:
		if cookie, err := r.Cookie(sticky.Cookie); err == nil {
			v.pod = cookie.Value
		}
	}
}

// issueCookie ties the visitor to the pod that answered, unless it is already.
func (x *exchange) issueCookie(r *http.Request, header http.Header) {
	sticky := x.route.spec.Sticky
	if sticky == nil || !sticky.Issue || x.visitor.pod == x.pod.Pod {
		return
	}
	cookie := http.Cookie{Name: sticky.Cookie, Value: x.pod.Pod, Path: "/", HttpOnly: true}
	if r.TLS != nil {
		cookie.Secure, cookie.SameSite = true, http.SameSiteNoneMode
	}
	header.Add("Set-Cookie", cookie.String())
}

// sessionOf hashes what identifies a visitor: the cookie if the request has it,
// else the headers. It is 0 for a request that has none of them.
func sessionOf(sticky *workload.Sticky, r *http.Request) uint64 {
	if cookie, err := r.Cookie(sticky.Cookie); err == nil && cookie.Value != "" {
		return hashString(0, cookie.Value)
	}
	var session uint64
	for _, name := range sticky.Headers {
		values := r.Header.Values(name)
		if strings.EqualFold(name, "Host") {
			values = []string{r.Host}
		}
		for _, value := range values {
			session = hashString(session, value)
		}
	}
	return session
}

// rendezvous returns the pod that scores highest for the session. A session
// moves only when its pod goes, or when a new pod wins it.
func rendezvous(session uint64, pods []*pod) *pod {
	best := pods[0]
	for _, p := range pods[1:] {
		if mix(session^p.hash) > mix(session^best.hash) {
			best = p
		}
	}
	return best
}

// hashString is FNV-1a, mixed. It has no random seed, so that sessions keep
// their pods when a new server adopts them.
func hashString(seed uint64, s string) uint64 {
	h := seed ^ 0xcbf29ce484222325
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 0x100000001b3
	}
	return mix(h)
}

// mix is the finalizer of SplitMix64: each bit of x affects all of the result.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

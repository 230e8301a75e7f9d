package edge

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// allowedOrigin returns the origin of a request if the policy, which may be nil, allows it.
func allowedOrigin(policy *workload.CORS, r *http.Request) string {
	origin := r.Header.Get("Origin")
	if policy == nil || !slices.Contains(policy.Origins, "*") && !slices.Contains(policy.Origins, origin) {
		return ""
	}
	return origin
}

// preflight answers the preflight requests that a policy allows. Answers to other requests are marked by shareAnswer.
func preflight(policy *workload.CORS, next http.Handler) http.Handler {
	if policy == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answerPreflight(policy, w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

// answerPreflight answers a preflight request from an allowed origin, and reports whether it was one.
func answerPreflight(policy *workload.CORS, w http.ResponseWriter, r *http.Request) bool {
	origin, method := allowedOrigin(policy, r), r.Header.Get("Access-Control-Request-Method")
	if origin == "" || r.Method != http.MethodOptions || method == "" {
		return false
	}
	// Browsers take no * for a wildcard in a request with credentials.
	allowed := func(list []string, asked string) string {
		if slices.Contains(list, "*") {
			return asked
		}
		return strings.Join(list, ",")
	}
	header := w.Header()
	grant(policy, origin, header)
	setUnlessEmpty(header, "Access-Control-Allow-Methods", allowed(policy.Methods, method))
	setUnlessEmpty(header, "Access-Control-Allow-Headers", allowed(policy.Headers, r.Header.Get("Access-Control-Request-Headers")))
	if policy.MaxAge > 0 {
		header.Set("Access-Control-Max-Age", strconv.Itoa(int(policy.MaxAge.Seconds())))
	}
	w.WriteHeader(http.StatusOK)
	return true
}

// shareAnswer lets a page of an allowed origin read the answer that has this header.
func shareAnswer(policy *workload.CORS, r *http.Request, header http.Header) {
	if origin := allowedOrigin(policy, r); origin != "" {
		grant(policy, origin, header)
		setUnlessEmpty(header, "Access-Control-Expose-Headers", strings.Join(policy.Expose, ","))
	}
}

func grant(policy *workload.CORS, origin string, header http.Header) {
	header.Set("Access-Control-Allow-Origin", origin)
	if policy.Credentials {
		header.Set("Access-Control-Allow-Credentials", "true")
	}
}

func setUnlessEmpty(header http.Header, name, value string) {
	if value != "" {
		header.Set(name, value)
	}
}

package edge

import (
	"io"
	"net/http"
	"net/http/httputil"
)

// Proxy returns the plain pass-through to an origin. It adds the X-Forwarded
// headers, streams both ways, and passes upgrades such as WebSockets on.
func (e *Edge) Proxy(origin http.RoundTripper) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body io.Closer
		// The proxy leaves the body open if it cannot complete an upgrade.
		defer func() {
			if body != nil {
				body.Close()
			}
		}()
		proxy := httputil.ReverseProxy{
			Rewrite:   addForwardedHeaders,
			Transport: origin,
			ModifyResponse: func(answer *http.Response) error {
				if body = answer.Body; answer.StatusCode != http.StatusSwitchingProtocols {
					PrepareHeader(w.Header(), r, answer)
				}
				return nil
			},
			ErrorHandler: WriteError,
			BufferPool:   &e.buffers,
			ErrorLog:     e.proxyLog,
		}
		proxy.ServeHTTP(w, r)
	})
}

// PrepareHeader sets what the HTTP server must be told in order to pass an origin's response on unchanged.
func PrepareHeader(header http.Header, r *http.Request, response *http.Response) {
	if _, typed := response.Header["Content-Type"]; !typed {
		header["Content-Type"] = nil // or the server would guess one
	}
	if r.ProtoMajor == 1 && isUploading(response) {
		header.Set("Connection", "close")
	}
}

func addForwardedHeaders(r *httputil.ProxyRequest) {
	// The proxy has dropped what it could not parse of the query. That is for the app to judge.
	r.Out.URL.RawQuery = r.In.URL.RawQuery

	values := []string{addressOf(r.In.RemoteAddr).String(), r.In.Host, "http"}
	if r.In.TLS != nil {
		values[2] = "https"
	}
	header := r.Out.Header
	header["X-Forwarded-For"] = values[0:1:1]
	header["X-Real-Ip"] = values[0:1:1]
	header["X-Forwarded-Host"] = values[1:2:2]
	header["X-Forwarded-Proto"] = values[2:3:3]
}

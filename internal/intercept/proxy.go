package intercept

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"
)

// SchemeHeader marks a request that the proxy took for a production
// name and passed to the emulator. It holds the scheme that the client used.
const SchemeHeader = "X-Bunnysim-Intercepted"

// Config says where a Proxy leads.
type Config struct {
	// Emulator is the URL of the server that stands in for the vendors.
	Emulator  *url.URL
	Authority *Authority
	Domains   Domains
	// Getenv reads the user's own proxy variables, which apply to other hosts.
	Getenv func(string) string
	// Log gets a line for each request that the proxy itself refuses.
	Log *slog.Logger
}

// Proxy is an HTTP proxy on loopback. It answers for production names, and passes all others on.
type Proxy struct {
	config   Config
	listener net.Listener
	direct   net.Listener
	tls      *tls.Config
	outside  outside
	// local reaches the emulator, and remote everything else.
	local, remote *http.Transport
	// front takes clients' connections, and inner those tunnels that lead to production names.
	front, inner *http.Server
	intercepted  *handoff

	ctx    context.Context
	cancel context.CancelFunc
	// mu keeps a request from joining work while Close waits for it.
	mu   sync.Mutex
	work sync.WaitGroup
}

// Start returns a proxy that serves on a free port until Close.
func Start(config Config) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	direct, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the proxy: %w", err), listener.Close())
	}
	p := &Proxy{
		direct:      direct,
		config:      config,
		listener:    listener,
		tls:         config.Authority.TLSConfig(),
		outside:     newOutside(config.Getenv),
		intercepted: newHandoff(listener.Addr()),
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.local = &http.Transport{DialContext: dialDirect, DisableCompression: true, MaxIdleConnsPerHost: 64}
	p.remote = p.local.Clone()
	p.remote.Proxy = func(r *http.Request) (*url.URL, error) { return p.outside.proxyFor(r.URL) }
	p.front = p.serve(listener, p.route)
	p.inner = p.serve(p.intercepted, p.emulate)
	p.work.Go(p.acceptDirect)
	return p, nil
}

// URL is the value for a client's proxy variables.
func (p *Proxy) URL() string { return "http://" + p.listener.Addr().String() }

// Close cuts all connections.
func (p *Proxy) Close() error {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	err := errors.Join(p.front.Close(), p.inner.Close(), p.direct.Close())
	p.work.Wait()
	p.local.CloseIdleConnections()
	p.remote.CloseIdleConnections()
	return err
}

func (p *Proxy) serve(listener net.Listener, handler http.HandlerFunc) *http.Server {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.enter() {
				defer p.work.Done()
				handler(w, r)
			}
		}),
		BaseContext:       func(net.Listener) context.Context { return p.ctx },
		ReadHeaderTimeout: 30 * time.Second,
		ErrorLog:          slog.NewLogLogger(p.config.Log.Handler(), slog.LevelDebug),
	}
	p.work.Go(func() { _ = server.Serve(listener) })
	return server
}

// enter counts a request as work, since a server's Close waits for none.
func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.work.Add(1)
	return true
}

// route is the one place that decides whether a request may leave.
func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
	name := hostName(r.URL.Host)
	_, notAddress := netip.ParseAddr(name)
	onWebPort := slices.Contains([]string{"", "80", "443"}, r.URL.Port())
	isProduction := within(name, p.config.Domains.All()...) || onWebPort && within(name, p.config.Domains.Local...)
	switch {
	case name == "":
		p.refuse(w, r, http.StatusBadRequest, "This is the proxy of `bunnysim run`. The emulator is at %s.", p.config.Emulator)
	case notAddress != nil && !isDNSName(name):
		// A resolver may fold such a name into a production name.
		p.refuse(w, r, http.StatusBadRequest, "%q is not a host name in ASCII.", name)
	case isProduction && r.Method == http.MethodConnect:
		p.intercept(w, r)
	case isProduction:
		p.emulate(w, r)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		p.forward(w, r, p.remote, func(*http.Request) {})
	}
}

// emulate answers a request for a production name.
func (p *Proxy) emulate(w http.ResponseWriter, r *http.Request) {
	name, emulator := hostName(r.Host), p.config.Emulator
	isAPI := slices.Contains(p.config.Domains.API, name)
	if !isAPI && !within(name, p.config.Domains.Served...) && !within(name, p.config.Domains.Local...) {
		p.refuse(w, r, http.StatusNotImplemented, "bunnysim does not emulate %s, and passes nothing on to the real service.", name)
		return
	}
	p.forward(w, r, p.local, func(out *http.Request) {
		out.URL.Scheme, out.URL.Host = emulator.Scheme, emulator.Host
		if isAPI {
			out.Host = emulator.Host
		}
		out.Header.Set(SchemeHeader, "http")
		if r.TLS != nil || r.URL.Scheme == "https" {
			out.Header.Set(SchemeHeader, "https")
		}
	})
}

// forward passes a request on as it came, but for what direct changes.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, transport http.RoundTripper, direct func(*http.Request)) {
	// net/http sends no "100 Continue" for an empty body, and the AWS CLI then hangs on the connection's next upload.
	if r.ContentLength == 0 && r.Header.Get("Expect") != "" {
		w.Header().Set("Connection", "close")
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// The reverse proxy has dropped these.
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, sent := r.In.Header[name]; sent {
					r.Out.Header[name] = values
				}
			}
			direct(r.Out)
		},
		Transport: transport,
		ErrorLog:  slog.NewLogLogger(p.config.Log.Handler(), slog.LevelDebug),
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			p.noteFailure(r, err)
			// The client meets a failed connection, as it would with no proxy. A
			// 502 would pass for success with one that waits for a port to open.
			panic(http.ErrAbortHandler)
		},
	}
	proxy.ServeHTTP(w, r)
}

// noteFailure tells what a client cannot learn from a failed connection. A
// closed port on loopback is routine: scripts poll for one to open.
func (p *Proxy) noteFailure(r *http.Request, err error) {
	if name := hostName(r.Host); r.Context().Err() == nil && !isLoopback(name) {
		p.config.Log.Warn("the proxy got no answer", "host", name, "error", err)
	}
}

func (p *Proxy) refuse(w http.ResponseWriter, r *http.Request, status int, format string, args ...any) {
	detail := fmt.Sprintf(format, args...)
	p.config.Log.Warn("refused", "method", r.Method, "path", r.Host+r.URL.Path, "status", status, "reason", detail)
	writeRefusal(w, status, detail)
}

func writeRefusal(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{status, detail})
}

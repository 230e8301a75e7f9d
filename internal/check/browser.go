package check

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// answerTimeout is over the CDN's own, so that the CDN is the one to give up.
	answerTimeout = 90 * time.Second
	// An answer is read for at most bodyTime and bodyBytes, since it may be a stream or a large file.
	bodyTime  = 2 * time.Second
	bodyBytes = 1 << 20

	// The traffic of a rollout: so many visitors, each with this pause between its requests.
	trafficVisitors = 8
	trafficPause    = 5 * time.Millisecond
)

// browser sends GET requests through a server's edge. Whatever a URL's host, it connects only to that server.
type browser struct{ client *http.Client }

func (r *rehearsal) newBrowser(ctx context.Context) *browser {
	roots := x509.NewCertPool()
	if ca, err := r.sim.CA(ctx); err == nil { // without it, an https visit fails and says why
		roots.AppendCertsFromPEM(ca)
	}
	server, _ := url.Parse(r.sim.URL()) // it has been called
	return &browser{&http.Client{
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "80")))
			},
			DialTLSContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
				host, _, _ := net.SplitHostPort(addr)
				return (&tls.Dialer{Config: &tls.Config{ServerName: host, RootCAs: roots}}).DialContext(ctx, network, r.info.TLSAddr)
			},
			MaxIdleConnsPerHost:   trafficVisitors,
			ResponseHeaderTimeout: answerTimeout,
		},
		CheckRedirect: onlyToHTTPS,
	}}
}

// onlyToHTTPS follows no redirect to another page: only those that the user named may be visited.
func onlyToHTTPS(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if len(earlier) == 1 && next.URL.Scheme == "https" && next.URL.Hostname() == first.Hostname() && next.URL.RequestURI() == first.RequestURI() {
		return nil
	}
	return http.ErrUseLastResponse
}

func (b *browser) close() { b.client.CloseIdleConnections() }

// answer is what came of one request.
type answer struct {
	path   string
	status int
	cached bool
	// err says why there was no answer, or why it broke off.
	err error
}

func (a answer) failed() bool { return a.err != nil || a.status >= http.StatusInternalServerError }

func (a answer) String() string {
	switch {
	case a.err != nil:
		return fmt.Sprintf("GET %s failed: %v", a.path, a.err)
	case a.cached:
		return fmt.Sprintf("GET %s answered %d from the cache", a.path, a.status)
	}
	return fmt.Sprintf("GET %s answered %d", a.path, a.status)
}

// pastCache makes a request reach a pod, and leave nothing in the cache.
func pastCache() http.Header { return http.Header{"X-Bunnysim-Cache": {"bypass"}} }

func (b *browser) get(ctx context.Context, address string, header http.Header) answer {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return answer{path: address, err: err}
	}
	request.Header = header
	request.Header.Set("User-Agent", "bunnysim-check")
	got := answer{path: request.URL.RequestURI()}
	response, err := b.client.Do(request)
	if err != nil {
		got.err = errors.Unwrap(err) // without the URL
		return got
	}
	defer response.Body.Close()
	got.status, got.cached = response.StatusCode, response.Header.Get("CDN-Cache") == "HIT"
	defer time.AfterFunc(bodyTime, cancel).Stop()
	if _, err := io.Copy(io.Discard, io.LimitReader(response.Body, bodyBytes)); ctx.Err() == nil {
		got.err = err
	}
	return got
}

// tally counts the requests of a rollout.
type tally struct {
	requests, failures int
	// first and last are the times of those failures, and cause is the first one's.
	first, last time.Time
	cause       answer
}

func (t *tally) add(a answer) {
	if t.requests++; !a.failed() {
		return
	}
	if t.failures++; t.failures == 1 {
		t.first, t.cause = time.Now(), a
	}
	t.last = time.Now()
}

func (t *tally) outage() time.Duration {
	const step = 100 * time.Millisecond
	return max(t.last.Sub(t.first).Round(step), step)
}

// startTraffic gets the URLs in turn until finish is called, which waits for the requests in flight.
func (b *browser) startTraffic(ctx context.Context, urls []string) (finish func() tally) {
	var (
		mu       sync.Mutex
		sent     tally
		visitors sync.WaitGroup
	)
	sending, stop := context.WithCancel(ctx)
	for first := range trafficVisitors {
		visitors.Go(func() {
			for i := first; len(urls) > 0 && sending.Err() == nil; i++ {
				got := b.get(ctx, urls[i%len(urls)], pastCache())
				mu.Lock()
				sent.add(got)
				mu.Unlock()
				time.Sleep(trafficPause)
			}
		})
	}
	return func() tally {
		stop()
		visitors.Wait()
		return sent
	}
}

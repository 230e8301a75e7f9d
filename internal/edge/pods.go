package edge

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	dialTimeout = 10 * time.Second
	// maxIdleConns and idleConnTimeout bound the pool of connections to one port of a pod.
	maxIdleConns    = 256
	idleConnTimeout = 30 * time.Second
)

// pod is a backend, from when it becomes ready until it is not ready and has no visitor.
type pod struct {
	workload.Backend
	key  workload.Key
	hash uint64
	// names are the values of the answer's headers that name the pod and its region.
	names     [2]string
	connect   func(ctx context.Context, pod, network string, port int) (net.Conn, error)
	transport *http.Transport
	// idle holds the connections of get, which transport knows nothing of.
	idle idlePool
	// http2 returns the transport for targets that ask for HTTP/2.
	http2 func() *http.Transport

	// ctx ends with disconnect, which closes every connection to the pod.
	ctx        context.Context
	disconnect context.CancelFunc
	// draining ends when a drain begins.
	draining   context.Context
	beginDrain context.CancelFunc

	// checkedPort is the last port that is known to speak what its target says, or was reported.
	checkedPort atomic.Int64
	// dropped counts the requests that the pod failed.
	dropped atomic.Int64

	// Edge.mu guards these.
	ready    bool
	visitors int
}

// SetBackends says which of a workload's pods are ready. Visitors of a pod that
// is left out stay with it; no new one gets there. It neither blocks nor calls back.
func (e *Edge) SetBackends(key workload.Key, backends []workload.Backend) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	before := e.backends[key]
	for _, p := range before {
		p.ready = false
	}
	pods := make([]*pod, len(backends))
	for i, backend := range backends {
		p := e.pods[backend.Pod]
		if p == nil || p.draining.Err() != nil {
			p = e.newPod(key, backend)
			e.pods[backend.Pod] = p
		}
		p.ready, p.Latest, pods[i] = true, backend.Latest, p
	}
	// The round robin must not depend on the caller's order.
	slices.SortFunc(pods, func(a, b *pod) int { return strings.Compare(a.Pod, b.Pod) })
	if e.backends[key] = pods; len(pods) == 0 {
		delete(e.backends, key)
	}
	for _, p := range before {
		e.forgetIfUnused(p)
	}
	e.wakeHeld()
}

// Drain returns when a pod that has left the backends has no visitor, or cuts
// them off when ctx ends. It closes flows that are idle, and waits for the
// others. It leaves alone a pod that is among the backends.
func (e *Edge) Drain(ctx context.Context, pod string) {
	e.mu.Lock()
	p := e.pods[pod]
	if p == nil || p.ready {
		e.mu.Unlock()
		return
	}
	p.beginDrain()
	e.mu.Unlock()

	select {
	case <-p.ctx.Done():
	case <-ctx.Done():
		p.disconnect()
	}
}

// CountDropped returns a function that counts the HTTP requests which a pod has failed since this
// call: it gave no answer, or one that broke off. Upgraded connections and event streams never count.
func (e *Edge) CountDropped(pod string) (count func() int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.pods[pod]
	if p == nil {
		return func() int { return 0 }
	}
	before := p.dropped.Load()
	return func() int { return int(p.dropped.Load() - before) }
}

// leave ends a visit that pick began.
func (e *Edge) leave(p *pod) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p.visitors--
	e.forgetIfUnused(p)
}

func (e *Edge) isReady(p *pod) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return p.ready
}

func (e *Edge) forgetIfUnused(p *pod) {
	if p.ready || p.visitors > 0 {
		return
	}
	p.disconnect()
	p.idle.forget()
	if e.pods[p.Pod] == p {
		delete(e.pods, p.Pod)
	}
}

func (e *Edge) newPod(key workload.Key, backend workload.Backend) *pod {
	p := &pod{
		Backend: backend,
		key:     key,
		hash:    hashString(0, backend.Pod),
		names:   [2]string{backend.Pod, backend.Region},
		connect: e.config.Dial,
	}
	p.ctx, p.disconnect = context.WithCancel(context.Background())
	p.draining, p.beginDrain = context.WithCancel(p.ctx)
	p.transport = &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
			if err != nil {
				return nil, err
			}
			return p.dial(ctx, network, port)
		},
		// No authority signs for a local name, so a pod's certificate is not checked.
		TLSClientConfig:       &tls.Config{InsecureSkipVerify: true},
		TLSHandshakeTimeout:   dialTimeout,
		ExpectContinueTimeout: time.Second,
		MaxIdleConnsPerHost:   maxIdleConns,
		IdleConnTimeout:       idleConnTimeout,
		DisableCompression:    true,
	}
	p.http2 = sync.OnceValue(func() *http.Transport {
		transport := p.transport.Clone()
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
		return transport
	})
	return p
}

// dial returns a connection that is closed when the pod is disconnected, or a *dialError.
func (p *pod) dial(ctx context.Context, network string, port int) (net.Conn, error) {
	if p.ctx.Err() != nil {
		return nil, &dialError{errors.New("the pod is stopping")}
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()

	conn, err := p.connect(ctx, p.Pod, network, port)
	if err != nil {
		return nil, &dialError{err}
	}
	return &podConn{Conn: conn, stopWatching: context.AfterFunc(p.ctx, func() { conn.Close() })}, nil
}

// dialError is a failure before anything was sent, after which another pod can be tried.
type dialError struct{ error }

func (e *dialError) Unwrap() error { return e.error }

type podConn struct {
	net.Conn
	stopWatching func() bool
}

func (c *podConn) Close() error {
	c.stopWatching()
	return c.Conn.Close()
}

func (c *podConn) CloseWrite() error { return closeWrite(c.Conn) }

type halfCloser interface{ CloseWrite() error }

func closeWrite(stream io.Closer) error {
	if half, ok := stream.(halfCloser); ok {
		return half.CloseWrite()
	}
	return stream.Close()
}

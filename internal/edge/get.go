package edge

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"
)

// maxHeaderBytes bounds the header of a pod's answer.
const maxHeaderBytes = 1 << 20

// isPlainGet reports whether get can send a request. One that is traced wants its 1xx answers, which get skips.
func isPlainGet(r *http.Request, t *target) bool {
	return r.Method == http.MethodGet && r.Body == nil && r.Header["Upgrade"] == nil && !t.TLS && !t.HTTP2 && httptrace.ContextClientTrace(r.Context()) == nil
}

// get sends a GET without a body, and reads its answer in the caller's goroutine.
// http.Transport hands each request to two others, which costs a busy edge much of its speed.
func (p *pod) get(r *http.Request, port int) (*http.Response, error) {
	for {
		conn := p.idle.take(port)
		reused := conn != nil
		if !reused {
			raw, err := p.dial(r.Context(), "tcp", port)
			if err != nil {
				return nil, err
			}
			conn = newGetConn(raw, port)
		}
		response, err := conn.send(r, &p.idle)
		// The pod may have closed the connection while it was idle, with or without saying so. A GET can be sent again.
		switch {
		case reused && errors.Is(err, errNoAnswer) && r.Context().Err() == nil:
		case reused && err == nil && response.StatusCode == http.StatusRequestTimeout:
			response.Body.Close()
		default:
			return response, err
		}
	}
}

// errNoAnswer marks a failure before the first byte of an answer.
var errNoAnswer = errors.New("no answer came")

// getConn is a connection to a pod, for one GET at a time.
type getConn struct {
	net.Conn
	port      int
	limit     io.LimitedReader
	reader    *bufio.Reader
	writer    *bufio.Writer
	idleSince time.Time
}

func newGetConn(conn net.Conn, port int) *getConn {
	c := &getConn{Conn: conn, port: port, limit: io.LimitedReader{R: conn}, writer: bufio.NewWriter(conn)}
	c.reader = bufio.NewReader(&c.limit)
	return c
}

func (c *getConn) send(r *http.Request, pool *idlePool) (*http.Response, error) {
	body := &getBody{conn: c, pool: pool, stopWatching: context.AfterFunc(r.Context(), func() { c.Close() })}
	response, err := c.exchange(r)
	if err != nil {
		body.Close()
		return nil, cmp.Or(context.Cause(r.Context()), err)
	}
	body.Reader, body.reusable = response.Body, !response.Close
	if response.Body == http.NoBody {
		body.release(body.reusable)
	} else {
		response.Body = body
	}
	return response, nil
}

func (c *getConn) exchange(r *http.Request) (*http.Response, error) {
	c.limit.N = maxHeaderBytes
	err := cmp.Or(r.Write(c.writer), c.writer.Flush())
	if err == nil {
		_, err = c.reader.Peek(1)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	for {
		response, err := http.ReadResponse(c.reader, r)
		if err != nil || response.StatusCode >= http.StatusOK {
			c.limit.N = math.MaxInt64
			return response, err
		}
		if response.StatusCode == http.StatusSwitchingProtocols {
			return nil, errors.New("the app switched protocols unasked")
		}
	}
}

// getBody gives its connection back once it is read to its end, and otherwise closes it.
type getBody struct {
	io.Reader
	conn         *getConn
	pool         *idlePool
	stopWatching func() bool
	reusable     bool
}

func (b *getBody) Read(p []byte) (int, error) {
	if b.conn == nil {
		return 0, io.EOF
	}
	n, err := b.Reader.Read(p)
	if err == io.EOF {
		b.release(b.reusable)
	}
	return n, err
}

func (b *getBody) Close() error {
	b.release(false)
	return nil
}

func (b *getBody) release(reuse bool) {
	if b.conn == nil {
		return
	}
	if open := b.stopWatching(); open && reuse && b.conn.reader.Buffered() == 0 {
		b.pool.put(b.conn)
	} else {
		b.conn.Close()
	}
	b.conn = nil
}

// idlePool holds a pod's connections between GETs, the latest last.
type idlePool struct {
	mu    sync.Mutex
	conns []*getConn
	// sweeper is set while there are connections to watch.
	sweeper *time.Timer
}

func (p *idlePool) take(port int) *getConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, conn := range slices.Backward(p.conns) {
		if conn.port == port {
			p.conns = slices.Delete(p.conns, i, i+1)
			return conn
		}
	}
	return nil
}

func (p *idlePool) put(conn *getConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.conns) >= maxIdleConns {
		conn.Close()
		return
	}
	conn.idleSince, p.conns = time.Now(), append(p.conns, conn)
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleConnTimeout, p.sweep)
	}
}

// forget is for a disconnected pod, whose connections are closed. The sweeper would keep it in memory.
func (p *idlePool) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sweeper != nil {
		p.sweeper.Stop()
	}
	p.conns, p.sweeper = nil, nil
}

// sweep closes the connections that have been idle for too long.
func (p *idlePool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.conns) > 0 {
		if wait := idleConnTimeout - time.Since(p.conns[0].idleSince); wait > 0 {
			p.sweeper.Reset(wait)
			return
		}
		p.conns[0].Close()
		p.conns = slices.Delete(p.conns, 0, 1)
	}
	p.sweeper = nil
}

package intercept

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// tunnel joins a client to the host that it asked for, and reads none of what they say.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.outside.dial(r.Context(), r.URL.Host)
	if err != nil {
		p.noteFailure(r, err)
		writeRefusal(w, http.StatusBadGateway, err.Error())
		return
	}
	defer server.Close()
	client, err := accept(w)
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(p.ctx, func() { _, _ = client.Close(), server.Close() })()

	var upload sync.WaitGroup
	upload.Go(func() { pour(server, client) })
	pour(client, server)
	upload.Wait()
}

// pour copies one direction, and passes its end on: the other may have more to say.
func pour(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
		_, _ = to.Close(), from.Close()
	}
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// intercept serves a tunnel to a production name.
func (p *Proxy) intercept(w http.ResponseWriter, _ *http.Request) {
	if client, err := accept(w); err == nil {
		p.terminate(client)
	}
}

// terminate answers in a production host's place. The port does not tell the
// protocol: some clients tunnel plain HTTP too.
func (p *Proxy) terminate(client bufferedConn) {
	defer context.AfterFunc(p.ctx, func() { _ = client.Close() })()
	switch first, err := client.reader.Peek(1); {
	case err != nil:
		_ = client.Close()
	case first[0] == tlsHandshake:
		p.intercepted.give(tls.Server(client, p.tls))
	default:
		p.intercepted.give(client)
	}
}

// accept takes over the connection of a CONNECT request.
func accept(w http.ResponseWriter) (bufferedConn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return bufferedConn{}, err
	}
	// If this fails, so does the next read.
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	return bufferedConn{conn, buffered.Reader}, nil
}

// bufferedConn is a connection of which some bytes may have been read ahead.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c bufferedConn) CloseWrite() error { return closeWrite(c.Conn) }

// handoff is a listener that is given its connections.
type handoff struct {
	addr    net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func newHandoff(addr net.Addr) *handoff {
	return &handoff{addr: addr, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *handoff) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.closed:
		_ = conn.Close()
	}
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handoff) Close() error {
	h.closing.Do(func() { close(h.closed) })
	return nil
}

func (h *handoff) Addr() net.Addr { return h.addr }

package edge

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// firstByteTimeout is how long a connection may stay silent before it has said which protocol it speaks.
	firstByteTimeout = 30 * time.Second
	// tlsHandshake is the first byte of every TLS connection, and of no HTTP request.
	tlsHandshake = 0x16
)

// ListenTLS returns a listener whose connections all speak TLS. Its server should use ConnContext.
func ListenTLS(inner net.Listener, config *tls.Config) net.Listener {
	return tlsListener{inner, withHello(config)}
}

type tlsListener struct {
	net.Listener
	config *tls.Config
}

func (l tlsListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return tls.Server(&visitorConn{Conn: conn}, l.config), nil
}

// ListenBoth returns a listener whose connections speak TLS or plain text, as
// each one's first byte shows. Its server should use ConnContext.
func ListenBoth(inner net.Listener, config *tls.Config) net.Listener {
	l := &bothListener{Listener: inner, config: withHello(config), accepted: make(chan accepted)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.running.Go(l.acceptAll)
	return l
}

// bothListener waits for each first byte in a goroutine, so that a silent connection holds up no other.
type bothListener struct {
	net.Listener
	config   *tls.Config
	accepted chan accepted
	// ctx ends with Close.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type accepted struct {
	conn net.Conn
	err  error
}

func (l *bothListener) Accept() (net.Conn, error) {
	select {
	case next := <-l.accepted:
		return next.conn, next.err
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *bothListener) Close() error {
	l.cancel()
	defer l.running.Wait()
	return l.Listener.Close()
}

// acceptAll passes errors on too: the server decides whether to go on, and how soon.
func (l *bothListener) acceptAll() {
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			l.running.Go(func() { l.classify(conn) })
		} else if !l.deliver(accepted{err: err}) {
			return
		}
	}
}

func (l *bothListener) deliver(next accepted) bool {
	select {
	case l.accepted <- next:
		return true
	case <-l.ctx.Done():
		return false
	}
}

func (l *bothListener) classify(raw net.Conn) {
	first := make([]byte, 1)
	stopWatching := context.AfterFunc(l.ctx, func() { raw.Close() })
	_ = raw.SetReadDeadline(time.Now().Add(firstByteTimeout)) // If it fails, so does the read.
	_, err := io.ReadFull(raw, first)
	_ = raw.SetReadDeadline(time.Time{})
	stopWatching()

	var conn net.Conn = &visitorConn{Conn: raw, unread: first}
	if first[0] == tlsHandshake {
		conn = tls.Server(conn, l.config)
	}
	if err != nil || !l.deliver(accepted{conn: conn}) {
		raw.Close()
	}
}

// visitorConn is a connection to the HTTP server, below TLS if it has that.
type visitorConn struct {
	net.Conn
	// unread is what was read ahead.
	unread []byte
	info   Connection
}

func (c *visitorConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// ReadFrom lets the server send a file without copying it.
func (c *visitorConn) ReadFrom(r io.Reader) (int64, error) { return io.Copy(c.Conn, r) }

func (c *visitorConn) CloseWrite() error { return closeWrite(c.Conn) }

package tunnel

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// Stream is one connection in a tunnel. Over "udp" each Write is one Read.
type Stream struct {
	session *Session
	id      uint32
	remote  address
	// gone is closed when either end has closed the stream.
	gone chan struct{}

	mu       sync.Mutex
	changed  sync.Cond
	accepted bool
	inbox    [][]byte
	// taken is how much of the first chunk in inbox has been read.
	taken int
	// owed is the credit for what was read, not yet given back.
	owed, credit int
	// extraWindow is the credit that was given beyond the first window.
	extraWindow       int
	readErr, writeErr error
	closed            bool
	readBy, writeBy   deadline

	// writing is set during a Write, and waiting while that waits for its turn to send pending.
	writing, waiting, hasTurn bool
	pending                   []byte
	// written counts all bytes sent, and inBatch those offered to the outbox's batch of that number.
	written, inBatch int
	batch            uint64
}

type address struct{ network, address string }

func (a address) Network() string { return a.network }
func (a address) String() string  { return a.address }

func newStream(session *Session, id uint32, network, target string) *Stream {
	s := &Stream{session: session, id: id, remote: address{network, target}, gone: make(chan struct{}), credit: window}
	s.changed.L = &s.mu
	return s
}

// Accept lets the other end's Dial return.
func (s *Stream) Accept() { s.session.outbox.send(frame{kind: kindAccept, stream: s.id}) }

// Gone is closed when either end has closed the stream. There may be more to read.
func (s *Stream) Gone() <-chan struct{} { return s.gone }

func (s *Stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.closed:
			return 0, s.opError("read", net.ErrClosed)
		case s.readBy.passed():
			return 0, s.opError("read", os.ErrDeadlineExceeded)
		case len(s.inbox) > 0:
			return s.take(p), nil
		case errors.Is(s.readErr, io.EOF):
			return 0, io.EOF
		case s.readErr != nil:
			return 0, s.opError("read", s.readErr)
		}
		s.changed.Wait()
	}
}

func (s *Stream) take(p []byte) int {
	chunk := s.inbox[0]
	n := copy(p, chunk[s.taken:])
	if s.taken += n; s.taken < len(chunk) && !s.datagrams() {
		return n
	}
	s.inbox[0], s.inbox, s.taken = nil, s.inbox[1:], 0
	s.owed += cost(chunk)
	recycle(chunk)
	if s.owed >= window/4 {
		s.session.outbox.send(frame{kindCredit, s.id, binary.BigEndian.AppendUint32(nil, uint32(s.owed+s.growWindow()))})
		s.owed = 0
	}
	return n
}

// growWindow returns more credit for a stream whose reader keeps up, so that the pipe's delay does not slow it.
func (s *Stream) growWindow() int {
	if len(s.inbox) > 0 || window+s.extraWindow >= maxWindow || s.session.extraWindow.Load() >= maxExtraWindows {
		return 0
	}
	s.extraWindow += maxPayload
	s.session.extraWindow.Add(maxPayload)
	return maxPayload
}

// CloseWrite makes the other end read io.EOF, and leaves it free to answer.
func (s *Stream) CloseWrite() error {
	s.update(func() {
		if s.writeErr == nil {
			s.writeErr = syscall.EPIPE
			s.session.outbox.send(frame{kind: kindEOF, stream: s.id})
		}
	})
	return nil
}

// Close ends the stream. What was written still arrives.
func (s *Stream) Close() error {
	s.Fail(nil)
	return nil
}

// Fail closes the stream, and makes the other end's Dial or Read return why.
func (s *Stream) Fail(why error) {
	s.update(func() {
		if s.closed {
			return
		}
		s.closed, s.inbox, s.writeErr = true, nil, net.ErrClosed
		s.readBy.set(time.Time{}, nil)
		s.writeBy.set(time.Time{}, nil)
		s.session.extraWindow.Add(-int64(s.extraWindow))
		s.markGone()
		s.session.outbox.send(frame{kindClose, s.id, encodeError(why)})
		s.session.forget(s.id)
	})
}

// LocalAddr names the tunnel.
func (s *Stream) LocalAddr() net.Addr { return address{s.remote.network, "tunnel"} }

// RemoteAddr is, at both ends, the address that was dialled.
func (s *Stream) RemoteAddr() net.Addr { return s.remote }

func (s *Stream) receive(f frame) {
	switch f.kind {
	case kindAccept:
		s.update(func() { s.accepted = true })
	case kindData:
		s.update(func() { s.inbox = append(s.inbox, f.payload) })
	case kindCredit:
		s.update(func() { s.credit += int(binary.BigEndian.Uint32(f.payload)) })
	case kindEOF:
		s.update(func() { s.readErr = io.EOF })
	case kindClose:
		s.session.forget(s.id)
		s.end(decodeError(f.payload))
	}
}

// end notes that nothing more will come from the other end, or reach it.
func (s *Stream) end(why error) {
	s.update(func() {
		s.readErr = cmp.Or(s.readErr, why)
		if errors.Is(why, io.EOF) {
			why = syscall.EPIPE
		}
		s.writeErr = cmp.Or(s.writeErr, why)
		s.markGone()
	})
}

func (s *Stream) markGone() {
	select {
	case <-s.gone:
	default:
		close(s.gone)
	}
}

func (s *Stream) awaitAccept(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.wake)()
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.accepted {
		if err := cmp.Or(s.readErr, ctx.Err()); err != nil {
			return err
		}
		s.changed.Wait()
	}
	return nil
}

func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Stream) wake() { s.update(func() {}) }

func (s *Stream) datagrams() bool { return s.remote.network == "udp" }

func (s *Stream) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: s.remote.network, Addr: s.remote, Err: err}
}

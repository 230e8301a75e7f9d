// Package tunnel carries many TCP and UDP connections over one byte stream:
// the standard input and output of the relay container. Either end can open one.
//
// It stands in place of a library such as yamux for three reasons. The agent must
// build from the standard library alone. A probe must see a refusal, a half-close
// and each datagram as it would on a socket. And a probe must not wait behind
// other streams' data, which takes a say in the order of frames.
package tunnel

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// Config describes one end of a tunnel.
type Config struct {
	// Relay is set at exactly one end.
	Relay bool
	// Handle is given each stream that the other end opens, and must Accept or
	// close it. Its context ends with the session, which waits for it.
	Handle func(context.Context, *Stream)
	// Down is wrapped by every error that is the tunnel's own.
	Down error
}

// Session is one end of a tunnel.
type Session struct {
	config Config
	pipe   io.ReadWriteCloser
	heard  atomic.Uint64
	outbox outbox
	// extraWindow is what all streams have added to their windows.
	extraWindow atomic.Int64

	mu      sync.Mutex
	streams map[uint32]*Stream
	lastID  uint32
	err     error
}

// New returns a session over pipe. Nothing moves until Run is called.
func New(pipe io.ReadWriteCloser, config Config) *Session {
	if config.Down == nil {
		config.Down = errors.New("the tunnel is down")
	}
	s := &Session{config: config, pipe: pipe, outbox: outbox{wake: make(chan struct{}, 1)}, streams: map[uint32]*Stream{}}
	if config.Relay {
		s.lastID = 1 // Odd ids are the relay's.
	}
	return s
}

// Run moves frames until ctx ends or the pipe breaks. It then closes the pipe,
// fails all streams and returns why.
func (s *Session) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { stop(s.writeFrames(ctx)) })
	tasks.Go(func() { stop(s.readFrames(ctx, &tasks)) })
	<-ctx.Done()
	s.pipe.Close()

	// The cause is not wrapped: an io.EOF would pass for a stream's proper end.
	err := fmt.Errorf("%w: the relay's stream ended (%s)", s.config.Down, context.Cause(ctx).Error())
	s.mu.Lock()
	streams := s.streams
	s.streams, s.err = nil, err
	s.mu.Unlock()
	s.outbox.close()
	for _, stream := range streams {
		stream.end(err)
	}
	tasks.Wait()
	return err
}

// Dial asks the other end for a connection over "tcp" or "udp".
func (s *Session) Dial(ctx context.Context, network, address string) (*Stream, error) {
	s.mu.Lock()
	if s.err != nil {
		defer s.mu.Unlock()
		return nil, s.err
	}
	s.lastID += 2
	stream := newStream(s, s.lastID, network, address)
	s.streams[stream.id] = stream
	s.mu.Unlock()

	// The ping tells a silent tunnel from a silent target.
	heard := s.Ping()
	s.outbox.send(frame{kindOpen, stream.id, []byte(network + " " + address)})
	err := stream.awaitAccept(ctx)
	if err == nil {
		return stream, nil
	}
	stream.Close()
	if ctx.Err() != nil && !heard() {
		err = fmt.Errorf("%w: the relay does not answer: %w", s.config.Down, err)
	}
	return nil, &net.OpError{Op: "dial", Net: network, Addr: stream.remote, Err: err}
}

// Ping asks for a sign of life. The result reports whether there has been one since.
func (s *Session) Ping() (heard func() bool) {
	before := s.heard.Load()
	s.outbox.send(frame{kind: kindPing})
	return func() bool { return s.heard.Load() != before }
}

func (s *Session) writeFrames(ctx context.Context) (err error) {
	var batch []byte
	for err == nil {
		if batch, err = s.outbox.take(ctx, batch); len(batch) > 0 {
			_, err = s.pipe.Write(batch)
		}
	}
	return err
}

func (s *Session) readFrames(ctx context.Context, handlers *sync.WaitGroup) error {
	in := bufio.NewReaderSize(s.pipe, 16<<10) // Large payloads are read past it.
	for {
		f, err := readFrame(in)
		if err != nil {
			return err
		}
		s.heard.Add(1)
		switch f.kind {
		case kindPong:
		case kindPing:
			s.outbox.send(frame{kind: kindPong})
		case kindOpen:
			if stream := s.admit(f); stream != nil {
				handlers.Go(func() { s.config.Handle(ctx, stream) })
			}
		default:
			s.mu.Lock()
			stream := s.streams[f.stream]
			s.mu.Unlock()
			if stream != nil {
				stream.receive(f)
			}
		}
	}
}

// admit returns nil once the session has ended.
func (s *Session) admit(open frame) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil
	}
	network, address, _ := strings.Cut(string(open.payload), " ")
	stream := newStream(s, open.stream, network, address)
	s.streams[stream.id] = stream
	return stream
}

func (s *Session) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, id)
}

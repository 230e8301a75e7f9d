package tunnel

import (
	"os"
	"syscall"
)

func (s *Stream) Write(p []byte) (int, error) {
	switch {
	case s.datagrams() && len(p) > maxPayload:
		return 0, s.opError("write", syscall.EMSGSIZE)
	case !s.datagrams() && len(p) == 0:
		return 0, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitWritable(func() bool { return !s.writing }); err != nil {
		return 0, err
	}
	s.writing = true
	defer func() {
		s.writing, s.waiting, s.pending = false, false, nil
		s.changed.Broadcast()
	}()
	for n := 0; ; {
		chunk := p[n:min(len(p), n+maxPayload)]
		if s.written < firstBytes && !s.datagrams() {
			chunk = chunk[:min(len(chunk), firstBytes-s.written)]
		}
		if err := s.sendData(chunk); err != nil {
			return n, err
		}
		if n += len(chunk); n == len(p) {
			return n, nil
		}
	}
}

func (s *Stream) sendData(chunk []byte) error {
	if err := s.awaitWritable(func() bool { return s.credit >= cost(chunk) }); err != nil {
		return err
	}
	if !s.session.outbox.offer(s, chunk) {
		s.waiting, s.pending = true, chunk
		// A chunk that has had its turn is sent, whatever came after.
		if err := s.awaitWritable(func() bool { return !s.waiting }); s.waiting {
			return err
		}
	}
	s.credit -= cost(chunk)
	s.written += len(chunk)
	return nil
}

// takeTurn sends the chunk that a Write waits with, if one still does, and returns its cost.
func (s *Stream) takeTurn() (sent int) {
	s.update(func() {
		s.hasTurn = false
		if s.waiting && s.writeErr == nil {
			s.session.outbox.send(frame{kindData, s.id, s.pending})
			s.waiting, sent = false, cost(s.pending)
		}
	})
	return sent
}

func (s *Stream) awaitWritable(ready func() bool) error {
	for {
		switch {
		case s.writeErr != nil:
			return s.opError("write", s.writeErr)
		case s.writeBy.passed():
			return s.opError("write", os.ErrDeadlineExceeded)
		case ready():
			return nil
		}
		s.changed.Wait()
	}
}

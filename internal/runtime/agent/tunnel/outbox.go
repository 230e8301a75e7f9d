package tunnel

import (
	"context"
	"sync"
)

const (
	// batchSize is how much bulk data is written to the pipe at once, and so about
	// the most that a probe's frames wait behind, beside what the pipe holds.
	batchSize = 4 * maxPayload
	// firstBytes of a stream are not bulk data. They hold all that a probe reads.
	firstBytes = 16 << 10
	// trickle is how much more a stream may put into each batch before it counts as bulk.
	trickle = 2 << 10
)

// outbox decides the order of frames on the pipe. Control frames and small
// writes go into the next batch. Bulk data waits in its writer's buffer, and the
// streams that have some take turns, a frame each.
//
// A stream's lock is taken before the outbox's.
type outbox struct {
	wake chan struct{}

	mu     sync.Mutex
	closed bool
	frames []byte
	// batch counts the batches taken.
	batch uint64
	turns []*Stream
}

// send never blocks, so two ends that both have much to say cannot lock each other.
func (o *outbox) send(f frame) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.add(f)
}

func (o *outbox) add(f frame) {
	if !o.closed {
		o.frames = f.appendTo(o.frames)
		o.wakeWriter()
	}
}

func (o *outbox) wakeWriter() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// offer sends a stream's data if it need not wait, and else gives the stream a turn.
// The caller holds the stream's lock.
func (o *outbox) offer(s *Stream, data []byte) (sent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if s.batch != o.batch {
		s.batch, s.inBatch = o.batch, 0
	}
	s.inBatch += cost(data)
	if s.written+len(data) <= firstBytes || s.inBatch <= trickle || len(o.turns) == 0 && len(o.frames) < batchSize {
		o.add(frame{kindData, s.id, data})
		return true
	}
	if !s.hasTurn && !o.closed {
		s.hasTurn, o.turns = true, append(o.turns, s)
		o.wakeWriter()
	}
	return false
}

// take waits for the next batch. It reuses the buffer of the last one.
func (o *outbox) take(ctx context.Context, last []byte) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-o.wake:
	}
	// However much else there is, bulk data gets its share.
	for bulk := 0; bulk < batchSize; {
		s := o.nextTurn()
		if s == nil {
			break
		}
		bulk += s.takeTurn()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	batch := o.frames
	o.frames = last[:0]
	if cap(last) > 4*batchSize {
		o.frames = nil // A burst's memory is given back.
	}
	o.batch++
	if len(o.turns) > 0 {
		o.wakeWriter()
	}
	return batch, nil
}

func (o *outbox) nextTurn() (s *Stream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.turns) > 0 {
		s, o.turns[0], o.turns = o.turns[0], nil, o.turns[1:]
	}
	return s
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.frames, o.turns = true, nil, nil
}

package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// ReasonLogForwarding is the reason of events about a log sink.
const ReasonLogForwarding workload.Reason = "LogForwarding"

const (
	forwardItems = 10_000
	forwardBytes = 4 << 20

	networkTimeout = 10 * time.Second
	firstRetry     = 100 * time.Millisecond
	slowestRetry   = 5 * time.Second
	// flushTimeout is how long a forwarder that must end may go on sending.
	flushTimeout = time.Second
)

// forwarder sends one workload's lines to one sink. It connects when it has a line.
type forwarder struct {
	hub      *Hub
	workload *tracked
	sink     workload.LogSink
	queue    *queue[Line]
	stopped  chan struct{}

	// The rest belongs to run.
	link    *link
	unsent  []Line
	failing bool
}

func newForwarder(hub *Hub, s *tracked, sink workload.LogSink) *forwarder {
	return &forwarder{hub: hub, workload: s, sink: sink, queue: newQueue[Line](forwardItems, forwardBytes), stopped: make(chan struct{})}
}

// stop makes run end, as when the sink was changed or removed.
func (f *forwarder) stop() { close(f.stopped) }

// run forwards until ctx ends or the forwarder is stopped, and then for flushTimeout at most.
func (f *forwarder) run(ctx context.Context) {
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	ending, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		f.forward(sending, ending)
	}()
	select {
	case <-ctx.Done():
	case <-f.stopped:
	}
	close(ending)
	defer time.AfterFunc(flushTimeout, abort).Stop()
	<-done
}

func (f *forwarder) forward(ctx context.Context, ending <-chan struct{}) {
	defer f.disconnect()
	filled, retry, pause := f.queue.filled, (<-chan time.Time)(nil), firstRetry
	for {
		select {
		case <-filled:
		case <-retry:
		case <-ending:
			// An error is dropped: no retry follows, and the workload may be deleted.
			_ = f.flush(ctx)
			return
		}
		if err := f.flush(ctx); err != nil {
			f.disconnect()
			f.failing = true
			f.event(true, "failed", "Cannot forward logs to %s, trying again: %v", f.sink.Address, err)
			filled, retry, pause = nil, time.After(pause), min(2*pause, slowestRetry)
			continue
		}
		// A UDP write succeeds whether or not the sink is back.
		if f.failing && f.sink.Network == "tcp" {
			f.event(false, "resumed", "Forwarding logs to %s again", f.sink.Address)
		}
		f.failing = false
		filled, retry, pause = f.queue.filled, nil, firstRetry
	}
}

// flush sends lines until none is left. What it could not send stays in unsent.
func (f *forwarder) flush(ctx context.Context) error {
	for {
		if len(f.unsent) == 0 {
			var dropped int
			if f.unsent, dropped = f.queue.take(); dropped > 0 {
				f.event(true, "dropped", "Dropped %d log lines that %s did not take in time", dropped, f.sink.Address)
			}
		}
		if len(f.unsent) == 0 {
			return nil
		}
		wrapper, err := f.envelope()
		if err != nil {
			return err
		}
		for ; len(f.unsent) > 0; f.unsent = f.unsent[1:] {
			if err := f.send(ctx, wrapper.wrap(f.unsent[0].LogLine)); err != nil {
				return err
			}
		}
	}
}

// envelope reads the name and the token afresh, since either can change while the sink stays.
func (f *forwarder) envelope() (envelope, error) {
	e := envelope{sink: f.sink, app: *f.workload.name.Load()}
	if f.sink.Token == "" {
		return e, nil
	}
	if f.hub.config.Secret == nil {
		return e, errors.New("read the token: there are no secrets")
	}
	secret, err := f.hub.config.Secret(f.workload.key.Account, f.sink.Token)
	if err != nil {
		return e, fmt.Errorf("read the token: %w", err)
	}
	e.token = secret.Value
	return e, nil
}

func (f *forwarder) send(ctx context.Context, message []byte) error {
	if f.link != nil && f.link.isBroken() {
		f.disconnect()
	}
	if f.link == nil {
		var err error
		if f.link, err = dial(ctx, f.sink); err != nil {
			return err
		}
	}
	if err := f.link.conn.SetWriteDeadline(time.Now().Add(networkTimeout)); err != nil {
		return err
	}
	_, err := f.link.conn.Write(message)
	return err
}

func (f *forwarder) disconnect() {
	if f.link != nil {
		f.link.close()
		f.link = nil
	}
}

func (f *forwarder) event(warning bool, topic, format string, args ...any) {
	f.hub.Event(workload.Event{
		Workload: f.workload.key, Name: *f.workload.name.Load(),
		Warning: warning, Reason: ReasonLogForwarding, Topic: topic, Message: fmt.Sprintf(format, args...),
	})
}

// link is a connection to a sink. A write to a TCP peer that has left succeeds
// once, and is lost; so the link reads, to learn of that beforehand.
type link struct {
	conn    net.Conn
	broken  chan struct{}
	release func() bool
}

func dial(ctx context.Context, sink workload.LogSink) (*link, error) {
	conn, err := (&net.Dialer{Timeout: networkTimeout}).DialContext(ctx, sink.Network, sink.Address)
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn, release: context.AfterFunc(ctx, func() { conn.Close() })}
	if sink.Network == "tcp" {
		l.broken = make(chan struct{})
		go func() {
			defer close(l.broken)
			// Any end of reading means the same.
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
	return l, nil
}

func (l *link) isBroken() bool {
	select {
	case <-l.broken:
		return true
	default:
		return false
	}
}

func (l *link) close() {
	l.release()
	l.conn.Close()
	if l.broken != nil {
		<-l.broken
	}
}

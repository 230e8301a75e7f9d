package bridge

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	firstRelayPause = 250 * time.Millisecond
	maxRelayPause   = 5 * time.Second
)

var errRelayHangs = errors.New("the relay did not answer in time")

// relay keeps the relay running for as long as it is wanted.
type relay struct {
	config Config
	// handle serves the streams that the relay opens.
	handle func(context.Context, *tunnel.Stream)

	mu sync.Mutex
	// stop is set while the relay is wanted; stopped is closed when keepRunning has cleaned up.
	stop    context.CancelFunc
	stopped chan struct{}
	latest  *attempt
}

// attempt is one start of the relay. Once settled is closed, it has a session or an error.
type attempt struct {
	settled chan struct{}
	session *tunnel.Session
	err     error
}

func newAttempt() *attempt { return &attempt{settled: make(chan struct{})} }

// want starts or stops the relay, without waiting for either.
func (r *relay) want(wanted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !wanted && r.stop != nil:
		r.stop()
		r.stop = nil
	case wanted && r.stop == nil:
		ctx, stop := context.WithCancel(context.Background())
		previous, stopped, first := r.stopped, make(chan struct{}), newAttempt()
		r.stop, r.stopped, r.latest = stop, stopped, first
		go func() {
			defer close(stopped)
			if previous != nil {
				<-previous
			}
			r.keepRunning(ctx, first)
		}()
	}
}

// wait returns when a relay that is no longer wanted has stopped, or when ctx ends.
func (r *relay) wait(ctx context.Context) {
	r.mu.Lock()
	stopped := r.stopped
	r.mu.Unlock()
	if stopped != nil {
		select {
		case <-stopped:
		case <-ctx.Done():
		}
	}
}

// dial waits for a relay that is starting, and fails at once while there is none.
func (r *relay) dial(ctx context.Context, network, address string) (net.Conn, error) {
	r.mu.Lock()
	latest := r.latest
	r.mu.Unlock()
	select {
	case <-latest.settled:
	case <-ctx.Done():
		return nil, away(fmt.Errorf("wait for the relay: %w", ctx.Err()))
	}
	if latest.err != nil {
		return nil, latest.err
	}
	stream, err := latest.session.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return stream, nil
}

func (r *relay) keepRunning(ctx context.Context, next *attempt) {
	pause := firstRelayPause
	for {
		began := time.Now()
		err := r.runOnce(ctx, next)
		if time.Since(began) > maxRelayPause {
			pause = firstRelayPause
		}
		if ctx.Err() == nil && pause == firstRelayPause && !r.config.Away() {
			r.config.Log.Warn("the relay is down and will be started again", "cause", err)
		}
		if !sleep(ctx, pause) {
			return
		}
		pause = min(2*pause, maxRelayPause)
		next = newAttempt()
		r.mu.Lock()
		if ctx.Err() == nil {
			r.latest = next
		}
		r.mu.Unlock()
	}
}

// runOnce starts a relay, serves it until it ends, and removes it.
func (r *relay) runOnce(ctx context.Context, this *attempt) error {
	pipe, remove, err := r.config.StartRelay(ctx)
	if err != nil {
		this.err = fmt.Errorf("start the relay: %w", err)
		if !errors.Is(err, workload.ErrRuntimeAway) {
			this.err = away(this.err)
		}
		close(this.settled)
		return err
	}
	defer remove()
	this.session = tunnel.New(pipe, tunnel.Config{Handle: r.handle, Down: workload.ErrRuntimeAway})
	close(this.settled)

	var heartbeat sync.WaitGroup
	defer heartbeat.Wait()
	alive, end := context.WithCancelCause(ctx)
	defer end(nil)
	heartbeat.Go(func() {
		for heard := this.session.Ping(); sleep(alive, r.config.Timeout/2); heard = this.session.Ping() {
			if !heard() {
				end(errRelayHangs)
			}
		}
	})
	return this.session.Run(alive)
}

// sleep reports whether ctx is still alive afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/client"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var errHangs = errors.New("the Docker engine did not answer in time")

// work is some calls to the daemon. All of them go through ask, change,
// follow or transfer, which give them a deadline and sort their errors.
type work func(context.Context, *daemon) error

// ask runs work that only reads.
func (r *Runtime) ask(ctx context.Context, do work) error {
	return r.within(ctx, r.config.Timeout, do)
}

// change runs work that makes or removes things, which a busy daemon is slow at.
func (r *Runtime) change(ctx context.Context, do work) error {
	return r.within(ctx, r.changeLimit(), do)
}

// changeAlone is change while no other caller changes the object of that name.
func (r *Runtime) changeAlone(ctx context.Context, name string, do work) error {
	return r.change(ctx, func(ctx context.Context, d *daemon) error {
		unlock, err := r.locks.lock(ctx, name)
		if err != nil {
			return err
		}
		defer unlock()
		return do(ctx, d)
	})
}

func (r *Runtime) changeLimit() time.Duration { return 6 * r.config.Timeout }

func (r *Runtime) within(ctx context.Context, limit time.Duration, do work) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errHangs)
	defer cancel()
	return r.call(ctx, do)
}

// lingerLimit is how long a call that creates something outlasts its caller's interest.
const lingerLimit = 10 * time.Second

// lingering is for a call that creates something. The daemon finishes one that
// is cut short, and the object then appears after the caller has cleaned up.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			sleep(longer, lingerLimit)
		}
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}

// follow runs work that reads a stream with no natural deadline. The work must
// call opened in good time, and is ended if the daemon stops answering pings.
func (r *Runtime) follow(ctx context.Context, do func(ctx context.Context, d *daemon, opened func()) error) error {
	var heartbeat sync.WaitGroup
	defer heartbeat.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	opening := time.AfterFunc(r.changeLimit(), func() { cancel(errHangs) })
	defer opening.Stop()
	heartbeat.Go(func() {
		for sleep(ctx, r.config.Timeout/2) {
			// Streams share their pings: any answer will do.
			if time.Since(time.Unix(0, r.answered.Load())) >= r.config.Timeout/2 && r.Ping(ctx) != nil {
				cancel(errHangs)
			}
		}
	})
	return r.call(ctx, func(ctx context.Context, d *daemon) error {
		return do(ctx, d, func() { opening.Stop() })
	})
}

// transfer runs work that moves any amount of data, for as long as Docker answers pings.
func (r *Runtime) transfer(ctx context.Context, do work) error {
	return r.follow(ctx, func(ctx context.Context, d *daemon, opened func()) error {
		opened()
		return do(ctx, d)
	})
}

func (r *Runtime) call(ctx context.Context, do work) error {
	d, err := r.connect(ctx)
	if err == nil {
		err = do(ctx, d)
	}
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errHangs):
		r.away.Store(true)
		return asAway(errHangs)
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		// The caller's deadline came before ours. Still, it was Docker that kept it waiting.
		return asAway(ctx.Err())
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case d == nil || unanswered(err):
		r.away.Store(true)
		return asAway(err)
	}
	r.away.Store(false)
	r.answered.Store(time.Now().UnixNano())
	if cerrdefs.IsNotFound(err) && !errors.Is(err, workload.ErrRuntimeAway) {
		return missingError{daemonError{err}}
	}
	if err != nil {
		return daemonError{err}
	}
	return nil
}

// unanswered tells a daemon that is not there from one that said no.
func unanswered(err error) bool {
	if err == nil {
		return false
	}
	_, request := errors.AsType[*url.Error](err)
	_, socket := errors.AsType[*net.OpError](err)
	// Docker Desktop's proxy answers for a daemon that is starting or stopped.
	gateway := cerrdefs.IsUnavailable(err) || strings.Contains(err.Error(), "Bad response from Docker engine") ||
		strings.Contains(err.Error(), "request returned 5")
	return request || socket || gateway || client.IsErrConnectionFailed(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// asAway marks an error as one that says nothing about a pod.
func asAway(err error) error {
	if err == nil || errors.Is(err, workload.ErrRuntimeAway) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%w: %w", workload.ErrRuntimeAway, err)
}

// daemonError drops the words that the client puts before each of the daemon's refusals.
type daemonError struct{ error }

func (e daemonError) Error() string {
	return strings.ReplaceAll(e.error.Error(), "Error response from daemon: ", "")
}

func (e daemonError) Unwrap() error { return e.error }

// missingError is runtime.ErrNotFound in other words.
type missingError struct{ error }

func (e missingError) Unwrap() []error { return []error{e.error, runtime.ErrNotFound} }

// sleep reports whether ctx is still alive afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

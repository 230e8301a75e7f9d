package run

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const lastReadTimeout = 10 * time.Second

// feed is a server's journal or its events. Its functions give the items after a Seq.
type feed[T any] struct {
	// stored keeps only the last so many, unless that is zero.
	stored func(ctx context.Context, after uint64, last int) ([]T, error)
	follow func(ctx context.Context, after uint64) (*client.Stream[T], error)
	seq    func(T) uint64
}

// watch passes each item from now until finish to see, one at a time.
func (f feed[T]) watch(ctx context.Context, see func(T)) (finish func() error, err error) {
	earlier, err := f.stored(ctx, 0, 1)
	if err != nil {
		return nil, err
	}
	var seen uint64
	if len(earlier) > 0 {
		seen = f.seq(earlier[0])
	}
	following, stop := context.WithCancel(ctx)
	stream, err := f.follow(following, seen)
	if err != nil {
		stop()
		return nil, err
	}
	var follower sync.WaitGroup
	follower.Go(func() {
		defer stream.Close()
		for item, err := stream.Next(); err == nil; item, err = stream.Next() {
			seen = max(seen, f.seq(item))
			see(item)
		}
	})
	// The last reading gets what the stream had yet to bring, or missed by breaking.
	return func() error {
		stop()
		follower.Wait()
		ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
		defer cancel()
		rest, err := f.stored(ctx, seen, 0)
		for _, item := range rest {
			see(item)
		}
		return err
	}, nil
}

// watchRefusals prints what a server in another process refuses our account. Like that
// server's log, it leaves out a status that has no reason, such as the 404 of a check for a file.
func (r *runner) watchRefusals(ctx context.Context, sim *client.Client) (finish func() error, err error) {
	return feed[api.Exchange]{
		stored: func(ctx context.Context, after uint64, last int) ([]api.Exchange, error) {
			return sim.Requests(ctx, client.RequestFilter{After: after, Last: last})
		},
		follow: func(ctx context.Context, after uint64) (*client.Stream[api.Exchange], error) {
			return sim.FollowRequests(ctx, client.RequestFilter{After: after})
		},
		seq: func(e api.Exchange) uint64 { return e.Seq },
	}.watch(ctx, func(e api.Exchange) {
		if e.Status >= http.StatusBadRequest && len(e.Reasons) > 0 {
			r.log.Warn("refused", "method", e.Method, "path", e.Path, "status", e.Status, "reason", strings.Join(e.Reasons, "; "))
		}
	})
}

// appFinding is a finding, and the ID of its app.
type appFinding struct {
	app string
	workload.Finding
}

// watchFindings gathers the account's findings from its events, which also tell
// of apps that the command deletes. It prints those and the warnings
// about requests, unless a throwaway server does so itself.
func (r *runner) watchFindings(ctx context.Context, sim *client.Client, printThem bool) (finish func() error, err error) {
	return feed[telemetry.Event]{
		stored: func(ctx context.Context, after uint64, last int) ([]telemetry.Event, error) {
			return sim.Events(ctx, client.Filter{After: after, Last: last})
		},
		follow: func(ctx context.Context, after uint64) (*client.Stream[telemetry.Event], error) {
			return sim.FollowEvents(ctx, client.Filter{After: after})
		},
		seq: func(e telemetry.Event) uint64 { return e.Seq },
	}.watch(ctx, func(e telemetry.Event) {
		// No vendor's client would show that a setting it sent is only stored.
		if e.Reason == workload.ReasonConfig && e.Warning && printThem {
			r.log.Warn(e.Message, telemetry.KeyApp, e.Name, telemetry.KeyReason, string(e.Reason))
		}
		if e.Finding == nil {
			return
		}
		r.findings = slices.DeleteFunc(r.findings, func(f appFinding) bool {
			return f.app == e.Workload.ID && f.Code == e.Finding.Code && f.Container == e.Finding.Container
		})
		if e.Reason != workload.ReasonFinding {
			return
		}
		if r.findings = append(r.findings, appFinding{e.Workload.ID, *e.Finding}); printThem {
			level := slog.LevelInfo
			if e.Warning {
				level = slog.LevelWarn
			}
			r.log.Log(ctx, level, e.Message, telemetry.KeyApp, e.Name, telemetry.KeyReason, string(e.Reason))
		}
	})
}

package run

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/client"
)

const lastReadTimeout = 10 * time.Second

// watchRefusals prints what a server in another process refuses our account, from now until finish.
func (r *runner) watchRefusals(ctx context.Context) (finish func() error, err error) {
	sim, err := r.Connect(ctx)
	if err != nil {
		return nil, err
	}
	earlier, err := sim.Requests(ctx, client.RequestFilter{Last: 1})
	if err != nil {
		return nil, err
	}
	var unseen client.RequestFilter
	if len(earlier) > 0 {
		unseen.After = earlier[0].Seq
	}
	see := func(e api.Exchange) {
		unseen.After = e.Seq
		if e.Status >= http.StatusBadRequest {
			r.log.Warn("refused", "method", e.Method, "path", e.Path, "status", e.Status, "reason", strings.Join(e.Reasons, "; "))
		}
	}

	following, stop := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() {
		stream, err := sim.FollowRequests(following, unseen)
		if err != nil {
			return
		}
		defer stream.Close()
		for e, err := stream.Next(); err == nil; e, err = stream.Next() {
			see(e)
		}
	})
	// The last reading gets what the stream had yet to bring, or missed by breaking.
	return func() error {
		stop()
		follower.Wait()
		ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
		defer cancel()
		rest, err := sim.Requests(ctx, unseen)
		if err != nil {
			return fmt.Errorf("some refused requests may not be shown: %w", err)
		}
		for _, e := range rest {
			see(e)
		}
		return nil
	}, nil
}

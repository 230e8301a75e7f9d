package check

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// listenWait is how long a pod that is ready without a probe may refuse connections.
	// It is over the time after which the engine reports that nothing listens.
	listenWait = 35 * time.Second
	// compareWait is how long the CDN may take to compare a hit with what the origin would have answered.
	compareWait = time.Second
)

// urls returns each path at each of the app's HTTP addresses.
func (r *rehearsal) urls() (all []string) {
	for _, route := range r.app.Routes {
		if len(route.Hosts) == 0 || route.Internal {
			continue
		}
		for _, path := range append([]string{"/"}, r.Paths...) {
			if address := "http://" + route.Hosts[0] + path; !slices.Contains(all, address) {
				all = append(all, address)
			}
		}
	}
	return all
}

// visit gets each URL as two visitors, which shows the CDN whether one is given the other's answer.
func (r *rehearsal) visit(ctx context.Context) (result, error) {
	urls := r.urls()
	if len(urls) == 0 {
		return skipped("the app has no HTTP endpoint"), nil
	}
	b := r.newBrowser(ctx)
	defer b.close()
	if err := r.awaitServing(ctx, b); err != nil {
		return result{}, err
	}
	outcome, cached := display.Passed, false
	var lines []string
	for _, address := range urls {
		r.deployer.Progress.Status("GET %s", address)
		got := b.get(ctx, address, visitor("alice"))
		if !got.failed() {
			got = b.get(ctx, address, visitor("bob"))
		}
		if cached = cached || got.cached; got.failed() {
			outcome = display.Failed
		} else {
			r.answered = append(r.answered, address)
		}
		if line := got.String(); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if cached {
		time.Sleep(compareWait)
	}
	return result{outcome, strings.Join(lines, "; ") + ", as two visitors", len(r.answered) == 0}, ctx.Err()
}

func visitor(name string) http.Header {
	return http.Header{"Cookie": {"bunnysim_visitor=" + name}}
}

// awaitServing waits while the edge cannot connect to a pod that counts as ready, unless the server has said why.
func (r *rehearsal) awaitServing(ctx context.Context, b *browser) error {
	urls := r.urls()
	_, err := r.await(ctx, listenWait, "waiting for the app to answer", func() bool {
		explained := slices.ContainsFunc(r.app.Findings, func(f workload.Finding) bool {
			return deploy.AboutPort(f) || f.Code == workload.FindingTLSMismatch
		})
		return len(urls) == 0 || explained || r.app.Phase != workload.Active || b.get(ctx, urls[0], pastCache()).status != http.StatusBadGateway
	})
	return err
}

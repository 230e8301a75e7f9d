package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Info says what the server is.
func (c *Client) Info(ctx context.Context) (control.Info, error) {
	return call[control.Info](ctx, c, http.MethodGet, "/_sim", none{})
}

// Health says whether the server's runtime is reachable.
func (c *Client) Health(ctx context.Context) (control.Health, error) {
	return call[control.Health](ctx, c, http.MethodGet, "/_sim/health", none{})
}

// Apps lists the apps of all vendors, by name.
func (c *Client) Apps(ctx context.Context) ([]control.Summary, error) {
	return list[control.Summary](ctx, c, http.MethodGet, "/_sim/apps", none{})
}

// Describe returns an app in full. Its variables' values are masked unless secrets is set.
func (c *Client) Describe(ctx context.Context, app string, secrets bool) (control.App, error) {
	return call[control.App](ctx, c, http.MethodGet, simApp(app)+"?secrets="+strconv.FormatBool(secrets), none{})
}

// Findings lists the findings of all of the account's apps.
func (c *Client) Findings(ctx context.Context) ([]control.Finding, error) {
	return list[control.Finding](ctx, c, http.MethodGet, "/_sim/findings", none{})
}

// Metrics returns an app's latest samples, oldest first.
func (c *Client) Metrics(ctx context.Context, app string) ([]telemetry.Moment, error) {
	return list[telemetry.Moment](ctx, c, http.MethodGet, simApp(app)+"/metrics", none{})
}

// Wait returns the app once it has a status, or nothing once it is control.Gone.
// The refusal gives the cause: a 408 after the timeout, or a 409 as soon as an
// app that should become active is failing.
func (c *Client) Wait(ctx context.Context, app string, status workload.Phase, timeout time.Duration) (control.App, error) {
	path := simApp(app) + "/wait?" + url.Values{"status": {string(status)}, "timeout": {timeout.String()}}.Encode()
	if status == control.Gone {
		return control.App{}, do(ctx, c, http.MethodGet, path, none{})
	}
	return call[control.App](ctx, c, http.MethodGet, path, none{})
}

// Restart replaces an app's pods by a rollout, on the images that they run now.
func (c *Client) Restart(ctx context.Context, app string) error {
	return do(ctx, c, http.MethodPost, simApp(app)+"/restart", none{})
}

// Redeploy is Restart, but looks up the images' tags again.
func (c *Client) Redeploy(ctx context.Context, app string) error {
	return do(ctx, c, http.MethodPost, simApp(app)+"/redeploy", none{})
}

// Rollback gives a Magic Containers app the containers that it had before their last change.
func (c *Client) Rollback(ctx context.Context, app string) error {
	return do(ctx, c, http.MethodPost, simApp(app)+"/rollback", none{})
}

// RecreatePod stops a pod gracefully. Another takes its place.
func (c *Client) RecreatePod(ctx context.Context, app, pod string) error {
	return do(ctx, c, http.MethodPost, simApp(app)+"/pods/"+url.PathEscape(pod)+"/recreate", none{})
}

// KillPod is RecreatePod with no draining and no grace period.
func (c *Client) KillPod(ctx context.Context, app, pod string) error {
	return do(ctx, c, http.MethodPost, simApp(app)+"/pods/"+url.PathEscape(pod)+"/kill", none{})
}

// RegionDown fails a region for this account.
func (c *Client) RegionDown(ctx context.Context, region string) error {
	return do(ctx, c, http.MethodPost, "/_sim/regions/"+url.PathEscape(region)+"/down", none{})
}

// RegionUp brings a region back.
func (c *Client) RegionUp(ctx context.Context, region string) error {
	return do(ctx, c, http.MethodPost, "/_sim/regions/"+url.PathEscape(region)+"/up", none{})
}

// Visit has the server send requests to an app through its edge, and says who answered.
func (c *Client) Visit(ctx context.Context, app string, visit control.Visit) ([]control.Visited, error) {
	return list[control.Visited](ctx, c, http.MethodPost, simApp(app)+"/visit", visit)
}

// Advance moves the platform's clock ahead, for all accounts.
func (c *Client) Advance(ctx context.Context, by time.Duration) error {
	return do(ctx, c, http.MethodPost, "/_sim/clock/advance", control.Advance{By: by.String()})
}

// SetQueueLength sets the length that scale rules read for a queue.
func (c *Client) SetQueueLength(ctx context.Context, queue string, length int64) error {
	return do(ctx, c, http.MethodPut, "/_sim/queues/"+url.PathEscape(queue), map[string]int64{"length": length})
}

func simApp(app string) string { return "/_sim/apps/" + url.PathEscape(app) }

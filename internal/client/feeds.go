package client

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// Filter selects events or log lines. The zero Filter selects all of the account's.
type Filter struct {
	App, Region, Pod, Container string
	// Previous keeps only the log lines of each container's last run that ended.
	Previous bool
	// After is the Seq of the last item that the reader has.
	After uint64
	// Last keeps only the newest so many stored items. Zero keeps all, and a negative number none.
	Last int
}

func (f Filter) query(follow bool) string {
	return query(f.After, f.Last, url.Values{
		"app": {f.App}, "region": {f.Region}, "pod": {f.Pod}, "container": {f.Container},
		"previous": {flag(f.Previous)}, "follow": {flag(follow)},
	})
}

// RequestFilter selects from the journal. The zero RequestFilter selects all.
type RequestFilter struct {
	// Path may hold a *, which stands for any text.
	Method, Path string
	// Secrets shows the values of environment variables. Passwords and keys stay masked.
	Secrets bool
	// After and Last are as in Filter.
	After uint64
	Last  int
}

func (f RequestFilter) query(follow bool) string {
	return query(f.After, f.Last, url.Values{"method": {f.Method}, "path": {f.Path}, "secrets": {flag(f.Secrets)}, "follow": {flag(follow)}})
}

func query(after uint64, last int, values url.Values) string {
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	if after != 0 {
		values.Set("after", strconv.FormatUint(after, 10))
	}
	if last != 0 {
		values.Set("last", strconv.Itoa(max(last, 0)))
	}
	return "?" + values.Encode()
}

func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

// Watch gives the account's apps, or only the one named, at once and after each
// change. When that one is deleted the stream gives an empty list, and ends.
func (c *Client) Watch(ctx context.Context, app string) (*Stream[control.List[control.App]], error) {
	return follow[control.List[control.App]](ctx, c, "/_sim/watch"+query(0, 0, url.Values{"app": {app}}))
}

// Changes is Watch that gives only differences, as JSON Patches for an object of the apps by ID.
func (c *Client) Changes(ctx context.Context, app string) (*Stream[[]control.Operation], error) {
	return follow[[]control.Operation](ctx, c, "/_sim/changes"+query(0, 0, url.Values{"app": {app}}))
}

// Events returns stored events, oldest first.
func (c *Client) Events(ctx context.Context, filter Filter) ([]telemetry.Event, error) {
	return list[telemetry.Event](ctx, c, http.MethodGet, "/_sim/events"+filter.query(false), none{})
}

// FollowEvents gives what Events would, and then each new event and repeat.
func (c *Client) FollowEvents(ctx context.Context, filter Filter) (*Stream[telemetry.Event], error) {
	return follow[telemetry.Event](ctx, c, "/_sim/events"+filter.query(true))
}

// Logs returns stored log lines, oldest first.
func (c *Client) Logs(ctx context.Context, filter Filter) ([]telemetry.Line, error) {
	return list[telemetry.Line](ctx, c, http.MethodGet, "/_sim/logs"+filter.query(false), none{})
}

// FollowLogs gives what Logs would, and then each new line.
func (c *Client) FollowLogs(ctx context.Context, filter Filter) (*Stream[telemetry.Line], error) {
	return follow[telemetry.Line](ctx, c, "/_sim/logs"+filter.query(true))
}

// Requests returns the journal of requests to vendors' APIs, oldest first.
func (c *Client) Requests(ctx context.Context, filter RequestFilter) ([]api.Exchange, error) {
	return list[api.Exchange](ctx, c, http.MethodGet, "/_sim/requests"+filter.query(false), none{})
}

// FollowRequests gives what Requests would, and then each new request.
func (c *Client) FollowRequests(ctx context.Context, filter RequestFilter) (*Stream[api.Exchange], error) {
	return follow[api.Exchange](ctx, c, "/_sim/requests"+filter.query(true))
}

package azure

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	defaultTail = 20
	maxTail     = 300
)

// streams serves logs, events and exec. On Azure they have a host of their own, beside Resource Manager.
type streams struct {
	*service
	server *api.Server
}

func (s *service) mountStreams(server *api.Server) {
	st := streams{s, server}
	const container = "/containerApps/:name/revisions/:revision/replicas/:replica/containers/:container"
	dialect := api.Dialect{Key: bearer, Account: s.login.streamAccount, WriteError: writeError}
	router := server.Mount(dialect, "/subscriptions/:subscription/resourceGroups/:group").Streaming()
	router.GET("/managedEnvironments/:name/eventstream", st.environmentEvents)
	router.GET("/containerApps/:name/eventstream", st.appEvents)
	router.GET(container+"/logstream", st.console)
	router.GET(container+"/exec", st.exec)
}

// streamURL is where the streams of the app or environment with this ID begin. It has no provider in it.
func streamURL(c echo.Context, id string) string {
	return origin(c) + (&url.URL{Path: strings.Replace(id, "/providers/"+appNamespace+"/", "/", 1)}).EscapedPath()
}

func eventStreamURL(c echo.Context, id string) string {
	return streamURL(c, id) + "/eventstream"
}

// target is the container that a request's path names.
type target struct {
	workload.ContainerStatus
	key                    workload.Key
	pod, revision, replica string
}

func (st streams) findContainer(c echo.Context) (target, error) {
	live, r, err := st.readRevision(c)
	if err != nil {
		return target{}, err
	}
	if err := st.login.checkGrant(c, live.Workload); err != nil {
		return target{}, err
	}
	pods := live.pods(r.Name)
	i := slices.IndexFunc(pods, func(p workload.PodStatus) bool {
		return strings.EqualFold(replicaName(r.Name, p.ID), c.Param("replica"))
	})
	if i < 0 {
		return target{}, errNoReplica(c, r.Name)
	}
	for _, container := range pods[i].Containers {
		if strings.EqualFold(container.Name, c.Param("container")) {
			return target{container, live.key(api.Account(c)), pods[i].ID, r.Name, replicaName(r.Name, pods[i].ID)}, nil
		}
	}
	return target{}, refuse(http.StatusNotFound, "ContainerNotFound", "The replica %s has no container %q.", c.Param("replica"), c.Param("container"))
}

// streamQuery is what a caller asks of a log.
type streamQuery struct {
	follow, text bool
	tail         int
}

func parseStreamQuery(c echo.Context) (streamQuery, error) {
	var report api.Report
	var err error
	output := strings.ToLower(c.QueryParam("output"))
	q := streamQuery{tail: defaultTail, text: output == "text"}
	report.Check(q.text || output == "json" || output == "", "output", "must be json or text")
	if follow := c.QueryParam("follow"); follow != "" {
		q.follow, err = strconv.ParseBool(follow)
		report.Check(err == nil, "follow", "must be true or false")
	}
	if tail := c.QueryParam("tailLines"); tail != "" {
		q.tail, err = strconv.Atoi(tail)
		report.Check(err == nil && q.tail >= 0 && q.tail <= maxTail, "tailLines", "must be from 0 to %d", maxTail)
	}
	return q, report.Err()
}

// logView is the part of a log that a stream shows, and how.
type logView[T telemetry.Line | telemetry.Event] struct {
	streamQuery
	// greeting is what Azure sends before the log.
	greeting string
	shows    func(T) bool
	format   func(T) string
}

// sendTail begins the answer.
func (v logView[T]) sendTail(c echo.Context, stored []T) {
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMETextPlainCharsetUTF8)
	c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
	_, _ = io.WriteString(c.Response(), v.greeting)
	shown := slices.DeleteFunc(slices.Clone(stored), func(item T) bool { return !v.shows(item) })
	v.send(c, shown[max(0, len(shown)-v.tail):])
}

// sendNew returns when there are no more items, or the context has ended.
func (v logView[T]) sendNew(ctx context.Context, c echo.Context, next func(context.Context) ([]T, error)) {
	defer api.FailWritesAfter(ctx, c)()
	for items, err := next(ctx); err == nil; items, err = next(ctx) {
		v.send(c, items)
	}
}

// send reports no error: a write fails only when the caller has left, and that ends the request's context.
func (v logView[T]) send(c echo.Context, items []T) {
	for _, item := range items {
		if v.shows(item) {
			_, _ = io.WriteString(c.Response(), v.format(item))
		}
	}
	c.Response().Flush()
}

func jsonLine[T consoleLine | systemLine](line T) string {
	text, _ := json.Marshal(line) // it holds only texts and numbers
	return string(text) + "\n"
}

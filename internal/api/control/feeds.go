package control

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// window is which part of a feed a reader wants.
type window struct {
	after  uint64
	last   int
	follow bool
}

func windowOf(c echo.Context, in *input) window {
	// A browser that reconnects repeats its URL, and adds this header.
	if id := c.Request().Header.Get("Last-Event-ID"); id != "" {
		in.Set("after", id)
	}
	w := window{after: uint64(max(in.number("after", 0), 0)), last: in.number("last", math.MaxInt), follow: in.flag("follow")}
	if w.follow && w.after > 0 { // a reader that resumes needs every item
		w.last = math.MaxInt
	}
	return w
}

// feed is a source of items that are stored for a while, and can be followed.
type feed[T any] struct {
	stored func(after uint64) []T
	follow func(after uint64) follower[T]
	seq    func(T) uint64
	keep   func(T) bool
	// order, if set, is that of a list which does not go on from a seq.
	order func(a, b T) int
}

type follower[T any] struct {
	next  func(context.Context) (items []T, gap bool, err error)
	close func()
}

// serveFeed answers with the stored items, as a list or as the start of a stream.
func serveFeed[T any](r routes, c echo.Context, w window, f feed[T]) error {
	var items []T
	resumes := w.after > 0
	// A stream that resumes takes all from the follower, which knows of gaps.
	if !w.follow || !resumes {
		if items = f.stored(w.after); len(items) > 0 {
			w.after = f.seq(items[len(items)-1])
		}
		items = slices.DeleteFunc(items, func(item T) bool { return !f.keep(item) })
		items = items[max(len(items)-w.last, 0):]
	}
	if !w.follow {
		if f.order != nil && !resumes {
			slices.SortFunc(items, f.order)
		}
		return c.JSON(http.StatusOK, listOf(items))
	}
	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	source := f.follow(w.after)
	defer source.close()
	out := openStream(ctx, c)
	defer out.close()
	for {
		for _, item := range items {
			if f.keep(item) {
				send(out, f.seq(item), item)
			}
		}
		out.flush()
		var gap bool
		var err error
		if items, gap, err = source.next(ctx); err != nil {
			if errors.Is(err, io.EOF) {
				out.signal(EventEnd)
			}
			return nil
		}
		if gap {
			out.signal(EventGap)
		}
	}
}

// place selects events and log lines by where they come from.
type place struct {
	app                    workload.Key
	region, pod, container string
}

func (r routes) placeOf(c echo.Context, in *input) (place, error) {
	key, err := r.findIfNamed(c, in.Get("app"))
	p := place{app: key, pod: in.Get("pod"), container: in.Get("container")}
	if region := in.Get("region"); region != "" {
		p.region = r.region(in, region)
	}
	return p, cmp.Or(in.err(), err)
}

func (p place) query(after uint64) telemetry.Query {
	return telemetry.Query{Account: p.app.Account, Workload: p.app.ID, After: after}
}

func (p place) holds(region, pod, container string) bool {
	return cmp.Or(p.region, region) == region && cmp.Or(p.pod, pod) == pod && cmp.Or(p.container, container) == container
}

func (r routes) events(c echo.Context) error {
	in := inputOf(c)
	w := windowOf(c, in)
	p, err := r.placeOf(c, in)
	if err != nil {
		return err
	}
	return serveFeed(r, c, w, feed[telemetry.Event]{
		stored: func(after uint64) []telemetry.Event { return r.Telemetry.Events(p.query(after)) },
		follow: func(after uint64) follower[telemetry.Event] {
			f := r.Telemetry.FollowEvents(p.query(after))
			return follower[telemetry.Event]{func(ctx context.Context) ([]telemetry.Event, bool, error) {
				batch, err := f.Next(ctx)
				return batch.Items, batch.Gap, err
			}, f.Close}
		},
		seq:  func(e telemetry.Event) uint64 { return e.Seq },
		keep: func(e telemetry.Event) bool { return p.holds(e.Region, e.Pod, e.Container) },
		// A repeat leaves its event where it first happened.
		order: func(a, b telemetry.Event) int { return cmp.Compare(a.ID, b.ID) },
	})
}

func (r routes) logs(c echo.Context) error {
	in := inputOf(c)
	w, previous := windowOf(c, in), in.flag("previous")
	in.problems.Check(!previous || !w.follow, "previous", "cannot go with follow: a run that has ended writes no more")
	p, err := r.placeOf(c, in)
	if err != nil {
		return err
	}
	var ended map[run]bool
	if previous {
		ended = r.previousRuns(p.app.Account)
	}
	return serveFeed(r, c, w, feed[telemetry.Line]{
		stored: func(after uint64) []telemetry.Line { return r.Telemetry.Logs(p.query(after)) },
		follow: func(after uint64) follower[telemetry.Line] {
			f := r.Telemetry.FollowLogs(p.query(after))
			return follower[telemetry.Line]{func(ctx context.Context) ([]telemetry.Line, bool, error) {
				batch, err := f.Next(ctx)
				return batch.Items, batch.Gap, err
			}, f.Close}
		},
		seq: func(l telemetry.Line) uint64 { return l.Seq },
		keep: func(l telemetry.Line) bool {
			return p.holds(l.Region, l.Pod, l.Container) && (!previous || ended[run{l.Pod, l.Container, l.Run}])
		},
	})
}

type run struct {
	pod, container string
	number         int
}

// previousRuns holds the last run that ended, of each container of the account's pods.
func (r routes) previousRuns(account string) map[run]bool {
	runs := map[run]bool{}
	for _, key := range r.Engine.Workloads(account) {
		for _, pod := range r.Engine.Status(key).Pods {
			for _, c := range pod.Containers {
				number := c.Run
				if c.Running {
					number--
				}
				runs[run{pod.ID, c.Name, number}] = true
			}
		}
	}
	return runs
}

func (r routes) requests(c echo.Context) error {
	in := inputOf(c)
	w, secrets := windowOf(c, in), in.flag("secrets")
	in.problems = append(in.problems, api.SelectorProblems(in.Get("method"), in.Get("path"))...)
	if err := in.err(); err != nil {
		return err
	}
	read := func(after uint64) api.Reading {
		return r.journal.Read(api.Account(c), api.JournalQuery{Method: in.Get("method"), Path: in.Get("path"), After: after, Variables: secrets})
	}
	return serveFeed(r, c, w, feed[api.Exchange]{
		stored: func(after uint64) []api.Exchange { return read(after).Items },
		follow: func(after uint64) follower[api.Exchange] {
			return follower[api.Exchange]{func(ctx context.Context) ([]api.Exchange, bool, error) {
				for {
					reading := read(after)
					if after = reading.Seq; len(reading.Items) > 0 || reading.Gap {
						return reading.Items, reading.Gap, nil
					}
					if !receive(ctx, reading.Grown) {
						return nil, false, ctx.Err()
					}
				}
			}, func() {}}
		},
		seq:  func(e api.Exchange) uint64 { return e.Seq },
		keep: func(api.Exchange) bool { return true },
	})
}

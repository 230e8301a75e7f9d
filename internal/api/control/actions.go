package control

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxAdvance is a year.
const maxAdvance = 365 * 24 * time.Hour

func (r routes) onApp(act func(workload.Key) error) echo.HandlerFunc {
	return r.onPod(func(key workload.Key, _ string) error { return act(key) })
}

func (r routes) onPod(act func(key workload.Key, pod string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		key, err := r.find(c, c.Param("app"))
		if err != nil {
			return err
		}
		switch err := act(key, c.Param("pod")); {
		case errors.Is(err, workload.ErrNoWorkload):
			return errNoApp(c.Param("app"))
		case errors.Is(err, workload.ErrNoPod):
			return errNoPod(c.Param("app"), c.Param("pod"))
		case errors.Is(err, workload.ErrPodStopping):
			return api.Errorf(http.StatusConflict, "The pod %s is already stopping.", c.Param("pod"))
		case err != nil:
			return err
		}
		return c.NoContent(http.StatusNoContent)
	}
}

func errNoPod(app, pod string) error {
	return api.Errorf(http.StatusNotFound, "%s has no pod %q.", app, pod)
}

func (r routes) setRegion(down bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		in := inputOf(c)
		region := r.region(in, c.Param("region"))
		if err := in.err(); err != nil {
			return err
		}
		account := api.Account(c)
		r.Engine.SetRegionDown(account, region, down)

		// The next visitor must not reach a region that is down.
		ctx, cancel := r.untilShutdown(c)
		defer cancel()
		if r.Engine.Await(ctx, func() bool { return !r.servesWhileDown(account, region) }) != nil {
			return errStopping()
		}
		return c.NoContent(http.StatusNoContent)
	}
}

func (r routes) servesWhileDown(account, region string) bool {
	serves := func(pod workload.PodStatus) bool { return pod.Region == region && pod.Phase == workload.PodReady }
	return slices.Contains(r.Engine.RegionsDown(account), region) &&
		slices.ContainsFunc(r.Engine.Workloads(account), func(key workload.Key) bool {
			return slices.ContainsFunc(r.Engine.Status(key).Pods, serves)
		})
}

// region spells a region as its platform does, which is all in one letter case.
func (r routes) region(in *input, name string) string {
	for _, spelt := range []string{strings.ToUpper(name), strings.ToLower(name)} {
		if _, _, ok := r.Locate(spelt); ok {
			return spelt
		}
	}
	in.problems.Add("region", "must be the ID of a known region, not %q", name)
	return name
}

// Advance is the body of POST /_sim/clock/advance.
type Advance struct {
	// By is a duration such as "10m".
	By string `json:"by"`
}

func (r routes) advance(c echo.Context) error {
	body, err := decode[Advance](c)
	if err != nil {
		return err
	}
	in := inputOf(c)
	by := in.duration("by", body.By, maxAdvance)
	if err := in.err(); err != nil {
		return err
	}
	r.Clock.Advance(by)
	return c.NoContent(http.StatusNoContent)
}

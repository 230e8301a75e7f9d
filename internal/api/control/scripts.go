package control

import (
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/problems"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
)

// Scripts make simulated containers misbehave.
type Scripts interface {
	Scripts(account string) []sim.Script
	SetScripts(account string, scripts []sim.Script) error
	// Forget drops what else the simulator keeps of an account.
	Forget(account string)
}

func (r routes) ifScripted(handler echo.HandlerFunc) echo.HandlerFunc {
	if r.Scripts != nil {
		return handler
	}
	return func(echo.Context) error {
		return api.Errorf(http.StatusConflict, "Scripts act on simulated containers, and this server runs real ones. Start it with --runtime sim.")
	}
}

func (r routes) listScripts(c echo.Context) error {
	return c.JSON(http.StatusOK, listOf(r.Scripts.Scripts(api.Account(c))))
}

func (r routes) putScripts(c echo.Context) error {
	body, err := decode[List[sim.Script]](c)
	if err != nil {
		return err
	}
	in := inputOf(c)
	in.problems.Check(body.Items != nil, "items", "is required")
	if err := in.err(); err != nil {
		return err
	}
	for i, script := range body.Items {
		key, err := r.findIfNamed(c, script.Workload)
		if err != nil {
			return err
		}
		body.Items[i].Workload = key.ID
	}
	err = r.Scripts.SetScripts(api.Account(c), body.Items)
	if list, ok := errors.AsType[problems.List](err); ok {
		for _, problem := range list {
			in.problems.Add(strings.Replace(problem.Field, "scripts", "items", 1), "%s", problem.Message)
		}
		return in.err()
	}
	if err != nil {
		return err
	}
	return r.listScripts(c)
}

func (r routes) clearScripts(c echo.Context) error {
	if err := r.Scripts.SetScripts(api.Account(c), nil); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

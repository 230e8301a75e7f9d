package pullzone

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// list answers with a bare array, unless it is asked for a page or to search.
func (r routes) list(c echo.Context) error {
	bare := cmp.Or(c.QueryParam("page"), "0") == "0" && c.QueryParam("search") == ""
	var page core.Page[settings]
	err := r.store.View(api.Account(c), func(tx *state.Tx) error {
		ids, err := search(c, tx)
		if err != nil {
			return err
		}
		answer := func(id string) (settings, error) {
			z, err := zones.Get(tx, id)
			if err != nil {
				return nil, err
			}
			return z.answer(tx)
		}
		if bare {
			page.Items, err = core.Load(ids, answer)
		} else {
			page, err = core.Paginate(c, ids, answer)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case bare:
		return c.JSON(http.StatusOK, page.Items)
	}
	return c.JSON(http.StatusOK, page)
}

// search returns the IDs of the hand-made zones that have the request's search term in their names.
func search(c echo.Context, tx *state.Tx) (ids []string, err error) {
	if c.QueryParam("search") == "" {
		return handMade(tx), nil
	}
	for _, id := range handMade(tx) {
		z, err := zones.Get(tx, id)
		if err != nil {
			return nil, err
		}
		if core.Searched(c, z.Name) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (r routes) count(c echo.Context) error {
	var answer struct{ Count int }
	err := r.store.View(api.Account(c), func(tx *state.Tx) error {
		answer.Count = len(handMade(tx))
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

// checkAvailability says whether a zone could be created under a name.
func (r routes) checkAvailability(c echo.Context) error {
	var req struct{ Name string }
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	if report.Check(req.Name != "", "Name", "is required"); report.Err() != nil {
		return report.Err()
	}
	if err := r.store.View(api.Account(c), func(tx *state.Tx) error { return checkName(tx, req.Name, report) }); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, struct{ Available bool }{report.Err() == nil})
}

package control

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/problems"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

const maxSnapshotBytes = 64 << 20

// Loaded is the answer of PUT /_sim/snapshot.
type Loaded struct {
	// Notes tell of all that is not as the snapshot has it.
	Notes []string `json:"notes"`
}

func (r routes) getSnapshot(c echo.Context) error {
	in := inputOf(c)
	secrets := in.flag("secrets")
	if err := in.err(); err != nil {
		return err
	}
	var taken snapshot.Snapshot
	err := r.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		taken, err = snapshot.Take(tx, secrets)
		return err
	})
	if err != nil {
		return err
	}
	// It is a file for people to keep, and to compare.
	return c.JSONPretty(http.StatusOK, taken, "  ")
}

func (r routes) putSnapshot(c echo.Context) error {
	body, err := api.BodyUpTo(c, maxSnapshotBytes)
	if err != nil {
		return err
	}
	var notes []string
	sent, err := snapshot.Parse(body)
	if err == nil {
		notes, err = r.Snapshots.Load(api.Account(c), sent)
	}
	if list, ok := errors.AsType[problems.List](err); ok {
		return api.Invalid(list[0], list[1:]...)
	}
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, Loaded{Notes: append([]string{}, notes...)})
}

package scripts

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	codes state.Table[code] = "bunny.scripts.code"
	// releases are stored under core.PartKey of their script.
	releases state.Table[release] = "bunny.scripts.releases"
)

// keptReleases bounds the copies of a script's code in the state file.
const keptReleases = 10

// code is a script's draft.
type code struct {
	Code         string
	LastModified time.Time
}

type release struct {
	ID                          int64  `json:"Id"`
	UUID                        string `json:"Uuid"`
	Code, Note                  string
	DateReleased, DatePublished time.Time
}

type releaseAnswer struct {
	release
	// Status is 1 for the live release, and 0 for an archived one.
	Status int
}

func getCode(c core.Call, s *script) (code, error) { return codes.Get(c.Tx, core.Key(s.ID)) }

func setCode(c core.Call, s *script) (core.None, error) {
	var req struct{ Code *string }
	if err := c.Decode(&req, func(report *api.Report) { report.Check(req.Code != nil, "Code", "is required") }); err != nil {
		return core.None{}, err
	}
	return core.None{}, codes.Put(c.Tx, core.Key(s.ID), code{*req.Code, core.Now()})
}

func publish(c core.Call, s *script) (core.None, error) {
	draft, err := getCode(c, s)
	if err != nil {
		return core.None{}, err
	}
	r := release{UUID: uuid.NewString(), Code: draft.Code, DateReleased: core.Now()}
	if r.ID, err = core.NewID(c.Tx, func(id int64) bool { return core.Has(c.Tx, releases, core.PartKey(s.ID, id)) }); err != nil {
		return core.None{}, err
	}
	older := releases.IDs(c.Tx, core.PartsOf(s.ID))
	for _, key := range older[:max(0, len(older)+1-keptReleases)] {
		err = errors.Join(err, releases.Delete(c.Tx, key))
	}
	if err != nil {
		return core.None{}, err
	}
	return core.None{}, s.makeLive(c, r)
}

// publishAgain goes back to an earlier release.
func publishAgain(c core.Call, s *script) (core.None, error) {
	all, err := releases.Prefixed(c.Tx, core.PartsOf(s.ID))
	if err != nil {
		return core.None{}, err
	}
	i := slices.IndexFunc(all, func(r release) bool { return r.UUID == c.Param("uuid") })
	if i < 0 {
		return core.None{}, api.Errorf(http.StatusNotFound, "Edge script %d has no release %.50q among its last %d.", s.ID, c.Param("uuid"), keptReleases)
	}
	return core.None{}, s.makeLive(c, all[i])
}

func (s *script) makeLive(c core.Call, r release) error {
	req := struct{ Note string }{r.Note}
	if len(c.Body) > 0 {
		if err := c.Decode(&req); err != nil {
			return err
		}
	}
	r.Note, r.DatePublished, s.CurrentReleaseID = req.Note, core.Now(), r.ID
	api.Warn(c, notRun)
	return releases.Put(c.Tx, core.PartKey(s.ID, r.ID), r)
}

func (s *script) release(tx *state.Tx, key string) (a releaseAnswer, err error) {
	if a.release, err = releases.Get(tx, key); a.ID == s.CurrentReleaseID {
		a.Status = 1
	}
	return a, err
}

func listReleases(c core.Call, s *script) (core.Page[releaseAnswer], error) {
	keys := releases.IDs(c.Tx, core.PartsOf(s.ID))
	slices.Reverse(keys)
	return core.Paginate(c, keys, func(key string) (releaseAnswer, error) { return s.release(c.Tx, key) })
}

func activeRelease(c core.Call, s *script) (releaseAnswer, error) {
	live, err := s.release(c.Tx, core.PartKey(s.ID, s.CurrentReleaseID))
	if errors.Is(err, state.ErrNotFound) {
		err = api.Errorf(http.StatusNotFound, "Edge script %d has not been published.", s.ID)
	}
	return live, err
}

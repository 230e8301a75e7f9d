package storage

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

func (s *Storage) addZoneRoutes(router api.Router) {
	router.GET("/storagezone", s.listZones)
	router.POST("/storagezone", s.createZone)
	router.GET("/storagezone/regions", s.listRegions)
	router.POST("/storagezone/checkavailability", s.checkAvailability)
	router.POST("/storagezone/resetReadOnlyPassword", s.resetReadOnlyPassword)
	router.GET("/storagezone/:id", s.getZone)
	router.POST("/storagezone/:id", s.updateZone)
	router.DELETE("/storagezone/:id", s.deleteZone)
	router.POST("/storagezone/:id/resetPassword", s.resetPassword)
}

// listZones answers with a bare array unless a page from 1 is asked for.
func (s *Storage) listZones(c echo.Context) error {
	all, err := s.zonesOf(api.Account(c))
	if err != nil {
		return err
	}
	found := slices.DeleteFunc(all, func(z Zone) bool { return !core.Searched(c, z.Name) })
	page, err := core.Paginate(c, found, func(z Zone) (zoneAnswer, error) { return s.answer(c, z) })
	if err != nil {
		return err
	}
	if number := c.QueryParam("page"); number == "" || number == "0" {
		return c.JSON(http.StatusOK, page.Items)
	}
	return c.JSON(http.StatusOK, page)
}

func (s *Storage) createZone(c echo.Context) error {
	var req struct {
		Name, Region              string
		ReplicationRegions        []string
		ZoneTier, StorageZoneType int
	}
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	z := Zone{
		Name: strings.ToLower(req.Name), Region: strings.ToUpper(req.Region), Replicas: regionCodes(req.ReplicationRegions),
		Tier: req.ZoneTier, Type: req.StorageZoneType, Modified: core.Now(),
	}
	z.check(report, "ReplicationRegions")
	if err := report.Err(); err != nil {
		return err
	}
	err = s.config.Store.Update(api.Account(c), func(tx *state.Tx) (err error) {
		if _, err := zoneIDs.Get(tx, z.Name); err == nil {
			taken := api.Invalid(api.Problem{Field: "Name", Message: "is taken by another storage zone"})
			taken.Code = "storagezone.name_taken"
			return taken
		}
		if z.ID, err = core.NewID(tx, func(id int64) bool { return Exists(tx, id) }); err != nil {
			return err
		}
		return z.save(tx)
	})
	if err != nil {
		return err
	}
	warnOfUnknownKeys(c, report)
	return s.answerWith(c, http.StatusCreated, z)
}

func (s *Storage) getZone(c echo.Context) error {
	id, err := core.PathID(c, "id")
	if err != nil {
		return err
	}
	z, err := s.zone(api.Account(c), id)
	if err != nil {
		return err
	}
	return s.answerWith(c, http.StatusOK, z)
}

func (s *Storage) updateZone(c echo.Context) error {
	var req struct {
		ReplicationZones  []string
		Custom404FilePath *string
		Rewrite404To200   *bool
		OriginURL         string `json:"OriginUrl"`
	}
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	err = s.changeZoneOfPath(c, func(tx *state.Tx, z Zone) error {
		if req.ReplicationZones != nil {
			wanted := regionCodes(req.ReplicationZones)
			if i := slices.IndexFunc(z.Replicas, func(code string) bool { return !slices.Contains(wanted, code) }); i >= 0 {
				report.Add("ReplicationZones", "must still hold %s: a replication region cannot be removed", z.Replicas[i])
			}
			z.Replicas = wanted
		}
		if req.Custom404FilePath != nil {
			z.Custom404Path = *req.Custom404FilePath
		}
		if req.Rewrite404To200 != nil {
			z.Rewrite404To200 = *req.Rewrite404To200
		}
		z.Modified = core.Now()
		if z.check(report, "ReplicationZones"); report.Err() != nil {
			return report.Err()
		}
		return z.save(tx)
	})
	if err != nil {
		return err
	}
	if req.OriginURL != "" {
		api.Warn(c, "OriginUrl is not emulated: a file that the zone lacks is not fetched from there.")
	}
	warnOfUnknownKeys(c, report)
	return c.NoContent(http.StatusNoContent)
}

func (s *Storage) deleteZone(c echo.Context) error {
	err := s.changeZoneOfPath(c, func(tx *state.Tx, z Zone) error {
		if !strings.EqualFold(c.QueryParam("deleteLinkedPullZones"), "false") {
			if err := s.config.DeletePullZones(tx, z.ID); err != nil {
				return err
			}
		}
		return z.delete(tx)
	})
	if err != nil {
		return err
	}
	_ = s.removeOrphans(api.Account(c)) // reconcile tries again, and logs a failure
	return c.NoContent(http.StatusNoContent)
}

func (s *Storage) resetPassword(c echo.Context) error {
	if err := s.changeZoneOfPath(c, func(tx *state.Tx, z Zone) error { return z.resetPassword(tx, fullAccess) }); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *Storage) resetReadOnlyPassword(c echo.Context) error {
	id, err := strconv.ParseInt(c.QueryParam("id"), 10, 64)
	if err != nil {
		return api.Invalid(api.Problem{Field: "id", Message: "must be in the query, as the zone's number"})
	}
	if err := s.changeZone(api.Account(c), id, func(tx *state.Tx, z Zone) error { return z.resetPassword(tx, readOnlyAccess) }); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *Storage) checkAvailability(c echo.Context) error {
	var req struct{ Name string }
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	name := strings.ToLower(req.Name)
	if checkName(report, name); report.Err() != nil {
		return report.Err()
	}
	return c.JSON(http.StatusOK, struct{ Available bool }{!slices.Contains(s.owners.of(name), api.Account(c))})
}

// listRegions has each region once for each tier.
func (s *Storage) listRegions(c echo.Context) error {
	var all []regionAnswer
	for tier, ofTier := range [][]region{regions(), edgeRegions()} {
		for _, r := range ofTier {
			all = append(all, s.describeRegion(c, r, tier))
		}
	}
	return c.JSON(http.StatusOK, all)
}

func (s *Storage) zone(account string, id int64) (z Zone, err error) {
	err = s.config.Store.View(account, func(tx *state.Tx) error {
		z, err = zoneOrRefusal(tx, id)
		return err
	})
	return z, err
}

func (s *Storage) changeZoneOfPath(c echo.Context, change func(*state.Tx, Zone) error) error {
	id, err := core.PathID(c, "id")
	if err != nil {
		return err
	}
	return s.changeZone(api.Account(c), id, change)
}

func (s *Storage) changeZone(account string, id int64, change func(*state.Tx, Zone) error) error {
	return s.config.Store.Update(account, func(tx *state.Tx) error {
		z, err := zoneOrRefusal(tx, id)
		if err != nil {
			return err
		}
		return change(tx, z)
	})
}

func zoneOrRefusal(tx *state.Tx, id int64) (Zone, error) {
	z, err := zones.Get(tx, core.Key(id))
	if errors.Is(err, state.ErrNotFound) {
		return z, &api.Error{Status: http.StatusNotFound, Code: "storagezone.not_found", Detail: "There is no storage zone " + core.Key(id) + "."}
	}
	return z, err
}

func warnOfUnknownKeys(c echo.Context, report *api.Report) {
	if warning := bunny.UnknownKeys(report); warning != "" {
		api.Warn(c, warning)
	}
}

// regionCodes returns a list of regions in capitals, each once.
func regionCodes(sent []string) (codes []string) {
	for _, code := range sent {
		if code = strings.ToUpper(code); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}

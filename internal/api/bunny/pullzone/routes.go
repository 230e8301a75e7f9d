package pullzone

import (
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// maxZones is the platform's limit for an account. Generated zones do not count.
const maxZones = 500

type routes struct {
	store          *state.Store
	hasStorageZone func(tx *state.Tx, id int64) bool
}

// Mount is MountWithStorage where there is no Storage, so a zone's StorageZoneId goes unchecked.
func Mount(router api.Router, store *state.Store) { MountWithStorage(router, store, nil) }

// MountWithStorage adds the routes of pull zones to the core API, but for those that purge, which are package cdn's.
func MountWithStorage(router api.Router, store *state.Store, hasStorageZone func(tx *state.Tx, id int64) bool) {
	r := routes{store, hasStorageZone}
	router.GET("/pullzone/count", r.count)
	router.POST("/pullzone/checkavailability", r.checkAvailability)
	router.GET("/pullzone", r.list)
	router.POST("/pullzone", r.create)
	router.GET("/pullzone/:id", r.get)
	router.POST("/pullzone/:id", r.update)
	router.DELETE("/pullzone/:id", r.delete)

	router.POST("/pullzone/:id/addHostname", r.addHostname)
	router.DELETE("/pullzone/:id/removeHostname", r.removeHostname)
	router.POST("/pullzone/:id/setForceSSL", r.setForceSSL)
	router.GET("/pullzone/loadFreeCertificate", r.loadFreeCertificate)
	router.POST("/pullzone/:id/addCertificate", r.addCertificate)
	router.DELETE("/pullzone/:id/removeCertificate", r.removeCertificate)
	router.POST("/pullzone/:id/updatePrivateKeyType", r.updateKeyType)
	router.POST("/pullzone/requestExternalDnsCertificate", r.requestDNSChallenge)
	router.POST("/pullzone/requestExternalHttpCertificate", r.requestHTTPChallenge)
	router.POST("/pullzone/completeExternalDnsCertificate", r.completeChallenge)
	router.POST("/pullzone/completeExternalHttpCertificate", r.completeChallenge)

	r.mountSecurity(router)
	r.mountStatistics(router)

	router.POST("/pullzone/:id/edgerules/addOrUpdate", r.saveEdgeRule)
	router.POST("/pullzone/:id/edgerules/:rule/setEdgeRuleEnabled", r.enableEdgeRule)
	router.DELETE("/pullzone/:id/edgerules/:rule", r.deleteEdgeRule)
}

func (r routes) create(c echo.Context) error {
	req, report, err := decodeZone(c)
	if err != nil {
		return err
	}
	var answer settings
	err = r.store.Update(api.Account(c), func(tx *state.Tx) error {
		if err := checkName(tx, req.Name, report); err != nil {
			return err
		}
		report.Check(len(handMade(tx)) < maxZones, "", "An account can have %d pull zones.", maxZones)
		z, err := newZone(tx, req.Name)
		if err != nil {
			return err
		}
		if err := r.apply(tx, req, &z, report); err != nil {
			return err
		}
		answer, err = z.answer(tx)
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, answer)
}

func checkName(tx *state.Tx, name string, report *api.Report) error {
	if !core.IsLabel(name) {
		report.Add("Name", "must be 1 to 63 letters, digits and inner hyphens, not %.70q", name)
		return nil
	}
	return checkFree(tx, "Name", name+"."+localDomain, report)
}

func (r routes) get(c echo.Context) error {
	var answer settings
	err := r.store.View(api.Account(c), func(tx *state.Tx) error {
		z, err := zoneOfPath(c, tx)
		if err == nil {
			answer, err = z.answer(tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (r routes) update(c echo.Context) error {
	req, report, err := decodeZone(c)
	if err != nil {
		return err
	}
	var answer settings
	err = r.edit(c, func(tx *state.Tx, z *zone) (err error) {
		if req.Name != "" && !strings.EqualFold(req.Name, z.Name) {
			report.Add("Name", "cannot be changed from %q: create another pull zone", z.Name)
		}
		if err := r.apply(tx, req, z, report); err != nil {
			return err
		}
		answer, err = z.answer(tx)
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (r routes) delete(c echo.Context) error {
	return r.change(c, func(tx *state.Tx, z *zone) error { return z.remove(tx) })
}

// change is edit for a route that answers 204.
func (r routes) change(c echo.Context, fn func(*state.Tx, *zone) error) error {
	if err := r.edit(c, fn); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// edit runs fn on the zone that the path names, in one transaction.
func (r routes) edit(c echo.Context, fn func(*state.Tx, *zone) error) error {
	return r.store.Update(api.Account(c), func(tx *state.Tx) error {
		z, err := zoneOfPath(c, tx)
		if err != nil {
			return err
		}
		return fn(tx, &z)
	})
}

func zoneOfPath(c echo.Context, tx *state.Tx) (zone, error) {
	id, err := core.PathID(c, "id")
	if err != nil {
		return zone{}, err
	}
	z, err := zones.Get(tx, core.Key(id))
	if errors.Is(err, state.ErrNotFound) {
		return zone{}, api.Errorf(http.StatusNotFound, "There is no pull zone %d.", id)
	}
	return z, err
}

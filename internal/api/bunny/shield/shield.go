// Package shield stores the settings, rules and access lists of Bunny Shield, so
// that configurations which have them apply. None of them ever stops a visitor.
package shield

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

const notEnforced = "This is stored, and stops no visitor: bunnysim does not emulate Bunny Shield."

// Mount adds the routes under /shield.
func Mount(server *api.Server, store *state.Store) {
	const ok, one = http.StatusOK, "/shield-zone/:id"
	router := server.Mount(api.Dialect{Key: api.AccessKey, WriteError: writeError}, "/shield")
	router.GET("/shield-zones", core.Handle(store, ok, listZones))
	router.POST("/shield-zone", core.Handle(store, ok, createZone))
	router.PATCH("/shield-zone", core.Handle(store, ok, updateZone))
	router.GET(one, core.Handle(store, ok, inZone(getZone)))
	router.GET("/shield-zone/get-by-pullzone/:id", core.Handle(store, ok, getByPullZone))
	router.GET(one+"/bot-detection", core.Handle(store, ok, inZone(getBotDetection)))
	router.PATCH(one+"/bot-detection", core.Handle(store, ok, inZone(updateBotDetection)))
	router.GET("/waf/engine-config", func(c echo.Context) error { return c.JSON(ok, data[[]engineSetting]{defaultEngine()}) })

	router.GET(one+"/access-lists", core.Handle(store, ok, inZone(listLists)))
	router.POST(one+"/access-lists", core.Handle(store, ok, inZone(createList)))
	router.GET(one+"/access-lists/:list", core.Handle(store, ok, inZone(getList)))
	router.PATCH(one+"/access-lists/:list", core.Handle(store, ok, inZone(updateList)))
	router.DELETE(one+"/access-lists/:list", core.Handle(store, ok, inZone(deleteList)))
	router.PATCH(one+"/access-lists/configurations/:list", core.Handle(store, ok, inZone(configureList)))

	for path, kind := range map[string]ruleKind{"/waf/custom-rule": wafRules, "/rate-limit": rateLimits} {
		router.GET(path+"s/:id", core.Handle(store, ok, inZone(kind.list)))
		router.POST(path, core.Handle(store, ok, kind.create))
		router.GET(path+"/:id", core.Handle(store, ok, kind.get))
		router.PATCH(path+"/:id", core.Handle(store, ok, kind.update))
		router.DELETE(path+"/:id", core.Handle(store, ok, kind.delete))
	}
}

// data is how most answers hold their subject.
type data[T any] struct {
	Data T `json:"data"`
}

type outcome struct {
	Success    bool   `json:"success"`
	StatusCode int    `json:"statusCode"`
	Message    string `json:"message,omitzero"`
	// ErrorKey repeats the message, since it is all that the Terraform provider shows for some routes.
	ErrorKey string `json:"errorKey,omitzero"`
}

func done() outcome { return outcome{Success: true, StatusCode: http.StatusOK} }

// writeError also has the core API's Message, which the provider reads for the other routes.
func writeError(c echo.Context, e *api.Error) error {
	return c.JSON(e.Status, struct {
		Error   outcome `json:"error"`
		Message string
	}{outcome{false, e.Status, e.Error(), e.Error()}, e.Error()})
}

// SnapshotRules load this package's tables.
func SnapshotRules() []snapshot.Rule {
	rules := []snapshot.Rule{
		snapshot.Source(zones, func(_ *state.Tx, id string, z zone) error {
			return restored(core.Key(z.ID) == id, z.check, z.Bots.check)
		}),
		snapshot.Source(lists, func(tx *state.Tx, key string, l list) error {
			return errors.Join(needZone(tx, core.OwnerOf(key)), restored(core.PartKey(core.OwnerOf(key), l.ID) == key, l.check))
		}),
	}
	for _, kind := range []ruleKind{wafRules, rateLimits} {
		rules = append(rules, snapshot.Source(kind.table(), func(tx *state.Tx, id string, r rule) error {
			return errors.Join(needZone(tx, r.ZoneID), restored(core.Key(r.ID) == id, r.check))
		}))
	}
	return rules
}

func restored(rightID bool, checks ...func(*api.Report)) error {
	if !rightID {
		return snapshot.ErrWrongID
	}
	var report api.Report
	for _, check := range checks {
		check(&report)
	}
	return report.Err()
}

func needZone(tx *state.Tx, id int64) error {
	if !core.Has(tx, zones, core.Key(id)) {
		return errors.New("its Shield zone is missing")
	}
	return nil
}

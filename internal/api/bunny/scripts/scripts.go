// Package scripts stores bunny.net's edge scripts, with their variables, secrets
// and releases, so that configurations which have them apply. No script ever runs.
package scripts

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const scripts state.Table[script] = "bunny.scripts"

const (
	// The types are DNS, standalone and middleware.
	lastType = 2
	maxName  = 100
	// maxBody leaves room for the escapes in a script of 10 MB.
	maxBody = 16 << 20
)

const notRun = "The edge script is stored, and never runs: bunnysim does not emulate Edge Scripting."

// script is what is stored of one, besides its code, its releases and the values of its secrets.
type script struct {
	description
	Secrets []secret
}

// description is the part of a script that is both stored and answered.
type description struct {
	ID int64 `json:"Id"`
	settings
	LastModified     time.Time
	CurrentReleaseID int64      `json:"CurrentReleaseId"`
	Variables        []variable `json:"EdgeScriptVariables"`
}

// settings are what an update can change.
type settings struct {
	Name       string
	ScriptType int
}

func (s *settings) check(report *api.Report) {
	report.Text("Name", s.Name, maxName)
	report.Range("ScriptType", s.ScriptType, 0, lastType)
}

type answer struct {
	description
	LinkedPullZones []pullzone.Linked
	DefaultHostname string
	DeploymentKey   string
}

// Mount adds the routes of edge scripts to the core API.
func Mount(router api.Router, store *state.Store) {
	const one = "/compute/script/:id"
	router.GET("/compute/script", core.Handle(store, http.StatusOK, list))
	router.POST("/compute/script", core.HandleUpTo(store, maxBody, http.StatusCreated, create))
	router.GET(one, core.Handle(store, http.StatusOK, reading(get)))
	router.POST(one, core.Handle(store, http.StatusOK, editing(update)))
	router.DELETE(one, core.Handle(store, http.StatusNoContent, reading(remove)))
	router.POST(one+"/deploymentKey/rotate", core.Handle(store, http.StatusNoContent, editing(rotateKey)))
	router.GET(one+"/statistics", core.Handle(store, http.StatusOK, reading(statistics)))

	router.GET(one+"/code", core.Handle(store, http.StatusOK, reading(getCode)))
	router.POST(one+"/code", core.HandleUpTo(store, maxBody, http.StatusNoContent, editing(setCode)))
	router.POST(one+"/publish", core.Handle(store, http.StatusNoContent, editing(publish)))
	router.POST(one+"/publish/:uuid", core.Handle(store, http.StatusNoContent, editing(publishAgain)))
	router.GET(one+"/releases", core.Handle(store, http.StatusOK, reading(listReleases)))
	router.GET(one+"/releases/active", core.Handle(store, http.StatusOK, reading(activeRelease)))

	router.POST(one+"/variables/add", core.Handle(store, http.StatusOK, editing(addVariable)))
	router.PUT(one+"/variables", core.Handle(store, http.StatusOK, editing(upsertVariable)))
	router.GET(one+"/variables/:part", core.Handle(store, http.StatusOK, reading(getVariable)))
	router.POST(one+"/variables/:part", core.Handle(store, http.StatusOK, editing(updateVariable)))
	router.DELETE(one+"/variables/:part", core.Handle(store, http.StatusNoContent, editing(deleteVariable)))

	router.GET(one+"/secrets", core.Handle(store, http.StatusOK, reading(listSecrets)))
	router.POST(one+"/secrets", core.Handle(store, http.StatusOK, editing(addSecret)))
	router.PUT(one+"/secrets", core.Handle(store, http.StatusOK, editing(upsertSecret)))
	router.POST(one+"/secrets/:part", core.Handle(store, http.StatusOK, editing(updateSecret)))
	router.DELETE(one+"/secrets/:part", core.Handle(store, http.StatusNoContent, editing(deleteSecret)))
}

// reading gives fn the script that the path names.
func reading[T any](fn func(core.Call, *script) (T, error)) func(core.Call) (T, error) {
	return func(c core.Call) (none T, err error) {
		s, err := core.Find(c, scripts, "id", "edge script")
		if err != nil {
			return none, err
		}
		return fn(c, &s)
	}
}

// editing also stores what fn makes of it.
func editing[T any](fn func(core.Call, *script) (T, error)) func(core.Call) (T, error) {
	return reading(func(c core.Call, s *script) (T, error) {
		s.LastModified = core.Now()
		result, err := fn(c, s)
		if err != nil {
			return result, err
		}
		return result, scripts.Put(c.Tx, core.Key(s.ID), *s)
	})
}

func list(c core.Call) (core.Page[answer], error) {
	all, err := scripts.All(c.Tx)
	if err != nil {
		return core.Page[answer]{}, err
	}
	linked, err := pullzone.ByScript(c.Tx)
	if err != nil {
		return core.Page[answer]{}, err
	}
	types := strings.FieldsFunc(strings.Join(c.QueryParams()["type"], ","), func(r rune) bool { return r == ',' })
	found := slices.DeleteFunc(all, func(s script) bool {
		return !core.Searched(c, s.Name) || len(types) > 0 && !slices.Contains(types, strconv.Itoa(s.ScriptType))
	})
	return core.Paginate(c, found, func(s script) (answer, error) { return s.answerWith(c.Tx, linked[s.ID]) })
}

func create(c core.Call) (answer, error) {
	var req struct {
		settings
		Code                 string
		CreateLinkedPullZone bool
		LinkedPullZoneName   string
	}
	if err := c.Decode(&req, req.check); err != nil {
		return answer{}, err
	}
	id, err := core.NewIDIn(c.Tx, scripts)
	if err != nil {
		return answer{}, err
	}
	s := script{description{ID: id, settings: req.settings, LastModified: core.Now(), Variables: []variable{}}, []secret{}}
	if req.CreateLinkedPullZone {
		if err := pullzone.CreateForScript(c.Tx, cmp.Or(req.LinkedPullZoneName, "script-"+core.Key(id)), id); err != nil {
			return answer{}, err
		}
	}
	if err := errors.Join(scripts.Put(c.Tx, core.Key(id), s), codes.Put(c.Tx, core.Key(id), code{req.Code, s.LastModified}), s.newKey(c.Tx)); err != nil {
		return answer{}, err
	}
	api.Warn(c, notRun)
	return s.answer(c.Tx)
}

func get(c core.Call, s *script) (answer, error) { return s.answer(c.Tx) }

func update(c core.Call, s *script) (answer, error) {
	if err := c.Decode(&s.settings, s.check); err != nil {
		return answer{}, err
	}
	return s.answer(c.Tx)
}

func remove(c core.Call, s *script) (core.None, error) {
	linked, err := pullzone.ByScript(c.Tx)
	if strings.EqualFold(c.QueryParam("deleteLinkedPullZones"), "true") {
		for _, zone := range linked[s.ID] {
			err = errors.Join(err, zone.Remove(c.Tx))
		}
	}
	return core.None{}, errors.Join(err, scripts.Delete(c.Tx, core.Key(s.ID)), codes.Delete(c.Tx, core.Key(s.ID)),
		releases.DeletePrefixed(c.Tx, core.PartsOf(s.ID)), state.Secrets.DeletePrefixed(c.Tx, s.secretID("")))
}

func (s *script) answer(tx *state.Tx) (answer, error) {
	linked, err := pullzone.ByScript(tx)
	if err != nil {
		return answer{}, err
	}
	return s.answerWith(tx, linked[s.ID])
}

func (s *script) answerWith(tx *state.Tx, linked []pullzone.Linked) (answer, error) {
	key, err := state.Secrets.Get(tx, s.secretID(deploymentKey))
	a := answer{description: s.description, LinkedPullZones: append([]pullzone.Linked{}, linked...), DeploymentKey: key.Value}
	if len(linked) > 0 {
		a.DefaultHostname = linked[0].DefaultHostname
	}
	return a, err
}

const deploymentKey = "deployment-key"

// secretID names the script's deployment key, or the value of one of its secrets, in state.Secrets.
func (s *script) secretID(name string) string { return "script/" + core.PartsOf(s.ID) + name }

func (s *script) newKey(tx *state.Tx) error {
	return state.Secrets.Put(tx, s.secretID(deploymentKey), workload.Secret{Value: uuid.NewString()})
}

func rotateKey(c core.Call, s *script) (core.None, error) { return core.None{}, s.newKey(c.Tx) }

type usage struct {
	TotalRequestsServed int
	TotalCPUUsed        float64 `json:"TotalCpuUsed"`
	RequestsServedChart struct{}
	AverageCPUTimeChart struct{} `json:"AverageCpuTimeChart"`
	TotalCPUTimeChart   struct{} `json:"TotalCpuTimeChart"`
}

// statistics are empty, since no script runs.
func statistics(core.Call, *script) (usage, error) { return usage{}, nil }

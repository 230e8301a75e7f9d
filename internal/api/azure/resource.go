package azure

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const maxTags = 50

// The states of provisioning, and of an operation.
const (
	inProgress = "InProgress"
	succeeded  = "Succeeded"
	failed     = "Failed"
	canceled   = "Canceled"
)

// resource is what resources of all types have. A request sets only Location and Tags.
type resource struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	Location   string            `json:"location,omitzero"`
	Tags       map[string]string `json:"tags,omitzero"`
	SystemData systemData        `json:"systemData,omitzero"`
}

type systemData struct {
	Created  string `json:"createdAt"`
	Modified string `json:"lastModifiedAt"`
}

func (r resource) exists() bool { return r.ID != "" }

// inherit checks what was sent, and gives it the identity of the resource that it replaces.
func (r *resource) inherit(before resource, report *api.Report) {
	regionName.check(report, "location", regionOf(r.Location), maxLabel)
	r.replace(before, report)
}

// replace is inherit for a resource that needs no location.
func (r *resource) replace(before resource, report *api.Report) {
	if before.Location != "" && regionOf(r.Location) != regionOf(before.Location) {
		report.Add("location", "must stay %s: a resource cannot move", before.Location)
	}
	if len(r.Tags) > maxTags {
		report.Add("tags", "must be at most %d, not %d", maxTags, len(r.Tags))
	}
	r.ID, r.Name, r.Type = before.ID, before.Name, before.Type
	r.SystemData = systemData{before.SystemData.Created, time.Now().UTC().Format(time.RFC3339)}
	if r.SystemData.Created == "" {
		r.SystemData.Created = r.SystemData.Modified
	}
}

// newResource returns the identity of a new resource in the request's group, which must exist.
func newResource(tx *state.Tx, c echo.Context, kind string) (resource, error) {
	g, err := findGroup(tx, c)
	return resource{ID: g.ID + "/providers/" + kind + "/" + c.Param("name"), Name: c.Param("name"), Type: kind}, err
}

// find returns a resource, or a 404.
func find[T any](tx *state.Tx, table state.Table[T], id string) (T, error) {
	record, err := table.Get(tx, keyOf(id))
	if errors.Is(err, state.ErrNotFound) {
		err = refuse(http.StatusNotFound, "ResourceNotFound", "The resource %s was not found.", id)
	}
	return record, err
}

// findForWrite returns the zero record if a PUT is about to create it.
func findForWrite[T any](tx *state.Tx, c echo.Context, table state.Table[T], id string) (T, error) {
	record, err := find(tx, table, id)
	if c.Request().Method == http.MethodPut && isNotFound(err) {
		err = nil
	}
	return record, err
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status == http.StatusNotFound
}

// listUnder returns the resources whose IDs lie below that of a subscription or group.
func listUnder[T any](tx *state.Tx, table state.Table[T], id string) ([]T, error) {
	return table.Prefixed(tx, keyOf(id)+"/")
}

func read[T any](s *service, c echo.Context, table state.Table[T], id string) (record T, err error) {
	err = s.Store.View(api.Account(c), func(tx *state.Tx) error {
		record, err = find(tx, table, id)
		return err
	})
	return record, err
}

// readAll returns the resources of the request's group or, if it names none, of its subscription.
func readAll[T any](s *service, c echo.Context, table state.Table[T]) (records []T, err error) {
	err = s.Store.View(api.Account(c), func(tx *state.Tx) error {
		scope, err := scopeOf(tx, c)
		if err != nil {
			return err
		}
		records, err = listUnder(tx, table, scope)
		return err
	})
	return records, err
}

// scopeOf returns the ID of the request's group, which must exist, or else that of its subscription.
func scopeOf(tx *state.Tx, c echo.Context) (string, error) {
	if c.Param("group") == "" {
		return subscriptionID(c), nil
	}
	g, err := findGroup(tx, c)
	return g.ID, err
}

// answerList answers with all items in one page.
func answerList[T any](c echo.Context, items []T) error {
	return c.JSON(http.StatusOK, struct {
		Value []T `json:"value"`
	}{append([]T{}, items...)})
}

// delete answers with 200 if there was something to remove, and with 204 if not.
func (s *service) delete(c echo.Context, remove func(*state.Tx) error) error {
	switch err := s.Store.Update(api.Account(c), remove); {
	case isNotFound(err):
		return c.NoContent(http.StatusNoContent)
	case err != nil:
		return err
	}
	return answerDeleted(c)
}

func answerDeleted(c echo.Context) error {
	skipPollingDelay(c)
	return c.NoContent(http.StatusOK)
}

// skipPollingDelay spares azurerm, from 5.2, ten seconds of sleep.
func skipPollingDelay(c echo.Context) {
	c.Response().Header().Set("X-Go-Azure-Sdk-Skip-Polling-Delay", "true")
}

// decode reads the body of a PUT, or what that of a PATCH makes of the stored resource.
func decode[T any](c echo.Context, body []byte, stored T) (sent T, report *api.Report, err error) {
	if c.Request().Method == http.MethodPatch && json.Valid(body) {
		base, err := json.Marshal(stored)
		if err != nil {
			return sent, nil, err
		}
		// Tags are replaced as a whole, or a client could not take one away by leaving it out.
		var patch struct{ Tags opaque }
		if json.Unmarshal(body, &patch) == nil && patch.Tags != nil {
			base = merge(base, opaque(`{"tags": null}`))
		}
		body = merge(base, body)
	}
	report, err = api.Unmarshal(body, &sent)
	return sent, report, err
}

// merge applies a JSON merge patch (RFC 7386). It leaves nulls in, which read as absent.
func merge(base, patch json.RawMessage) json.RawMessage {
	var merged, changes map[string]json.RawMessage
	if json.Unmarshal(base, &merged) != nil || json.Unmarshal(patch, &changes) != nil || merged == nil || changes == nil {
		return patch
	}
	for name, change := range changes {
		for known := range merged {
			if strings.EqualFold(known, name) {
				name = known
			}
		}
		merged[name] = merge(merged[name], change)
	}
	text, _ := json.Marshal(merged) // what was parsed from JSON can be encoded
	return text
}

// opaque is a part of a resource that is only stored, and read back as it was sent.
type opaque = json.RawMessage

// isSet reports whether a stored part asks for anything.
func isSet(part opaque) bool { return len(bytes.Trim(part, "{}[] ")) > 0 }

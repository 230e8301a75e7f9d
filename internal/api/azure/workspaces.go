package azure

import (
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const workspaces state.Table[workspace] = "azure.workspaces"

// workspace is a Log Analytics workspace. It is only stored, and takes in no logs.
type workspace struct {
	resource
	Identity   opaque            `json:"identity,omitzero"`
	Properties map[string]opaque `json:"properties"`
}

const customerID = "customerId"

func listDeletedWorkspaces(c echo.Context) error { return answerList[workspace](c, nil) }

func (s *service) listWorkspaces(c echo.Context) error {
	all, err := readAll(s, c, workspaces)
	if err != nil {
		return err
	}
	return answerList(c, all)
}

func (s *service) getWorkspace(c echo.Context) error {
	w, err := read(s, c, workspaces, resourceID(c, workspaceType))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, w)
}

func (s *service) writeWorkspace(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var w workspace
	var op operation
	status := http.StatusOK
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		before, err := findForWrite(tx, c, workspaces, resourceID(c, workspaceType))
		if err == nil && !before.exists() {
			status, before.Properties = http.StatusCreated, map[string]opaque{customerID: opaque(strconv.Quote(uuid.NewString()))}
			before.resource, err = newResource(tx, c, workspaceType)
		}
		if err != nil {
			return err
		}
		var report *api.Report
		if w, report, err = decode(c, body, before); err != nil {
			return err
		}
		w.inherit(before.resource, report)
		workspaceName.check(report, "name", w.Name, maxLabel)
		if err := report.Err(); err != nil {
			return err
		}
		sent := w.Properties
		w.Properties = map[string]opaque{}
		maps.Copy(w.Properties, sent)
		w.Properties[customerID], w.Properties["provisioningState"] = before.Properties[customerID], opaque(strconv.Quote(succeeded))
		if op, err = startOperation(tx, operation{Resource: w.ID, Status: succeeded}); err != nil {
			return err
		}
		return workspaces.Put(tx, keyOf(w.ID), w)
	})
	if err != nil {
		return err
	}
	return op.setPollHeaders(c, w.resource).JSON(status, w)
}

func (s *service) deleteWorkspace(c echo.Context) error {
	return s.delete(c, func(tx *state.Tx) error {
		w, err := find(tx, workspaces, resourceID(c, workspaceType))
		if err != nil {
			return err
		}
		return errors.Join(removeStoredUnder(tx, w.ID), workspaces.Delete(tx, keyOf(w.ID)))
	})
}

// getSharedKeys derives the keys, which open nothing.
func (s *service) getSharedKeys(c echo.Context) error {
	w, err := read(s, c, workspaces, resourceID(c, workspaceType))
	if err != nil {
		return err
	}
	key := func(which string) string {
		sum := sha512.Sum512(append([]byte(which), w.Properties[customerID]...))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	return c.JSON(http.StatusOK, struct {
		Primary   string `json:"primarySharedKey"`
		Secondary string `json:"secondarySharedKey"`
	}{key("primary"), key("secondary")})
}

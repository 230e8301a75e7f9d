package azure

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const groups state.Table[group] = "azure.groups"

type group struct {
	resource
	ManagedBy  string `json:"managedBy,omitzero"`
	Properties struct {
		ProvisioningState string `json:"provisioningState"`
	} `json:"properties"`
}

func findGroup(tx *state.Tx, c echo.Context) (group, error) { return findGroupByID(tx, groupID(c)) }

func findGroupByID(tx *state.Tx, id string) (group, error) {
	g, err := find(tx, groups, id)
	if isNotFound(err) {
		err = refuse(http.StatusNotFound, "ResourceGroupNotFound", "The resource group %q was not found.", lastSegment(id))
	}
	return g, err
}

func (s *service) readGroup(c echo.Context) (g group, err error) {
	err = s.Store.View(api.Account(c), func(tx *state.Tx) error {
		g, err = findGroup(tx, c)
		return err
	})
	return g, err
}

func (s *service) listGroups(c echo.Context) error {
	all, err := readAll(s, c, groups)
	if err != nil {
		return err
	}
	return answerList(c, all)
}

func (s *service) getGroup(c echo.Context) error {
	g, err := s.readGroup(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, g)
}

func (s *service) checkGroup(c echo.Context) error {
	if _, err := s.readGroup(c); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *service) writeGroup(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var g group
	status := http.StatusOK
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		before, err := findForWrite(tx, c, groups, groupID(c))
		if err != nil {
			return err
		}
		if !before.exists() {
			before.resource, status = resource{ID: groupID(c), Name: c.Param("group"), Type: groupType}, http.StatusCreated
		}
		var report *api.Report
		if g, report, err = decode(c, body, before); err != nil {
			return err
		}
		g.inherit(before.resource, report)
		groupName.check(report, "name", g.Name, 90)
		g.Location, g.Properties.ProvisioningState = regionOf(g.Location), succeeded
		if err := report.Err(); err != nil {
			return err
		}
		return groups.Put(tx, keyOf(g.ID), g)
	})
	if err != nil {
		return err
	}
	return c.JSON(status, g)
}

// contents are the resources of a group or subscription that have tables of their own.
type contents struct {
	workspaces   []workspace
	environments []environment
	apps         []app
}

func contentsOf(tx *state.Tx, scope string) (in contents, err error) {
	var errs [3]error
	in.workspaces, errs[0] = listUnder(tx, workspaces, scope)
	in.environments, errs[1] = listUnder(tx, environments, scope)
	in.apps, errs[2] = listUnder(tx, apps, scope)
	return in, errors.Join(errs[:]...)
}

// deleteGroup deletes all that is in the group too.
func (s *service) deleteGroup(c echo.Context) error {
	err := s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		g, err := findGroup(tx, c)
		if err != nil {
			return err
		}
		in, err := contentsOf(tx, g.ID)
		for _, a := range in.apps {
			err = errors.Join(err, a.remove(tx))
		}
		for _, e := range in.environments {
			err = errors.Join(err, e.remove(tx))
		}
		for _, w := range in.workspaces {
			err = errors.Join(err, workspaces.Delete(tx, keyOf(w.ID)))
		}
		return errors.Join(err, removeStoredUnder(tx, g.ID), groups.Delete(tx, keyOf(g.ID)))
	})
	if err != nil {
		return err
	}
	return answerDeleted(c)
}

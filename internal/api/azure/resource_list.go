package azure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// listResources lists the resources of all types in a group or subscription, without their properties.
// Children and extensions are left out, as are roles: azurerm deletes no group that lists anything.
func (s *service) listResources(c echo.Context) error {
	f, err := filterOf(c, "resourceType", "name", "location", "resourceGroup", "tagName", "tagValue", "substringof")
	if err != nil {
		return err
	}
	var all []stored
	err = s.Store.View(api.Account(c), func(tx *state.Tx) error {
		scope, err := scopeOf(tx, c)
		if err != nil {
			return err
		}
		in, err := contentsOf(tx, scope)
		for _, w := range in.workspaces {
			all = append(all, stored{resource: w.resource})
		}
		for _, e := range in.environments {
			all = append(all, stored{resource: e.Body.resource})
		}
		for _, a := range in.apps {
			all = append(all, stored{resource: a.Body.resource})
		}
		others, unread := storedUnder(tx, scope, func(a address) bool { return a.parent == a.group && !a.under(authorizationNamespace) })
		for _, r := range others {
			r.Properties = nil
			all = append(all, r)
		}
		return cmp.Or(err, unread)
	})
	if err != nil {
		return err
	}
	return answerList(c, slices.DeleteFunc(all, func(r stored) bool { return !r.passes(f) }))
}

// passes tries each tag in turn, so that a filter's tagName and tagValue are those of one tag.
func (r resource) passes(f filter) bool {
	a, _ := parseAddress(r.ID)
	fields := map[string]string{"resourcetype": r.Type, "name": r.Name, "resourcegroup": lastSegment(a.group)}
	meets := func(c condition) bool {
		if c.field == "location" {
			c.value = strings.ReplaceAll(c.value, " ", "")
			return c.holdsFor(regionOf(r.Location))
		}
		return c.holdsFor(fields[c.field])
	}
	for name, value := range r.Tags {
		if fields["tagname"], fields["tagvalue"] = name, value; f.passes(meets) {
			return true
		}
	}
	return len(r.Tags) == 0 && f.passes(meets)
}

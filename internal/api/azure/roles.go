package azure

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const roleDefinitionType = authorizationNamespace + "/roleDefinitions"

// role is the properties of a role definition.
type role struct {
	GUID        string       `json:"-"`
	Name        string       `json:"roleName"`
	Type        string       `json:"type"`
	Description string       `json:"description,omitzero"`
	Scopes      []string     `json:"assignableScopes"`
	Permissions []permission `json:"permissions"`
	Created     string       `json:"createdOn,omitzero"`
	Updated     string       `json:"updatedOn,omitzero"`
}

type permission struct {
	Actions        []string `json:"actions,omitempty"`
	NotActions     []string `json:"notActions,omitempty"`
	DataActions    []string `json:"dataActions,omitempty"`
	NotDataActions []string `json:"notDataActions,omitempty"`
}

// grants reports whether an action matches one of the allowed patterns, and none of the excepted.
func grants(allowed, excepted []string, action string) bool {
	matches := func(pattern string) bool { return matchesAction(keyOf(pattern), keyOf(action)) }
	return slices.ContainsFunc(allowed, matches) && !slices.ContainsFunc(excepted, matches)
}

// matchesAction takes a * for any text, slashes included.
func matchesAction(pattern, action string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(action, parts[0])
	if len(parts) == 1 {
		return pattern == action
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// roleID is a role's ID as seen from a subscription or, given none, from the tenant.
func roleID(subscription, guid string) string {
	return subscription + "/providers/" + roleDefinitionType + "/" + guid
}

func customRole(r stored) role {
	p := r.Properties
	custom := role{GUID: r.Name, Name: p.text("roleName"), Type: "CustomRole", Description: p.text("description"), Created: r.SystemData.Created, Updated: r.SystemData.Modified}
	p.get("assignableScopes", &custom.Scopes)
	p.get("permissions", &custom.Permissions)
	return custom
}

// findRole returns a built-in or custom role, or a 404.
func findRole(tx *state.Tx, guid string) (role, error) {
	if r, ok := findBuiltInRole(guid); ok {
		return r, nil
	}
	r, err := findByName(tx, roleDefinitionType, guid)
	if isNotFound(err) {
		err = refuse(http.StatusNotFound, "RoleDefinitionDoesNotExist", "The role definition %.70s does not exist.", guid)
	}
	return customRole(r), err
}

func allRoles(tx *state.Tx) ([]role, error) {
	all := slices.Clone(builtInRoles())
	for _, guid := range namesOf(tx, roleDefinitionType) {
		r, err := findRole(tx, guid)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

func roleDefinitionKind() kind {
	return kind{Type: roleDefinitionType, Acts: true, Unique: "RoleDefinitionAlreadyExists", Status: http.StatusCreated, Write: writeRole}
}

func writeRole(w *write) error {
	sent := customRole(w.stored)
	if _, builtIn := findBuiltInRole(w.Name); builtIn || !isGUID(w.Name) {
		w.report.Add("name", "must be a GUID that no built-in role has, not %.70q", w.Name)
	}
	if sent.Name == "" {
		w.report.Add("properties.roleName", "is required")
	}
	if w.Properties.get("permissions", new(opaque)) && !w.Properties.get("permissions", new([]permission)) {
		w.report.Add("properties.permissions", "must be a list of objects with lists of actions, notActions, dataActions and notDataActions")
	}
	all, err := allRoles(w.tx)
	if slices.ContainsFunc(all, func(r role) bool { return strings.EqualFold(r.Name, sent.Name) && r.GUID != w.Name }) {
		return refuse(http.StatusConflict, "RoleDefinitionWithSameNameExists", "A role called %.200q already exists.", sent.Name)
	}
	w.Properties.set("type", "CustomRole")
	w.setDates()
	return err
}

func isAssigned(tx *state.Tx, guid string) bool {
	return slices.ContainsFunc(assignmentsUnder(tx, ""), func(a assignment) bool { return a.role == keyOf(guid) })
}

func checkUnassigned(tx *state.Tx, guid string) error {
	if isAssigned(tx, guid) {
		return refuse(http.StatusConflict, "RoleDefinitionHasAssignments", "The role %s is still assigned. Delete its assignments first.", guid)
	}
	return nil
}

func (r role) seenFrom(subscription string) childResource[role] {
	return childResource[role]{roleID(subscription, r.GUID), r.GUID, roleDefinitionType, r}
}

func (s *service) readRoles(c echo.Context, a address) error {
	if a.name == "" {
		return s.listRoles(c, a.subscription)
	}
	return s.getRole(c, a.subscription, a.name)
}

func (s *service) getRole(c echo.Context, subscription, guid string) error {
	var r role
	err := s.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		// Azure has hundreds of roles that are not known here, and clients read the role of each assignment.
		if r, err = findRole(tx, guid); isNotFound(err) && isAssigned(tx, guid) {
			r, err = builtIn(guid, "Unknown role "+guid), nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, r.seenFrom(subscription))
}

func (s *service) listRoles(c echo.Context, subscription string) error {
	f, err := filterOf(c, "roleName", "type", "atScopeAndBelow")
	if err != nil {
		return err
	}
	var all []role
	err = s.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		all, err = allRoles(tx)
		return err
	})
	if err != nil {
		return err
	}
	var found []childResource[role]
	for _, r := range all {
		fields := map[string]string{"rolename": r.Name, "type": r.Type}
		if f.passes(func(c condition) bool { return c.field == "" || c.holdsFor(fields[c.field]) }) {
			found = append(found, r.seenFrom(subscription))
		}
	}
	if len(found) == 0 {
		api.Warn(c, "No role matches. bunnysim knows the names of the common built-in roles only: assign any other by its ID.")
	}
	return answerList(c, found)
}

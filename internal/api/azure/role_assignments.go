package azure

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	authorizationNamespace = "Microsoft.Authorization"
	roleAssignmentType     = authorizationNamespace + "/roleAssignments"
)

// assignmentsByPrincipal holds the key of each role assignment, under "<principal>/<role><scope>".
const assignmentsByPrincipal state.Table[string] = "azure.roleAssignments.byPrincipal"

// assignment gives a principal a role at a scope and below it. The first two are GUIDs, and all are in lower case.
type assignment struct{ principal, role, scope string }

func assignmentOf(r stored) assignment {
	a, _ := parseAddress(r.ID)
	return assignment{keyOf(r.Properties.text("principalId")), keyOf(lastSegment(r.Properties.text("roleDefinitionId"))), keyOf(a.parent)}
}

func (a assignment) key() string { return a.principal + "/" + a.role + a.scope }

// assignmentsUnder returns the assignments whose keys start with prefix. It decodes no record.
func assignmentsUnder(tx *state.Tx, prefix string) (all []assignment) {
	for _, key := range assignmentsByPrincipal.IDs(tx, prefix) {
		if parts := strings.SplitN(key, "/", 3); len(parts) == 3 {
			all = append(all, assignment{parts[0], parts[1], "/" + parts[2]})
		}
	}
	return all
}

// allowsAction reports whether a principal holds a role that allows an action of Resource Manager at a scope.
func allowsAction(tx *state.Tx, principalID, scope, action string) (bool, error) {
	return allows(tx, principalID, scope, func(p permission) bool { return grants(p.Actions, p.NotActions, action) })
}

// allowsDataAction is allowsAction for a data plane, such as a vault's.
func allowsDataAction(tx *state.Tx, principalID, scope, action string) (bool, error) {
	return allows(tx, principalID, scope, func(p permission) bool { return grants(p.DataActions, p.NotDataActions, action) })
}

func allows(tx *state.Tx, principalID, scope string, enough func(permission) bool) (bool, error) {
	for _, a := range assignmentsUnder(tx, keyOf(principalID)+"/") {
		if !within(scope, a.scope) {
			continue
		}
		r, err := findRole(tx, a.role)
		if err != nil && !isNotFound(err) {
			return false, err
		}
		if slices.ContainsFunc(r.Permissions, enough) {
			return true, nil
		}
	}
	return false, nil
}

func roleAssignmentKind() kind {
	return kind{Type: roleAssignmentType, Acts: true, Status: http.StatusCreated, Write: writeAssignment}
}

func isGUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

func writeAssignment(w *write) error {
	a := assignmentOf(w.stored)
	switch empty := a.principal == "" && a.role == ""; {
	case !isGUID(w.Name):
		return refuse(http.StatusBadRequest, "InvalidRoleAssignmentId", "A role assignment's name must be a GUID, not %.70q.", w.Name)
	case !empty && !isGUID(a.principal):
		return refuse(http.StatusBadRequest, "InvalidPrincipalId", "principalId must be a GUID, such as an identity's principalId, not %.200q.", a.principal)
	case !empty && !isGUID(a.role):
		return refuse(http.StatusBadRequest, "InvalidRoleDefinitionId", "roleDefinitionId must be an ID that ends in a role's GUID, not in %.70q.", a.role)
	case w.before.exists() && a != assignmentOf(w.before):
		return refuse(http.StatusBadRequest, "RoleAssignmentUpdateNotPermitted", "The principal and the role of an assignment cannot change. Delete it, and create another.")
	}
	if _, err := findRole(w.tx, a.role); isNotFound(err) {
		w.warnings = append(w.warnings, "The role assignment "+w.Name+" allows nothing here, since bunnysim does not know its role.")
	} else if err != nil {
		return err
	}
	if w.Properties.text("condition") != "" {
		w.warnings = append(w.warnings, "The condition of the role assignment "+w.Name+" is only stored: the role holds without it.")
	}
	at, _ := parseAddress(w.ID)
	w.Properties.set("scope", at.parent)
	w.Properties.setDefault("principalType", "ServicePrincipal")
	w.setDates()
	return nil
}

// setDates gives a role or an assignment the dates that it has in place of a provisioning state.
func (w *write) setDates() {
	w.Properties.remove("provisioningState")
	w.Properties.set("createdOn", w.SystemData.Created)
	w.Properties.set("updatedOn", w.SystemData.Modified)
}

// listAssignments lists those at a scope, above it and, unless the filter has atScope(), below it.
func (s *service) listAssignments(c echo.Context, at address) error {
	f, err := filterOf(c, "principalId", "atScope", "assignedTo")
	if err != nil {
		return err
	}
	var all []stored
	err = s.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		_, noScope := findParent(tx, at)
		all, err = storedUnder(tx, at.subscription, func(a address) bool {
			return a.is(roleAssignmentType) && (within(at.parent, a.parent) || within(a.parent, at.parent))
		})
		return cmp.Or(noScope, err)
	})
	if err != nil {
		return err
	}
	return answerList(c, slices.DeleteFunc(all, func(r stored) bool {
		a := assignmentOf(r)
		return !f.passes(func(c condition) bool {
			switch c.operator {
			case "atscope":
				return within(at.parent, a.scope)
			case "assignedto":
				return c.value == a.principal
			}
			return c.holdsFor(a.principal)
		})
	}))
}

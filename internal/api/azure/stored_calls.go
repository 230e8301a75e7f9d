package azure

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// doneOperation is where a client polls a write to the store, which has always ended by then.
const doneOperation = "/providers/" + groupNamespace + "/operationStatuses/done"

// mountStore adds the routes that the store has besides serveStored.
func (s *service) mountStore(m mounting) (api.Hooks, error) {
	const billing = inGroup + insightsType + "/:name/" + billingWord
	m.add([]route{
		{http.MethodGet, "/:subscription/resources", s.listResources},
		{http.MethodGet, groupRoute + "/resources", s.listResources},
		{http.MethodGet, "/:subscription" + doneOperation, getDoneOperation},
		{http.MethodGet, billing, s.getBilling},
		{http.MethodPut, billing, s.putBilling},
	}...)
	tenant := m.server.Mount(m.dialect, "/providers/"+roleDefinitionType)
	tenant.GET("", checkRequest(func(c echo.Context) error { return s.listRoles(c, "") }))
	tenant.GET("/:role", checkRequest(func(c echo.Context) error { return s.getRole(c, "", c.Param("role")) }))
	m.server.MountService(storageService())
	return api.Hooks{}, nil
}

// serveStored answers every call below /subscriptions that has no route.
func (s *service) serveStored(c echo.Context) error {
	r := c.Request()
	a, ok := parseAddress(r.URL.Path)
	switch {
	case len(r.URL.Path) > maxIDLength:
		return refuse(http.StatusBadRequest, "InvalidResourceId", "A resource's ID has at most %d bytes.", maxIDLength)
	case !ok, len(lastSegment(a.subscription)) > maxLabel:
		return errNotEmulated(r)
	}
	if a.under(deploymentType) && r.Method == http.MethodGet && a.name == "" {
		return answerList[stored](c, nil)
	}
	if err := checkStorable(a); err != nil {
		return err
	}
	if a.is(roleDefinitionType) {
		// A role is the same one at every scope.
		if a, _ = parseAddress(strings.TrimSuffix(roleID(a.subscription, a.name), "/")); r.Method == http.MethodGet {
			return s.readRoles(c, a)
		}
	}
	switch method, named := r.Method, a.name != ""; {
	case named && (method == http.MethodGet || method == http.MethodHead):
		return s.getStored(c, a)
	case named && (method == http.MethodPut || method == http.MethodPatch):
		return s.writeStored(c, a)
	case named && method == http.MethodDelete:
		return s.deleteStored(c, a)
	case !named && method == http.MethodGet:
		return s.listStored(c, a)
	case !named && method == http.MethodPost:
		return s.act(c, a)
	}
	return errNotEmulated(r)
}

// errNotEmulated is a 400. A 501 would be truer, but clients retry that for minutes.
func errNotEmulated(r *http.Request) error {
	return refuse(http.StatusBadRequest, "NotEmulated", "bunnysim does not emulate %s %.300s.", r.Method, r.URL.Path)
}

// checkStorable refuses the types that would be of no use if they were only stored, and a known type in the wrong place.
func checkStorable(a address) error {
	namespace, _, _ := strings.Cut(a.kind, "/")
	switch {
	case a.under(deploymentType), a.under(groupNamespace + "/deploymentStacks"):
		return refuse(http.StatusBadRequest, "NotEmulated",
			"bunnysim does not emulate ARM deployments, so it cannot apply a Bicep or ARM template. Create the resources with Terraform, Pulumi, az or an SDK.")
	case a.under(appNamespace) && !kindOf(a.kind).known, a.under(groupNamespace), a.is(workspaceType), a.under(namespace + "/locations"):
		return refuse(http.StatusBadRequest, "NotEmulated", "bunnysim does not emulate this call on %.200s.", a.kind)
	case a.name != "" && !a.child && a.parent != a.group && kindOf(a.kind).known && !a.under(authorizationNamespace):
		return refuse(http.StatusBadRequest, "InvalidResourceId", "A resource of the type %s must be directly in a resource group.", a.kind)
	}
	return nil
}

// storedReadable keeps a body in the journal only if it is known which of its members are secrets.
func storedReadable(r *http.Request, body []byte) []byte {
	if a, ok := parseAddress(r.URL.Path); ok && !kindOf(a.kind).NoJournal {
		return body
	}
	return []byte(api.NotKept)
}

// show adds to a resource what is not stored with it.
func (s *service) show(tx *state.Tx, r *stored) error {
	k := kindOf(r.Type)
	for _, word := range k.Inline {
		children, err := r.children(tx, word)
		if err != nil {
			return err
		}
		r.Properties.set(word, append([]stored{}, children...))
	}
	if k.Show == nil {
		return nil
	}
	return k.Show(s, tx, r)
}

func (s *service) getStored(c echo.Context, a address) error {
	var r stored
	err := s.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		if r, err = findStored(tx, a.path); err != nil {
			_, noParent := findParent(tx, a)
			return cmp.Or(noParent, err)
		}
		return s.show(tx, &r)
	})
	switch {
	case err != nil:
		return err
	case c.Request().Method == http.MethodHead:
		return c.NoContent(http.StatusNoContent)
	}
	return c.JSON(http.StatusOK, r)
}

// listStored lists one type below a resource, in a group, or anywhere in a subscription.
func (s *service) listStored(c echo.Context, a address) error {
	if a.is(roleAssignmentType) {
		return s.listAssignments(c, a)
	}
	var all []stored
	err := s.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		if _, err := findParent(tx, a); err != nil {
			return err
		}
		all, err = storedUnder(tx, a.parent, func(other address) bool {
			return other.is(a.kind) && (a.topLevel() || other.parent == keyOf(a.parent))
		})
		for i := range all {
			err = cmp.Or(err, s.show(tx, &all[i]))
		}
		return err
	})
	if err != nil {
		return err
	}
	return answerList(c, all)
}

func (s *service) deleteStored(c echo.Context, a address) error {
	var r stored
	err := s.Store.Update(api.Account(c), func(tx *state.Tx) (err error) {
		if r, err = findStored(tx, a.path); err != nil {
			return err
		}
		if r.Type == roleDefinitionType {
			err = checkUnassigned(tx, r.Name)
		}
		return cmp.Or(err, r.remove(tx))
	})
	skipPollingDelay(c)
	switch {
	case err == nil && a.under(authorizationNamespace):
		return c.JSON(http.StatusOK, r)
	case err == nil && slices.ContainsFunc(deletedWithOK(), a.under):
		return c.NoContent(http.StatusOK)
	case err == nil, isNotFound(err):
		return c.NoContent(http.StatusNoContent)
	}
	return err
}

// deletedWithOK lists the namespaces that answer a DELETE with a 200. All others get a 204, which more clients take.
func deletedWithOK() []string {
	return []string{logsNamespace, "Microsoft.Consumption", "Microsoft.KeyVault", "Microsoft.Web"}
}

// act answers a POST, whose last word names an action.
func (s *service) act(c echo.Context, a address) error {
	if a.topLevel() && strings.EqualFold(a.lastWord(), "checkNameAvailability") {
		return s.checkName(c)
	}
	parent, _ := parseAddress(a.parent)
	action := kindOf(parent.kind).Actions[strings.ToLower(a.lastWord())]
	if !a.child || action == nil {
		return errNotEmulated(c.Request())
	}
	r, err := read(s, c, storedResources, a.parent)
	if err != nil {
		return err
	}
	return action(c, r)
}

func (s *service) checkName(c echo.Context) error {
	var sent struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return err
	}
	var answer struct {
		Available bool   `json:"nameAvailable"`
		Reason    string `json:"reason,omitzero"`
		Message   string `json:"message,omitzero"`
	}
	switch holder, err := read(s, c, storedByName, sent.Type+"/"+sent.Name); {
	case isNotFound(err):
		answer.Available = true
	case err != nil:
		return err
	default:
		answer.Reason, answer.Message = "AlreadyExists", "The name is taken by "+holder+"."
	}
	return c.JSON(http.StatusOK, answer)
}

// setDoneHeaders gives a client an operation to poll, without which azurerm sleeps for ten seconds.
func setDoneHeaders(c echo.Context, a address) {
	target := url.URL{Path: a.subscription + doneOperation, RawQuery: "api-version=" + url.QueryEscape(c.QueryParam("api-version"))}
	c.Response().Header().Set("Azure-AsyncOperation", origin(c)+target.String())
	c.Response().Header().Set("Retry-After", "1")
	skipPollingDelay(c)
}

func getDoneOperation(c echo.Context) error {
	return c.JSON(http.StatusOK, struct {
		Status string `json:"status"`
	}{succeeded})
}

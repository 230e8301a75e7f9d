package azure

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// servicePrincipal is an object of Microsoft Graph.
type servicePrincipal struct {
	Type   string   `json:"@odata.type"`
	ID     string   `json:"id"`
	Client string   `json:"appId"`
	Title  string   `json:"displayName"`
	Names  []string `json:"servicePrincipalNames"`
}

func principalOf(title string, ids assignedIdentity) servicePrincipal {
	return servicePrincipal{"#microsoft.graph.servicePrincipal", ids.PrincipalID, ids.ClientID, title, []string{ids.ClientID}}
}

func loginPrincipal() servicePrincipal {
	return principalOf(CloudName, assignedIdentity{PrincipalID: guidOf(ClientID), ClientID: ClientID})
}

// mountGraph adds the calls of Microsoft Graph by which az turns an assignee into a principal, and back.
func (s *service) mountGraph(router api.Router) {
	// A script that was written for a person's login asks who that is, to give them a role.
	router.GET("/me", func(c echo.Context) error { return c.JSON(http.StatusOK, loginPrincipal()) })
	router.GET("/servicePrincipals", s.findPrincipal)
	router.POST("/directoryObjects/getByIds", s.getPrincipals)
	router.Fallback("", notEmulated("bunnysim does not emulate Microsoft Graph, but for looking up the service principals of identities."))
}

// principals returns those of the login and of the user-assigned identities.
func (s *service) principals(c echo.Context) (all []servicePrincipal, err error) {
	all = append(all, loginPrincipal())
	err = s.Store.View(api.Account(c), func(tx *state.Tx) error {
		identities, err := storedUnder(tx, subscriptionsPath, func(a address) bool { return a.is(userIdentityType) })
		for _, identity := range identities {
			all = append(all, principalOf(identity.Name, userIdentityOf(identity.ID)))
		}
		return err
	})
	return all, err
}

func (s *service) findPrincipal(c echo.Context) error {
	name, found := strings.CutPrefix(c.QueryParam("$filter"), "servicePrincipalNames/any(c:c eq '")
	if name, closed := strings.CutSuffix(name, "')"); found && closed {
		all, err := s.principals(c)
		if err != nil {
			return err
		}
		return answerList(c, slices.DeleteFunc(all, func(p servicePrincipal) bool { return !strings.EqualFold(p.Client, name) }))
	}
	return refuse(http.StatusBadRequest, "NotEmulated", "bunnysim finds a service principal only by $filter=servicePrincipalNames/any(c:c eq 'CLIENT_ID').")
}

// getPrincipals takes an ID that it does not know for a service principal's, as that of an app's own identity is.
func (s *service) getPrincipals(c echo.Context) error {
	const maxIDs = 1000
	var sent struct {
		IDs []string `json:"ids"`
	}
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	report.Check(len(sent.IDs) <= maxIDs, "ids", "must be at most %d", maxIDs)
	all, err := s.principals(c)
	if err := cmp.Or(report.Err(), err); err != nil {
		return err
	}
	byID := map[string]servicePrincipal{}
	for _, p := range all {
		byID[p.ID] = p
	}
	var found []servicePrincipal
	for _, id := range sent.IDs {
		p, known := byID[strings.ToLower(id)]
		if !known {
			p = principalOf(id, assignedIdentity{PrincipalID: id, ClientID: id})
		}
		found = append(found, p)
	}
	return answerList(c, found)
}

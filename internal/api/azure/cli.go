package azure

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// mountCLI adds what az needs.
func (s service) mountCLI(m mounting) (api.Hooks, error) {
	m.add(s.cliRoutes()...)
	s.mountStreams(m.server)
	return api.Hooks{}, nil
}

// cliRoutes are the calls of Resource Manager by which a client finds its way around.
func (s service) cliRoutes() []route {
	const (
		get, post = http.MethodGet, http.MethodPost

		noJobs      = "bunnysim does not emulate Container Apps jobs. Run the job's image as an init container of an app, or with `docker run`."
		noDapr      = "bunnysim does not emulate Dapr components, and runs no Dapr sidecar."
		noHostNames = "bunnysim does not check custom host names. An app's own host name has a certificate of the local CA."
		noSource    = "bunnysim does not emulate deployment from source control. Build the image, and give it to the app."
	)
	routes := []route{
		{get, "", listSubscriptions},
		{get, "/:subscription", getSubscription},
		{get, "/:subscription/providers", listProviders},
		{get, "/:subscription/locations", listLocations},
		{get, inSubscription + ":namespace", getProvider},
		{post, inSubscription + ":namespace/register", getProvider},
		{post, inSubscription + ":namespace/unregister", notEmulated("In bunnysim every provider is registered, and stays so.")},
		{post, inSubscription + appNamespace + "/getCustomDomainVerificationId", getVerificationID},
		{post, appRoute + "/getAuthToken", s.getAppToken},
		{post, environmentRoute + "/getAuthToken", s.getEnvironmentToken},
		{get, environmentRoute + "/workloadProfileStates", s.listProfileStates},

		{get, inSubscription + appNamespace + "/jobs", listNothing},
		{post, environmentRoute + "/checkNameAvailability", s.checkCertificateName},
		{post, appRoute + "/listCustomHostNameAnalysis", notEmulated(noHostNames)},
	}
	for _, left := range []leftOut{
		{inGroup + appNamespace + "/jobs", s.requireGroup, noJobs},
		{environmentRoute + "/daprComponents", s.requireEnvironment, noDapr},
		{appRoute + "/sourcecontrols", s.requireApp, noSource},
	} {
		routes = append(routes, left.routes()...)
	}
	return routes
}

// leftOut is a collection that is always empty, because nothing in it would act.
type leftOut struct {
	path          string
	requireParent func(echo.Context) error
	reason        string
}

func (l leftOut) routes() []route {
	item := l.path + "/:item"
	return []route{
		{http.MethodGet, l.path, func(c echo.Context) error {
			if err := l.requireParent(c); err != nil {
				return err
			}
			return listNothing(c)
		}},
		// Clients ask whether a resource exists before they create it.
		{http.MethodGet, item, func(c echo.Context) error {
			return refuse(http.StatusNotFound, "ResourceNotFound", "%q was not found. %s", c.Param("item"), l.reason)
		}},
		{http.MethodPut, item, notEmulated(l.reason)},
		{http.MethodPatch, item, notEmulated(l.reason)},
		{http.MethodDelete, item, func(c echo.Context) error { return c.NoContent(http.StatusNoContent) }},
	}
}

func notEmulated(reason string) echo.HandlerFunc {
	return func(echo.Context) error { return refuse(http.StatusBadRequest, "NotEmulated", "%s", reason) }
}

func listNothing(c echo.Context) error { return answerList[resource](c, nil) }

func (s service) requireGroup(c echo.Context) error {
	return s.Store.View(api.Account(c), func(tx *state.Tx) error {
		_, err := findGroup(tx, c)
		return err
	})
}

func (s service) requireEnvironment(c echo.Context) error {
	_, err := read(s, c, environments, resourceID(c, environmentType))
	return err
}

func (s service) requireApp(c echo.Context) error {
	_, err := read(s, c, apps, resourceID(c, appType))
	return err
}

func getVerificationID(c echo.Context) error { return c.JSON(http.StatusOK, verificationID(c)) }

// listProfileStates gives no currentCount, since there are no nodes to count.
func (s service) listProfileStates(c echo.Context) error {
	e, err := read(s, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	var all []childResource[workloadProfile]
	for _, p := range e.Body.Properties.Profiles {
		all = append(all, childResource[workloadProfile]{e.Body.ID + "/workloadProfileStates/" + p.Name, p.Name, environmentType + "/workloadProfileStates", p})
	}
	return answerList(c, all)
}

// checkCertificateName is what az asks before it uploads a certificate.
func (s service) checkCertificateName(c echo.Context) error {
	var sent struct {
		Name string `json:"name"`
	}
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	report.Check(sent.Name != "", "name", "is required")
	if err := cmp.Or(report.Err(), s.requireEnvironment(c)); err != nil {
		return err
	}
	type availability struct {
		Available bool   `json:"nameAvailable"`
		Reason    string `json:"reason"`
		Message   string `json:"message"`
	}
	switch err := s.Store.View(api.Account(c), func(tx *state.Tx) error {
		_, err := findStored(tx, resourceID(c, environmentType)+"/certificates/"+sent.Name)
		return err
	}); {
	case isNotFound(err):
		return c.JSON(http.StatusOK, availability{true, "None", ""})
	case err != nil:
		return err
	}
	return c.JSON(http.StatusOK, availability{false, "AlreadyExists", "The environment has a certificate of this name."})
}

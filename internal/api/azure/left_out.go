package azure

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// leftOutRoutes refuse what is not emulated, each with its reason, in a way that az prints.
func (s *service) leftOutRoutes() []route {
	const (
		get, post = http.MethodGet, http.MethodPost

		noJobs   = "bunnysim does not emulate Container Apps jobs. Run the job's image as an init container of an app, or with `docker run`."
		noDapr   = "bunnysim does not emulate Dapr components, and runs no Dapr sidecar."
		noSource = "bunnysim does not emulate deployment from source control. Build the image, and give it to the app."
		noQuotas = "bunnysim has no quotas, and so counts no usage."
	)
	routes := []route{
		{get, inSubscription + appNamespace + "/jobs", listNothing},
		{get, inSubscription + appNamespace + "/locations/:location/usages", notEmulated(noQuotas)},
		{get, environmentRoute + "/usages", notEmulated(noQuotas)},
		{post, inSubscription + ":namespace/unregister", notEmulated("In bunnysim every provider is registered, and stays so.")},
		{post, appRoute + "/listCustomHostNameAnalysis", notEmulated("bunnysim does not check custom host names: an app answers under its fqdn alone.")},
		{post, inSubscription + deploymentType + "/:name/validate", refuseTemplate},
		{post, inGroup + deploymentType + "/:name/validate", refuseTemplate},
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

// refuseTemplate answers az with a 200 that holds the error. Of a 400, az 2.74 prints only
// "The content for this response was already consumed".
func refuseTemplate(c echo.Context) error {
	const reason = "bunnysim does not emulate ARM deployments, so it cannot apply a Bicep or ARM template. Create the resources with Terraform, Pulumi, az or an SDK."
	if !strings.HasPrefix(c.Request().UserAgent(), "AZURECLI/") {
		return notEmulated(reason)(c)
	}
	return writeError(c, &api.Error{Status: http.StatusOK, Code: "NotEmulated", Detail: reason})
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

func (s *service) requireGroup(c echo.Context) error {
	return s.Store.View(api.Account(c), func(tx *state.Tx) error {
		_, err := findGroup(tx, c)
		return err
	})
}

func (s *service) requireEnvironment(c echo.Context) error {
	_, err := read(s, c, environments, resourceID(c, environmentType))
	return err
}

func (s *service) requireApp(c echo.Context) error {
	_, err := read(s, c, apps, resourceID(c, appType))
	return err
}

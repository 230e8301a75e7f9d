package azure

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// mountCLI adds the routes by which a client finds its way around, and the rest of what az needs.
func (s *service) mountCLI(m mounting) (api.Hooks, error) {
	const get, post = http.MethodGet, http.MethodPost
	m.add([]route{
		{get, "", listSubscriptions},
		{get, "/:subscription", getSubscription},
		{get, "/:subscription/locations", listLocations},
		{get, "/:subscription/providers", listProviders},
		{get, inSubscription + ":namespace", getProvider},
		{post, inSubscription + ":namespace/register", getProvider},
		{post, inSubscription + appNamespace + "/getCustomDomainVerificationId", getVerificationID},
		{get, inSubscription + appNamespace + "/locations/:location/availableManagedEnvironmentsWorkloadProfileTypes", listProfileTypes},
		{get, environmentRoute + "/workloadProfileStates", s.listProfileStates},
		{post, environmentRoute + "/checkNameAvailability", s.checkCertificateName},
		{post, environmentRoute + "/getAuthToken", s.getEnvironmentToken},
		{post, appRoute + "/getAuthToken", s.getAppToken},
	}...)
	s.mountStreams(m.server)

	// Nothing tells which members of these calls are secrets.
	m.dialect.Readable = func(*http.Request, []byte) []byte { return []byte(api.NotKept) }
	m.arm = m.server.Mount(m.dialect, subscriptionsPath)
	m.add(s.leftOutRoutes()...)
	s.mountGraph(m.server.Mount(m.dialect, "/v1.0"))
	return api.Hooks{}, nil
}

func getVerificationID(c echo.Context) error { return c.JSON(http.StatusOK, verificationID(c)) }

func listProfileTypes(c echo.Context) error {
	type properties struct {
		Title    string `json:"displayName"`
		Cores    int    `json:"cores"`
		MemoryGi int    `json:"memoryGiB"`
	}
	const kind = "availableManagedEnvironmentsWorkloadProfileTypes"
	var all []childResource[properties]
	for _, t := range append(profileTypes(), profileType{"Consumption", 4, 8}) {
		id := subscriptionID(c) + "/providers/" + appNamespace + "/" + kind + "/" + t.Name
		all = append(all, childResource[properties]{id, t.Name, appNamespace + "/" + kind, properties{t.Name, t.Cores, t.MemoryGi}})
	}
	return answerList(c, all)
}

// listProfileStates gives no currentCount, since there are no nodes to count.
func (s *service) listProfileStates(c echo.Context) error {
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
func (s *service) checkCertificateName(c echo.Context) error {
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

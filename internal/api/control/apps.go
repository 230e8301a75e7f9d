package control

import (
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Summary is an app in a list.
type Summary struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Kind says which API owns the app.
	Kind  string         `json:"kind"`
	Phase workload.Phase `json:"phase"`
	// Message says why the phase is not active.
	Message string `json:"message,omitzero"`
	// Ready and Desired count pods, and Restarts those of their containers.
	Ready    int      `json:"ready"`
	Desired  int      `json:"desired"`
	Restarts int      `json:"restarts"`
	Regions  []string `json:"regions,omitempty"`
	// URLs has one for each HTTP route, with the port that the caller used.
	URLs  []string `json:"urls,omitempty"`
	Ports []Port   `json:"ports,omitempty"`
	// StableURL is made from the app's name, and so is the same after the app is deleted and created again.
	// It is empty if the app has no public HTTP endpoint, or something else has that name.
	StableURL string `json:"stableUrl,omitzero"`
	// Errors and Warnings count the app's findings.
	Errors   int `json:"errors,omitzero"`
	Warnings int `json:"warnings,omitzero"`
}

// Port is where a TCP or UDP route really listens.
type Port struct {
	Name     string   `json:"name,omitzero"`
	Address  string   `json:"address"`
	Networks []string `json:"networks"`
	// ContainerPort is where it leads.
	ContainerPort int `json:"containerPort"`
}

// App is an app in full. Its variables' values are masked unless they were asked for.
type App struct {
	Summary
	Spec   workload.Spec    `json:"spec"`
	Status workload.Status  `json:"status"`
	Routes []workload.Route `json:"routes,omitempty"`
	// Findings say how the app will misbehave in production, the errors first.
	Findings []workload.Finding `json:"findings,omitempty"`
}

func (r routes) listApps(c echo.Context) error {
	catalog, err := r.catalog()
	if err != nil {
		return err
	}
	ids := catalog.ids(api.Account(c))
	summaries := make([]Summary, 0, len(ids))
	for _, id := range ids {
		// A summary has no variable, so there is nothing to mask.
		if app := r.app(c, catalog, workload.Key{Account: api.Account(c), ID: id}, true); app != nil {
			summaries = append(summaries, app.Summary)
		}
	}
	return c.JSON(http.StatusOK, List[Summary]{summaries})
}

func (r routes) getApp(c echo.Context) error {
	in := inputOf(c)
	secrets := in.flag("secrets")
	if err := in.err(); err != nil {
		return err
	}
	app, err := r.readApp(c, c.Param("app"), secrets)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, app)
}

func (r routes) metrics(c echo.Context) error {
	key, err := r.find(c, c.Param("app"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, listOf(r.Telemetry.Moments(key)))
}

// find returns the key of the app that has this ID, or else this name.
func (r routes) find(c echo.Context, idOrName string) (workload.Key, error) {
	catalog, err := r.catalog()
	if err != nil {
		return workload.Key{}, err
	}
	ids := catalog.lookUp(api.Account(c), idOrName)
	switch {
	case len(ids) == 0:
		return workload.Key{}, errNoApp(idOrName)
	case len(ids) > 1:
		return workload.Key{}, api.Errorf(http.StatusConflict, "%d apps are named %q. Use one of their IDs: %s.", len(ids), idOrName, strings.Join(ids, ", "))
	}
	return workload.Key{Account: api.Account(c), ID: ids[0]}, nil
}

// findIfNamed gives a key without an ID, which selects all apps, for no name.
func (r routes) findIfNamed(c echo.Context, idOrName string) (workload.Key, error) {
	if idOrName == "" {
		return workload.Key{Account: api.Account(c)}, nil
	}
	return r.find(c, idOrName)
}

func errNoApp(idOrName string) error {
	return api.Errorf(http.StatusNotFound, "No app has the ID or name %q.", idOrName)
}

func (r routes) readApp(c echo.Context, idOrName string, secrets bool) (App, error) {
	key, err := r.find(c, idOrName)
	if err != nil {
		return App{}, err
	}
	catalog, err := r.catalog()
	if err != nil {
		return App{}, err
	}
	if app := r.app(c, catalog, key, secrets); app != nil {
		return *app, nil
	}
	return App{}, errNoApp(idOrName)
}

// app returns an app as it is now, or nil if there is none.
func (r routes) app(c echo.Context, catalog *catalog, key workload.Key, secrets bool) *App {
	spec, routes := catalog.get(key)
	if spec == nil {
		return nil
	}
	app := &App{Summary: Summary{ID: spec.ID, Name: spec.Name, Kind: spec.Kind}, Spec: *spec, Routes: routes, Findings: r.Telemetry.Findings(key)}
	if !secrets {
		app.Spec = masked(app.Spec)
	}
	if host := r.Edge.StableHost(key); host != "" {
		app.StableURL = "https://" + withPortOf(c.Request(), host)
	}
	app.setStatus(r.Engine.Status(key))
	for _, finding := range app.Findings {
		if finding.Severity == workload.SeverityError {
			app.Errors++
		} else {
			app.Warnings++
		}
	}
	for _, route := range routes {
		if len(route.Hosts) > 0 {
			app.URLs = append(app.URLs, urlOf(route.Hosts[0], c.Request()))
		} else if address, ok := r.Edge.Address(route.Key); ok {
			i := slices.IndexFunc(route.Targets, func(t workload.Target) bool { return t.Workload == app.ID })
			app.Ports = append(app.Ports, Port{route.Name, address, route.Networks, route.Targets[i].Port})
		}
	}
	return app
}

// setStatus also sets the parts of the summary that follow from the status.
func (a *App) setStatus(status workload.Status) {
	a.Status, a.Phase, a.Message = status, status.Phase, status.Message
	a.Ready, a.Desired, a.Restarts, a.Regions = 0, 0, 0, nil
	for _, region := range status.Regions {
		a.Ready, a.Desired = a.Ready+region.Ready, a.Desired+region.Desired
		if !slices.Contains(a.Regions, region.Region) {
			a.Regions = append(a.Regions, region.Region)
		}
	}
	for _, pod := range status.Pods {
		for _, container := range pod.Containers {
			a.Restarts += container.Restarts
		}
	}
}

func urlOf(host string, request *http.Request) string {
	if request.TLS != nil {
		return "https://" + withPortOf(request, host)
	}
	return "http://" + withPortOf(request, host)
}

// withPortOf adds the port that the caller used, which behind a port mapping is not the one that we listen on.
func withPortOf(request *http.Request, host string) string {
	if _, port, err := net.SplitHostPort(request.Host); err == nil {
		return net.JoinHostPort(host, port)
	}
	return host
}

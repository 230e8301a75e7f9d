package control

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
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
	apps, err := r.readApps(c, "", false)
	if err != nil {
		return err
	}
	var summaries []Summary
	for _, app := range apps {
		summaries = append(summaries, app.Summary)
	}
	return c.JSON(http.StatusOK, listOf(summaries))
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
	var ids []string
	err := r.Store.View(api.Account(c), func(tx *state.Tx) error {
		if _, err := state.Workloads.Get(tx, idOrName); !errors.Is(err, state.ErrNotFound) {
			ids = []string{idOrName}
			return err
		}
		specs, err := state.Workloads.All(tx)
		for _, spec := range specs {
			if spec.Name == idOrName && isApp(spec) {
				ids = append(ids, spec.ID)
			}
		}
		return err
	})
	switch {
	case err != nil:
		return workload.Key{}, err
	case len(ids) == 0:
		return workload.Key{}, errNoApp(idOrName)
	case len(ids) > 1:
		return workload.Key{}, api.Errorf(http.StatusConflict, "%d apps are named %q. Use one of their IDs: %s.", len(ids), idOrName, strings.Join(ids, ", "))
	}
	return workload.Key{Account: api.Account(c), ID: ids[0]}, nil
}

// isApp is false for a workload that only keeps volumes for others: it runs nothing, although it is not stopped.
func isApp(spec workload.Spec) bool { return len(spec.Revisions) > 0 || spec.Stopped }

func errNoApp(idOrName string) error {
	return api.Errorf(http.StatusNotFound, "No app has the ID or name %q.", idOrName)
}

func (r routes) readApp(c echo.Context, idOrName string, secrets bool) (App, error) {
	key, err := r.find(c, idOrName)
	if err != nil {
		return App{}, err
	}
	apps, err := r.readApps(c, key.ID, secrets)
	if len(apps) == 0 {
		return App{}, cmp.Or(err, errNoApp(idOrName))
	}
	return apps[0], nil
}

// readApps returns the account's apps by name, or only the one of this ID if it is there.
func (r routes) readApps(c echo.Context, id string, secrets bool) ([]App, error) {
	var specs []workload.Spec
	var all []workload.Route
	err := r.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		for _, stored := range state.Workloads.IDs(tx, id) {
			if cmp.Or(id, stored) != stored {
				continue
			}
			spec, err := state.Workloads.Get(tx, stored)
			if err != nil {
				return err
			}
			specs = append(specs, spec)
		}
		all, err = state.Routes.All(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The engine is asked after the transaction, which a write of its own may be waiting for.
	var apps []App
	for _, spec := range specs {
		if !isApp(spec) {
			continue
		}
		if !secrets {
			maskVariables(spec)
		}
		app := App{Spec: spec, Status: r.Engine.Status(spec.Key), Findings: r.Telemetry.Findings(spec.Key)}
		app.summarize()
		r.addRoutes(&app, all, c.Request())
		apps = append(apps, app)
	}
	slices.SortStableFunc(apps, func(a, b App) int { return strings.Compare(a.Name, b.Name) })
	return apps, nil
}

func (a *App) summarize() {
	a.Summary = Summary{ID: a.Spec.ID, Name: a.Spec.Name, Kind: a.Spec.Kind, Phase: a.Status.Phase, Message: a.Status.Message}
	for _, region := range a.Status.Regions {
		a.Ready, a.Desired = a.Ready+region.Ready, a.Desired+region.Desired
		if !slices.Contains(a.Regions, region.Region) {
			a.Regions = append(a.Regions, region.Region)
		}
	}
	for _, pod := range a.Status.Pods {
		for _, container := range pod.Containers {
			a.Restarts += container.Restarts
		}
	}
}

func (r routes) addRoutes(app *App, all []workload.Route, request *http.Request) {
	for _, route := range all {
		i := slices.IndexFunc(route.Targets, func(t workload.Target) bool { return t.Workload == app.ID })
		if i < 0 {
			continue
		}
		app.Routes = append(app.Routes, route)
		if len(route.Hosts) > 0 {
			app.URLs = append(app.URLs, urlOf(route.Hosts[0], request))
		} else if address, ok := r.Edge.Address(route.Key); ok {
			app.Ports = append(app.Ports, Port{route.Name, address, route.Networks, route.Targets[i].Port})
		}
	}
}

func urlOf(host string, request *http.Request) string {
	if _, port, err := net.SplitHostPort(request.Host); err == nil {
		host = net.JoinHostPort(host, port)
	}
	if request.TLS != nil {
		return "https://" + host
	}
	return "http://" + host
}

func maskVariables(spec workload.Spec) {
	for _, revision := range spec.Revisions {
		for _, container := range revision.Template.Containers {
			for i, variable := range container.Env {
				if variable.Value != "" {
					container.Env[i].Value = api.Masked
				}
			}
			maskHeaders(container.Probes)
		}
	}
}

// maskHeaders hides what a probe may log in with.
func maskHeaders(probes workload.Probes) {
	for _, probe := range []*workload.Probe{probes.Startup, probes.Readiness, probes.Liveness} {
		if probe == nil || probe.HTTP == nil {
			continue
		}
		for i := range probe.HTTP.Headers {
			probe.HTTP.Headers[i].Value = api.Masked
		}
	}
}

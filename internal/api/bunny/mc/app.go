package mc

import (
	"cmp"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const apps state.Table[app] = "bunny.apps"

const (
	defaultPackageID    = "d2c1b95e-65e7-42a3-adb3-d27d9d1a4f72"
	defaultGraceSeconds = 30
)

// app is the stored form of an app: what was asked for, and what was given to it.
type app struct {
	ID string `json:"id"`
	// Config has passed the checks, and has its defaults and its containers' IDs.
	Config     AppRequest `json:"config"`
	Undeployed bool       `json:"undeployed,omitzero"`
	// Limits are those of the plan that Config was checked against.
	Limits workload.Limits `json:"limits"`
	// Endpoints and VolumeIDs are by name, which is how updates match them.
	Endpoints map[string]endpointIDs `json:"endpoints,omitempty"`
	VolumeIDs map[string]string      `json:"volumeIds,omitempty"`
	// DigestTags holds, by container name, the tag that a digest came with, once the tag has changed without it.
	DigestTags map[string]string `json:"digestTags,omitempty"`
	// Forwarding has routes of its own, and outlasts updates of Config.
	Forwarding *forwarding `json:"logForwarding,omitzero"`
}

// endpointIDs are what an endpoint keeps through updates. Only a CDN endpoint has a zone.
type endpointIDs struct {
	ID       string `json:"id"`
	ZoneID   int64  `json:"zoneId,omitzero"`
	ZoneName string `json:"zoneName,omitzero"`
}

// findApp returns a stored app, or its 404.
func findApp(tx *state.Tx, id string) (app, error) {
	found, err := apps.Get(tx, id)
	if errors.Is(err, state.ErrNotFound) {
		err = notFound("Application")
	}
	return found, err
}

// readApp returns the app in the request's path.
func (a *API) readApp(c echo.Context) (found app, err error) {
	err = a.Store.View(api.Account(c), func(tx *state.Tx) error {
		found, err = findApp(tx, c.Param("app"))
		return err
	})
	return found, err
}

func notFound(what string) error { return api.Errorf(http.StatusNotFound, "%s not found.", what) }

// containerIndex returns where the container of this ID is, or its 404.
func (a *app) containerIndex(id string) (int, error) {
	i := slices.IndexFunc(a.Config.Containers, func(c ContainerRequest) bool { return string(c.ID) == id })
	if i < 0 {
		return 0, notFound("Container")
	}
	return i, nil
}

// containerID returns the ID of the container of this name. An outdated pod
// may have a container that the app has no more, and that one's is empty.
func (a *app) containerID(name string) string {
	for _, c := range a.Config.Containers {
		if c.Name == name {
			return string(c.ID)
		}
	}
	return ""
}

func (a *app) containersByName() map[string]ContainerRequest {
	byName := map[string]ContainerRequest{}
	for _, c := range a.Config.Containers {
		byName[c.Name] = c
	}
	return byName
}

// containersMounting names the containers that mount a volume.
func (a *app) containersMounting(volume string) []string {
	names := []string{}
	for _, c := range a.Config.Containers {
		if slices.ContainsFunc(c.VolumeMounts, func(m VolumeMount) bool { return m.Name == volume }) {
			names = append(names, c.Name)
		}
	}
	return names
}

// endpoints yields the endpoints of all containers, in order.
func (a *app) endpoints() iter.Seq[EndpointRequest] {
	return func(yield func(EndpointRequest) bool) {
		for _, c := range a.Config.Containers {
			for _, e := range c.Endpoints {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// assignIDs gives IDs to what is new since before, and forgets those of what is gone.
func (a *app) assignIDs(before *app) {
	taken := map[api.ID]bool{}
	for _, c := range before.Config.Containers {
		taken[c.ID] = true
	}
	for i, c := range a.Config.Containers {
		if _, err := before.containerIndex(string(c.ID)); err == nil {
			continue
		}
		for c.ID = ""; c.ID == "" || taken[c.ID]; {
			c.ID = api.ID(a.ID + "-" + workload.RandomID(workload.Alphanumeric, 4))
		}
		a.Config.Containers[i].ID, taken[c.ID] = c.ID, true
	}

	endpoints, volumes := map[string]endpointIDs{}, map[string]string{}
	for e := range a.endpoints() {
		endpoints[e.DisplayName] = cmp.Or(a.Endpoints[e.DisplayName], endpointIDs{ID: newEndpointID(a.ID, e.DisplayName)})
	}
	for _, v := range a.Config.Volumes {
		volumes[v.Name] = cmp.Or(a.VolumeIDs[v.Name], uuid.NewString())
	}
	a.Endpoints, a.VolumeIDs = endpoints, volumes
}

// newEndpointID keeps only so much of the name as can go into a URL as it is.
func newEndpointID(appID, name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune(workload.Alphanumeric+"_.", r) {
			return r
		}
		return '-'
	}, name)
	return appID + "-" + name + "-" + workload.RandomID(workload.Alphanumeric, 10)
}

// dropIgnored clears the members that are only looked at.
func (r *AppRequest) dropIgnored() {
	r.ID, r.Deploy = "", nil
	for i := range r.Containers {
		r.Containers[i].Image = ""
	}
}

// fillDefaults completes a request.
func (r *AppRequest) fillDefaults() {
	r.GracePeriodSeconds = cmp.Or(r.GracePeriodSeconds, new(defaultGraceSeconds))
	if r.RegionSettings.Allowed == nil {
		r.RegionSettings.Allowed = r.RegionSettings.Required
	}
	for i := range r.Containers {
		c := &r.Containers[i]
		c.PackageID = cmp.Or(c.PackageID, new(defaultPackageID))
		c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, PullIfNotPresent)
		c.Probes.Startup.fillDefaults()
		c.Probes.Readiness.fillDefaults()
		c.Probes.Liveness.fillDefaults()
		for _, e := range c.Endpoints {
			e.fillDefaults()
		}
	}
}

func (e EndpointRequest) fillDefaults() {
	kind, ports := e.kind()
	for i := range ports {
		port := &ports[i]
		if port.Protocols == nil {
			port.Protocols = []Protocol{TCP}
		}
		if kind == EndpointAnycast {
			port.ExposedPort = cmp.Or(port.ExposedPort, new(port.ContainerPort))
		}
	}
}

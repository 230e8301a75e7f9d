package mc

import (
	"cmp"
	"net"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// bandwidthLimit is taken to be in bits a second.
const bandwidthLimit = 1_000_000_000

// view puts together the answers about one app, for one caller.
type view struct {
	app
	status  workload.Status
	account string
	request *http.Request
	edge    Edge
}

func (a *API) view(c echo.Context, stored app) *view {
	account := api.Account(c)
	status := a.Engine.Status(workload.Key{Account: account, ID: stored.ID})
	return &view{app: stored, status: status, account: account, request: c.Request(), edge: a.Edge}
}

// readView returns the view of the app in the request's path.
func (a *API) readView(c echo.Context) (*view, error) {
	stored, err := a.readApp(c)
	if err != nil {
		return nil, err
	}
	return a.view(c, stored), nil
}

func appStatus(phase workload.Phase) AppStatus {
	switch phase {
	case workload.Progressing:
		return AppProgressing
	case workload.Active:
		return AppActive
	case workload.Inactive:
		return AppInactive
	case workload.Failing:
		return AppFailing
	}
	return AppUnknown
}

func (v *view) whole() App {
	whole := App{
		ID:                 v.ID,
		Name:               v.Config.Name,
		DisplayEndpoint:    v.displayEndpoint(),
		Status:             appStatus(v.status.Phase),
		RuntimeType:        v.Config.RuntimeType,
		RegionSettings:     v.Config.RegionSettings.answer(),
		Containers:         []Container{},
		ContainerInstances: v.instances(),
		Volumes:            orEmpty(v.Config.Volumes),
		AutoScaling:        *v.Config.AutoScaling,
		NetworkSettings:    NetworkSettings{IngressBandwidthLimit: bandwidthLimit, EgressBandwidthLimit: bandwidthLimit},
		RepositorySettings: v.Config.RepositorySettings,
		GracePeriodSeconds: *v.Config.GracePeriodSeconds,
		FailurePolicy:      cmp.Or(v.Config.FailurePolicy, FailureRollback),
	}
	for _, c := range v.Config.Containers {
		whole.Containers = append(whole.Containers, v.container(c))
	}
	return whole
}

func (v *view) listItem() AppListItem {
	return AppListItem{ID: v.ID, Name: v.Config.Name, DisplayEndpoint: v.displayEndpoint(), Status: appStatus(v.status.Phase)}
}

// displayEndpoint is the first CDN endpoint, or else the first Anycast one.
func (v *view) displayEndpoint() *DisplayEndpoint {
	for _, want := range []EndpointType{EndpointCDN, EndpointAnycast} {
		for e := range v.endpoints() {
			if kind, _ := e.kind(); kind == want {
				endpoint := v.endpoint(e)
				return &DisplayEndpoint{ID: endpoint.ID, Address: endpoint.PublicHost, Type: kind}
			}
		}
	}
	return nil
}

func (s RegionSettingsRequest) answer() RegionSettings {
	settings := RegionSettings{Allowed: s.Allowed, Required: orEmpty(s.Required), MaxAllowed: s.MaxAllowed, ProvisioningType: "dynamic"}
	// Each required region is allowed, and neither list repeats one.
	if len(s.Allowed) == len(s.Required) {
		settings.ProvisioningType = "static"
	}
	return settings
}

func (v *view) instances() []ContainerInstance {
	instances := []ContainerInstance{}
	for _, pod := range v.status.Pods {
		for _, c := range pod.Containers {
			if template := v.containerID(c.Name); template != "" && c.RunID != "" {
				instances = append(instances, ContainerInstance{
					ID: "docker:" + c.RunID, TemplateID: template, PodID: pod.ID, NodeIPAddress: cmp.Or(pod.HostIP, node),
				})
			}
		}
	}
	return instances
}

func (v *view) container(c ContainerRequest) Container {
	container := Container{
		ID:              string(c.ID),
		Name:            c.Name,
		PackageID:       *c.PackageID,
		Image:           c.image(),
		ImageName:       c.ImageName,
		ImageNamespace:  c.ImageNamespace,
		ImageTag:        c.ImageTag,
		ImageRegistryID: string(c.ImageRegistryID),
		ImageDigest:     c.ImageDigest,
		ImagePullPolicy: c.ImagePullPolicy,
		EntryPoint:      c.EntryPoint,
		Probes:          c.Probes,
		Variables:       orEmpty(c.Variables),
		Endpoints:       []Endpoint{},
		VolumeMounts:    orEmpty(c.VolumeMounts),
	}
	container.EntryPoint.CommandArray = orEmpty(c.EntryPoint.CommandArray)
	container.EntryPoint.ArgumentsArray = orEmpty(c.EntryPoint.ArgumentsArray)
	for _, e := range c.Endpoints {
		container.Endpoints = append(container.Endpoints, v.endpoint(e))
	}
	return container
}

func (v *view) endpoint(e EndpointRequest) Endpoint {
	ids := v.Endpoints[e.DisplayName]
	kind, ports := e.kind()
	endpoint := Endpoint{
		ID:                  ids.ID,
		DisplayName:         e.DisplayName,
		Type:                kind,
		PullZoneID:          strconv.FormatInt(ids.ZoneID, 10),
		PortMappings:        ports,
		InternalIPAddresses: []IPAddress{},
		PublicIPAddresses:   []IPAddress{},
	}
	switch kind {
	case EndpointCDN:
		endpoint.PublicHost = publicHost(v.request, ids.ZoneName)
		endpoint.SSLEnabled, endpoint.StickySessions = e.CDN.SSLEnabled, e.CDN.StickySessions
	case EndpointAnycast:
		endpoint.PublicHost = v.anycastAddress(e)
		if address, _, err := net.SplitHostPort(endpoint.PublicHost); err == nil {
			endpoint.PublicIPAddresses = []IPAddress{{Address: address, Region: v.Config.RegionSettings.running()[0]}}
		}
	case EndpointInternalIP:
		for _, pod := range v.status.Pods {
			if pod.IP != "" {
				endpoint.PublicHost = cmp.Or(endpoint.PublicHost, net.JoinHostPort(pod.IP, strconv.Itoa(ports[0].ContainerPort)))
				endpoint.InternalIPAddresses = append(endpoint.InternalIPAddresses, IPAddress{Address: pod.IP, Region: pod.Region})
			}
		}
	}
	return endpoint
}

// anycastAddress is where the endpoint's first forwarded port listens. If none
// does it is empty, since the exposed port may well be another app's.
func (v *view) anycastAddress(e EndpointRequest) string {
	for _, route := range v.portRoutes(v.account, e) {
		if address, ok := v.edge.Address(route.Key); ok {
			return address
		}
	}
	return ""
}

// publicHost names a zone as the caller can reach it: on the port that it
// called, which behind a port mapping is not the one that we listen on.
func publicHost(r *http.Request, zoneName string) string {
	if api.Intercepted(r.Context()) {
		return zoneName + ".bunny.run"
	}
	if _, port, err := net.SplitHostPort(r.Host); err == nil {
		return zoneName + ".localhost:" + port
	}
	return zoneName + ".localhost"
}

// orEmpty makes a list that is nil read as [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

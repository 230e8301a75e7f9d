package mc

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// revision names an app's only revision.
const revision = "main"

// gigabyte is the unit of sizes.
const gigabyte = 1 << 30

// spec translates the app, with the platform's rules as its policies.
func (a *app) spec(tx *state.Tx) (workload.Spec, error) {
	template := workload.PodTemplate{
		Restart: workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 5 * time.Minute, ResetAfter: 10 * time.Minute, Limit: 10},
		Grace:   seconds(*a.Config.GracePeriodSeconds),
	}
	for _, c := range a.Config.Containers {
		container, err := a.translateContainer(tx, c)
		if err != nil {
			return workload.Spec{}, fmt.Errorf("translate the container %q: %w", c.Name, err)
		}
		template.Containers = append(template.Containers, container)
	}
	spec := workload.Spec{
		Key:     workload.Key{Account: tx.Account(), ID: a.ID},
		Name:    a.Config.Name,
		Kind:    Kind,
		Stopped: a.Undeployed || len(template.Containers) == 0,
		Revisions: []workload.Revision{{
			Name:      revision,
			Template:  template,
			Scale:     a.Config.AutoScaling.translate(),
			Placement: a.Config.RegionSettings.translate(),
		}},
		Rollout: workload.RolloutPolicy{
			BatchPercent: 20, Deadline: 10 * time.Minute, RetryAfter: time.Minute, Force: a.Config.FailurePolicy == FailureComplete,
		},
		LogSink: a.Forwarding.sink(),
	}
	for _, v := range a.Config.Volumes {
		spec.Volumes = append(spec.Volumes, workload.Volume{
			ID: a.VolumeIDs[v.Name], Name: v.Name, Scope: workload.PerPod, Bytes: int64(v.SizeGB) * gigabyte,
		})
	}
	return spec, nil
}

func (s AutoScaling) translate() workload.Scale {
	scale := workload.Scale{Min: s.Min, Max: s.Max}
	if s.Max > s.Min {
		scale.CPU = &workload.CPUBand{Low: 0.3, High: 0.7, Window: 30 * time.Second, Quiet: 5 * time.Minute}
	}
	return scale
}

func (s RegionSettingsRequest) translate() workload.Placement {
	placement := workload.Placement{Required: s.running(), Idle: 5 * time.Minute}
	for _, region := range s.Allowed {
		if !slices.Contains(placement.Required, region) {
			placement.OnDemand = append(placement.OnDemand, region)
		}
	}
	if s.MaxAllowed != nil {
		placement.MaxRegions = *s.MaxAllowed
	}
	return placement
}

// running returns the regions that always run. An app that requires none still
// needs one to answer its first visitor.
func (s RegionSettingsRequest) running() []string {
	if len(s.Required) == 0 {
		return s.Allowed[:1]
	}
	return s.Required
}

func (a *app) translateContainer(tx *state.Tx, c ContainerRequest) (workload.Container, error) {
	source, err := registry.Find(tx, string(c.ImageRegistryID))
	if err != nil {
		return workload.Container{}, err
	}
	container := workload.Container{
		Name: c.Name,
		Image: workload.Image{
			Repository: source.Host + "/" + c.ImageNamespace + "/" + c.ImageName,
			Tag:        c.ImageTag,
			Digest:     c.ImageDigest,
			AlwaysPull: c.ImagePullPolicy == PullAlways,
			Login:      source.Login,
		},
		WorkDir: c.EntryPoint.WorkingDirectory,
		Env:     a.environment(c),
		Probes: workload.Probes{
			Startup:   c.Probes.Startup.translate(),
			Readiness: c.Probes.Readiness.translate(),
			Liveness:  c.Probes.Liveness.translate(),
		},
		Limits: a.Limits,
	}
	for _, mount := range c.VolumeMounts {
		container.Mounts = append(container.Mounts, workload.Mount{Volume: a.VolumeIDs[mount.Name], Path: path.Clean(mount.MountPath)})
	}
	if container.Command, err = words(c.EntryPoint.CommandArray, c.EntryPoint.Command); err != nil {
		return workload.Container{}, err
	}
	container.Args, err = words(c.EntryPoint.ArgumentsArray, c.EntryPoint.Arguments)
	return container, err
}

// environment is sorted, so that the order in a request replaces no pod. Of two
// variables of one name the later wins, and the platform's come last.
func (a *app) environment(c ContainerRequest) []workload.EnvVar {
	byName := map[string]workload.EnvVar{}
	for _, v := range c.Variables {
		byName[v.Name] = workload.EnvVar{Name: v.Name, Value: v.Value}
	}
	for _, v := range injected(a.ID) {
		byName[v.Name] = v
	}
	env := make([]workload.EnvVar, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		env = append(env, byName[name])
	}
	return env
}

// injected returns the variables that the platform gives every container.
func injected(appID string) []workload.EnvVar {
	return []workload.EnvVar{
		{Name: "BUNNYNET_MC_APPID", Value: appID},
		{Name: "BUNNYNET_MC_PODID", From: workload.FactPodID},
		{Name: "BUNNYNET_MC_REGION", From: workload.FactRegion},
		{Name: "BUNNYNET_MC_ZONE", From: workload.FactRegion},
		{Name: "BUNNYNET_MC_PODIP", From: workload.FactPodIP},
		{Name: "BUNNYNET_MC_HOSTIP", From: workload.FactHostIP},
		{Name: "BUNNYNET_MC_PUBLIC_ENDPOINTS", From: workload.FactEndpoints},
	}
}

// origin translates a CDN endpoint.
func (a *app) origin(e EndpointRequest) pullzone.Endpoint {
	origin := pullzone.Endpoint{
		App:    a.ID,
		ID:     a.Endpoints[e.DisplayName].ID,
		Target: workload.Target{Workload: a.ID, Port: e.CDN.PortMappings[0].ContainerPort, TLS: e.CDN.SSLEnabled, Weight: 1},
	}
	if sticky := e.CDN.StickySessions; sticky != nil && sticky.Enabled {
		origin.Sticky = &workload.Sticky{Headers: sticky.SessionHeaders, Cookie: sticky.CookieName}
	}
	return origin
}

// portRoutes translates an Anycast endpoint. A route is named after its exposed
// port, so that it goes on listening where it is while other ports come and go.
func (a *app) portRoutes(account string, e EndpointRequest) []workload.Route {
	if e.Anycast == nil {
		return nil
	}
	var routes []workload.Route
	for _, port := range e.Anycast.PortMappings {
		route := workload.Route{
			Key:     workload.Key{Account: account, ID: fmt.Sprintf("%s:%d", a.Endpoints[e.DisplayName].ID, *port.ExposedPort)},
			Name:    e.DisplayName,
			Port:    *port.ExposedPort,
			Targets: []workload.Target{{Workload: a.ID, Port: port.ContainerPort, Weight: 1}},
		}
		for _, protocol := range []Protocol{TCP, UDP} {
			if slices.Contains(port.transports(), protocol) {
				route.Networks = append(route.Networks, string(protocol))
			}
		}
		if len(route.Networks) == 0 {
			continue
		}
		if i := slices.IndexFunc(routes, func(r workload.Route) bool { return r.Port == route.Port }); i >= 0 {
			routes[i] = joinNetworks(routes[i], route)
		} else {
			routes = append(routes, route)
		}
	}
	return routes
}

// joinNetworks makes one route of an exposed port's TCP and UDP routes, in
// either order, so that they stay on one number when the port is taken.
func joinNetworks(tcp, udp workload.Route) workload.Route {
	if tcp.Networks[0] == string(UDP) {
		tcp, udp = udp, tcp
	}
	tcp.Networks = append(tcp.Networks, udp.Networks...)
	tcp.Targets[0].UDPPort = udp.Targets[0].Port
	return tcp
}

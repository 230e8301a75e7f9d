package mc

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/state"
)

// The platform applies its patterns to the whole value.
var (
	imageNamePattern = api.Pattern(`^[a-zA-Z0-9]+(?:[./_-]{1,2}[a-zA-Z0-9]+)*$`)
	imageTagPattern  = api.Pattern(`^[a-zA-Z0-9]+(?:[._-]{1,2}[a-zA-Z0-9]+)*$`)
	digestPattern    = api.Pattern(`^sha256:[a-z0-9]{64}$`)
	mountPathPattern = api.Pattern(`^(?:/[a-zA-Z0-9._-]+)+/?$`)
)

// checkContainers fails only if the state cannot be read.
func (d *draft) checkContainers() error {
	// An app may be created without containers and be given them later.
	if containers := d.Config.Containers; len(containers) == 0 && (containers != nil || len(d.before.Config.Containers) > 0) {
		d.problem(containersPath, "must have at least one container")
	}
	volumes := map[string]bool{}
	for _, v := range d.Config.Volumes {
		volumes[v.Name] = true
	}
	ids, names, endpointNames := firstSeen{}, firstSeen{}, firstSeen{}
	for i, c := range d.Config.Containers {
		at := containersPath.Index(i)
		if c.ID != "" {
			d.checkUnique(ids, at.Key("id"), string(c.ID))
		}
		d.checkText(at.Key("name"), c.Name, maxNameLength)
		d.checkUnique(names, at.Key("name"), c.Name)
		if err := d.checkImage(at, c); err != nil {
			return err
		}
		d.checkEntryPoint(at.Key("entryPoint"), c.EntryPoint)
		d.checkProbe(at.Key("probes.startup"), c.Probes.Startup)
		d.checkProbe(at.Key("probes.readiness"), c.Probes.Readiness)
		d.checkProbe(at.Key("probes.liveness"), c.Probes.Liveness)
		for j, v := range c.Variables {
			variable := at.Key("environmentVariables").Index(j)
			d.checkVariable(variable.Key("name"), variable.Key("value"), v)
		}
		for j, e := range c.Endpoints {
			d.checkEndpoint(at.Key("endpoints").Index(j), e, endpointNames)
		}
		d.checkMounts(at.Key("volumeMounts"), c.VolumeMounts, volumes)
	}
	return nil
}

func (d *draft) checkImage(at api.Path, c ContainerRequest) error {
	checkPart := func(key, value string, limit int, pattern *regexp.Regexp, example string) {
		d.checkText(at.Key(key), value, limit)
		if !pattern.MatchString(value) {
			d.problem(at.Key(key), "must be letters and digits with separators between them, such as %s, not %q", example, value)
		}
	}
	checkPart("imageNamespace", c.ImageNamespace, 255, imageNamePattern(), "library")
	checkPart("imageName", c.ImageName, 255, imageNamePattern(), "http-echo")
	if strings.HasPrefix(c.ImageTag, "sha256:") {
		d.problem(at.Key("imageTag"), "must be a tag: a digest belongs in imageDigest")
	}
	checkPart("imageTag", c.ImageTag, 128, imageTagPattern(), "2.4-alpine")
	if c.ImageDigest != "" && !digestPattern().MatchString(c.ImageDigest) {
		d.problem(at.Key("imageDigest"), `must be "sha256:" and 64 lower-case hex digits`)
	}
	_, err := registry.Find(d.tx, string(c.ImageRegistryID))
	if errors.Is(err, state.ErrNotFound) {
		d.problem(at.Key("imageRegistryId"),
			"must be a registry that GET /mc/registries lists, such as %d for Docker Hub, not %.50q", registry.DockerHubID, c.ImageRegistryID)
		return nil
	}
	return err
}

func (d *draft) checkEntryPoint(at api.Path, e EntryPoint) {
	if _, err := words(e.CommandArray, e.Command); err != nil {
		d.problem(at.Key("command"), "%v", err)
	}
	if _, err := words(e.ArgumentsArray, e.Arguments); err != nil {
		d.problem(at.Key("arguments"), "%v", err)
	}
}

// checkVariable refuses what no process's environment can hold.
func (d *draft) checkVariable(name, value api.Path, v EnvironmentVariable) {
	if v.Name == "" || strings.ContainsAny(v.Name, "=\x00") {
		d.problem(name, `must be a variable's name: not empty, and without "=" or a NUL character`)
	}
	if strings.Contains(v.Value, "\x00") {
		d.problem(value, "must not have a NUL character")
	}
}

func (d *draft) checkMounts(list api.Path, mounts []VolumeMount, volumes map[string]bool) {
	paths := firstSeen{}
	for i, mount := range mounts {
		at := list.Index(i)
		if !volumes[mount.Name] {
			d.problem(at.Key("name"), "must be one of the app's volumes, not %.50q", mount.Name)
		}
		d.checkMountPath(at.Key("mountPath"), mount.MountPath)
		d.checkUnique(paths, at.Key("mountPath"), path.Clean(mount.MountPath))
	}
}

func (d *draft) checkMountPath(at api.Path, mountPath string) {
	if !mountPathPattern().MatchString(mountPath) || strings.Contains(mountPath, "..") || path.Clean(mountPath) == "/" {
		d.problem(at, `must be a path below / of letters, digits, ".", "_" and "-", such as /data`)
	}
}

func (d *draft) checkEndpoint(at api.Path, e EndpointRequest, names firstSeen) {
	d.checkText(at.Key("displayName"), e.DisplayName, maxNameLength)
	d.checkUnique(names, at.Key("displayName"), e.DisplayName)
	switch kinds := count(e.CDN != nil, e.Anycast != nil, e.InternalIP != nil); {
	case kinds == 0 && slices.Contains(d.report.Unknown, d.field(at.Key("portMappings"))):
		d.problem(at.Key("cdn"), "is required: answers have portMappings beside displayName, but a request must have them under cdn, anycast or internalIp")
	case kinds == 0:
		d.problem(at.Key("cdn"), "is required, unless there is anycast or internalIp")
	case kinds > 1 && e.CDN != nil:
		d.problem(at.Key("cdn"), "must not come with anycast or internalIp: an endpoint is of one kind")
	case kinds > 1:
		d.problem(at.Key("anycast"), "must not come with internalIp: an endpoint is of one kind")
	case e.CDN != nil:
		d.checkPorts(at.Key("cdn.portMappings"), e.CDN.PortMappings)
		if len(e.CDN.PortMappings) > 1 {
			d.problem(at.Key("cdn.portMappings"), "must have exactly one port")
		}
		d.checkSticky(at.Key("cdn.stickySessions"), e.CDN.StickySessions)
	case e.Anycast != nil:
		if e.Anycast.Type == "" {
			d.problem(at.Key("anycast.type"), "is required: IPv4")
		}
		d.checkPorts(at.Key("anycast.portMappings"), e.Anycast.PortMappings)
	default:
		d.checkPorts(at.Key("internalIp.portMappings"), e.InternalIP.PortMappings)
	}
}

func (d *draft) checkPorts(list api.Path, ports []PortMapping) {
	if len(ports) == 0 {
		d.problem(list, `must have a port, such as [{"containerPort": 80}]`)
	}
	exposed := firstSeen{}
	for i, port := range ports {
		at := list.Index(i)
		d.checkRange(at.Key("containerPort"), port.ContainerPort, maxPort)
		// An exposed port that was left out repeats the container port's problem.
		if port.ExposedPort == nil || *port.ExposedPort == port.ContainerPort && d.report.Has(d.field(at.Key("containerPort"))) {
			continue
		}
		d.checkRange(at.Key("exposedPort"), *port.ExposedPort, maxPort)
		for _, protocol := range slices.Compact(slices.Sorted(slices.Values(port.transports()))) {
			d.checkUnique(exposed, at.Key("exposedPort"), fmt.Sprintf("%d/%s", *port.ExposedPort, protocol))
		}
	}
}

func (d *draft) checkSticky(at api.Path, sticky *StickySessions) {
	if sticky == nil {
		return
	}
	if n := len(sticky.SessionHeaders); n < 1 || n > 3 {
		d.problem(at.Key("sessionHeaders"), "must have from 1 to 3 headers, not %d", n)
	}
	for i, header := range sticky.SessionHeaders {
		if !httpguts.ValidHeaderFieldName(header) {
			d.problem(at.Key("sessionHeaders").Index(i), "must be a header's name, such as X-Session")
		}
	}
}

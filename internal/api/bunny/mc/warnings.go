package mc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// warnings returns the warnings about a draft that passed its checks.
func (d *draft) warnings() []workload.Event {
	events := unknownKeys(d.report)
	if gpu, was := d.Config.GPU, d.before.Config.GPU; gpu != nil && (was == nil || was.Type != gpu.Type) {
		events = append(events, configWarning("", fmt.Sprintf("The app asks for the GPU %q, which bunnysim stores but gives to no pod.", gpu.Type)))
	}
	if d.Config.declinesDeploy() && !d.Undeployed && len(d.before.Config.Containers) > 0 {
		events = append(events, configWarning("", `"deploy": false only keeps an undeployed app undeployed. This app is deployed, so the update takes effect now.`))
	}
	old := d.before.containersByName()
	for _, c := range d.Config.Containers {
		was := old[c.Name]
		// A warning that the stored app had too is not repeated.
		told := d.before.containerWarnings(was)
		for _, warning := range slices.Concat(ignoredImage(was, c), d.containerWarnings(c)) {
			if !slices.Contains(told, warning) {
				events = append(events, configWarning(c.Name, warning))
			}
		}
	}
	return events
}

// unknownKeys returns the warning about a request's unknown keys, if it has any.
func unknownKeys(report *api.Report) []workload.Event {
	warning := bunny.UnknownKeys(report, "id", "status", "displayEndpoint", "containerInstances", "networkSettings", "provisioningType",
		"type", "publicHost", "internalIpAddresses", "publicIpAddresses", "containerId", "containerName")
	if warning == "" {
		return nil
	}
	return []workload.Event{configWarning("", warning)}
}

func configWarning(container, message string) workload.Event {
	return workload.Event{Reason: workload.ReasonConfig, Warning: true, Container: container, Message: message}
}

// ignoredImage is for a request that tries to change the image by its whole name. One
// that sends back the name that it read, beside a new tag, means no such thing.
func ignoredImage(was, c ContainerRequest) []string {
	name, _, _ := strings.Cut(c.Image, "@")
	for _, meant := range []ContainerRequest{was, c} {
		if short := "/" + meant.ImageName; name == "" || strings.HasSuffix("/"+name, short) || strings.HasSuffix("/"+name, short+":"+meant.ImageTag) {
			return nil
		}
	}
	return []string{fmt.Sprintf("The image %.300s is ignored, and the container runs %s. Set imageNamespace, imageName and imageTag.", c.Image, c.image())}
}

// containerWarnings lists what a container asks for and will not get.
func (a *app) containerWarnings(c ContainerRequest) []string {
	var warnings []string
	repository := c.ImageNamespace + "/" + c.ImageName
	if repository != strings.ToLower(repository) {
		warnings = append(warnings, fmt.Sprintf("The image %s has capital letters, which no registry takes. Write it in lower case.", repository))
	}
	if host, _, _ := strings.Cut(repository, "/"); host == "docker.io" || host == "ghcr.io" {
		warnings = append(warnings, fmt.Sprintf("The image %s starts with a registry's host. Leave that out: imageRegistryId stands for it.", repository))
	}
	for _, v := range injected(a.ID) {
		if slices.ContainsFunc(c.Variables, func(own EnvironmentVariable) bool { return own.Name == v.Name }) {
			warnings = append(warnings, fmt.Sprintf("The variable %s is set by the platform, whose value wins.", v.Name))
		}
	}
	for _, e := range c.Endpoints {
		if e.Anycast != nil && slices.ContainsFunc(e.Anycast.PortMappings, func(p PortMapping) bool { return slices.Contains(p.Protocols, SCTP) }) {
			warnings = append(warnings, fmt.Sprintf("The endpoint %q asks for SCTP, which bunnysim stores but does not forward.", e.DisplayName))
		}
		if e.CDN != nil && e.CDN.PullZoneID != 0 && e.CDN.PullZoneID != a.Endpoints[e.DisplayName].ZoneID {
			warnings = append(warnings, fmt.Sprintf(
				"The endpoint %q has a pull zone of its own, and pullZoneId %d is ignored. To use that zone, make the endpoint its origin.",
				e.DisplayName, e.CDN.PullZoneID))
		}
	}
	return warnings
}

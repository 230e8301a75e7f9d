package mc

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var placeholder = api.Pattern(`\$\{([A-Za-z_]\w{0,99})(?::?[-?+][^}]*)?\}`)

// findings returns those that an app's configuration shows. The downtime is the last that was measured, or zero.
func (a *app) findings(downtime time.Duration) []workload.Finding {
	names := map[string]string{}
	for _, c := range a.Config.Containers {
		names[strings.ToLower(c.Name)] = c.Name
	}
	var all []workload.Finding
	for _, c := range a.Config.Containers {
		for _, finding := range slices.Concat(addressFindings(c, names), variableFindings(c), endpointFindings(c), a.staleDigest(c)) {
			finding.Container = c.Name
			all = append(all, finding)
		}
	}
	return append(all, a.volumeFindings(downtime)...)
}

// addressFindings are about the hosts and ports in a container's settings. The
// app's containers are given by their lower-case names.
func addressFindings(c ContainerRequest, containers map[string]string) (found []workload.Finding) {
	for _, use := range c.addresses() {
		if sibling := containers[strings.ToLower(use.host)]; sibling != "" && sibling != c.Name && !use.isLoopback() {
			found = append(found, workload.Finding{
				Code: workload.FindingSiblingHostname, Subject: use.where + sibling,
				Message: fmt.Sprintf("%s names the host %s. The containers of a pod have no host names, so it will not resolve.", use.where, use),
				Fix:     fmt.Sprintf("Use %s: the container %s shares this one's network.", address{host: "localhost", port: use.port}, sibling),
			})
		} else if isMailPort(use.port) && !use.isLoopback() {
			found = append(found, workload.Finding{
				Code: workload.FindingBlockedPort, Subject: use.where,
				Message: fmt.Sprintf("%s names the port %d. The platform blocks the mail ports 25, 465, 587 and 2525.", use.where, use.port),
				Fix:     "Send mail through your provider's HTTP API, or on another port that it offers.",
			})
		}
	}
	return found
}

func isMailPort(port int) bool { return slices.Contains(Rules(nil).BlockedPorts, port) }

func variableFindings(c ContainerRequest) (found []workload.Finding) {
	add := func(code workload.FindingCode, name, problem, fix string) {
		found = append(found, workload.Finding{Code: code, Subject: name, Message: fmt.Sprintf("The variable %.100s %s", name, problem), Fix: fix})
	}
	uses := map[string]int{}
	for _, v := range c.Variables {
		if uses[v.Name]++; uses[v.Name] == 2 {
			add(workload.FindingRepeatedVariable, v.Name, "is set more than once. The last value wins here, and the platform does not say which does.", "Set it once.")
		}
		if match := placeholder().FindStringSubmatch(v.Value); match != nil {
			add(workload.FindingUnexpandedVariable, v.Name, "holds ${"+match[1]+"}, which the platform does not expand.", "Put the value itself into the variable before you deploy.")
		} else if v.Value == v.Name {
			add(workload.FindingUnexpandedVariable, v.Name, "has its own name as its value.", "Give it its value, or add its key to the .env beside the app's file.")
		}
	}
	return found
}

func endpointFindings(c ContainerRequest) (found []workload.Finding) {
	for _, e := range c.Endpoints {
		_, ports := e.kind()
		for _, mapping := range ports {
			for _, port := range []*int{&mapping.ContainerPort, mapping.ExposedPort} {
				if port != nil && isMailPort(*port) {
					found = append(found, workload.Finding{
						Code: workload.FindingBlockedPort, Subject: e.DisplayName + ":" + strconv.Itoa(*port),
						Message: fmt.Sprintf("The endpoint %q uses the port %d. The platform blocks the mail ports 25, 465, 587 and 2525.", e.DisplayName, *port),
						Fix:     "Listen on another port, and expose another.",
					})
				}
			}
		}
	}
	if len(c.Endpoints) > 0 && c.Probes.Readiness == nil {
		found = append(found, workload.Finding{
			Code:    workload.FindingNoReadinessProbe,
			Message: fmt.Sprintf("The container has the endpoint %q and no readiness probe, so it gets visitors whether or not it can answer.", c.Endpoints[0].DisplayName),
			Fix:     "Add a readiness probe on the endpoint's port.",
		})
	}
	return found
}

func (a *app) staleDigest(c ContainerRequest) []workload.Finding {
	tag, stale := a.DigestTags[c.Name]
	if !stale {
		return nil
	}
	return []workload.Finding{{
		Code:    workload.FindingStaleDigest,
		Message: fmt.Sprintf("The tag changed from %s to %s, but imageDigest did not. The digest wins, so the old image goes on running.", tag, c.ImageTag),
		Fix:     "Send the new tag's digest, or an empty imageDigest.",
	}}
}

// noteDigestTags sets DigestTags, for an update of before.
func (a *app) noteDigestTags(before *app) {
	old := before.containersByName()
	a.DigestTags = map[string]string{}
	for _, c := range a.Config.Containers {
		was := old[c.Name]
		if tag := cmp.Or(before.DigestTags[c.Name], was.ImageTag); c.ImageDigest != "" && c.ImageDigest == was.ImageDigest && c.ImageTag != tag {
			a.DigestTags[c.Name] = tag
		}
	}
}

func (a *app) volumeFindings(downtime time.Duration) (found []workload.Finding) {
	var mounted []string
	for _, volume := range a.Config.Volumes {
		containers := a.containersMounting(volume.Name)
		if len(containers) > 0 {
			mounted = append(mounted, volume.Name)
		}
		if len(containers) > 1 {
			found = append(found, workload.Finding{
				Code: workload.FindingSharedVolume, Subject: volume.Name,
				Message: fmt.Sprintf("The containers %s mount the volume %s. Two processes that write one file, such as a SQLite database, can damage it.",
					strings.Join(containers, " and "), volume.Name),
				Fix: "Give each container a volume of its own, or let only one of them write.",
			})
		}
	}
	if len(mounted) == 0 {
		return found
	}
	if pods := a.Config.AutoScaling.Max * a.Config.RegionSettings.most(); pods > 1 {
		found = append(found, workload.Finding{
			Code:    workload.FindingSeparateVolumes,
			Message: fmt.Sprintf("The app can have %d pods, and each has a volume %s of its own. What one writes, the others never see.", pods, mounted[0]),
			Fix:     "Run one pod in one region, or keep shared data in a database or in storage.",
		})
	}
	// With more pods in a region, the others serve while one is replaced.
	if a.Config.AutoScaling.Min == 1 {
		message := fmt.Sprintf("The volume %s makes each deploy an outage, since the old pod must stop before the new one starts.", mounted[0])
		if downtime > 0 {
			message += fmt.Sprintf(" When the pod was last replaced, none was ready for %v.", max(downtime.Round(10*time.Millisecond), 10*time.Millisecond))
		}
		found = append(found, workload.Finding{
			Code: workload.FindingVolumeDowntime, Message: message,
			Fix: "Shorten it with a quick stop and a short probe delay, or keep the data in a database or in storage.",
		})
	}
	return found
}

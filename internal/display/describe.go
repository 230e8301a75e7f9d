package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// stripLength is the most results that a probe's strip shows.
const stripLength = 20

// Describe shows an app in full: what is wanted, what runs, and what happened lately.
func (s *Screen) Describe(app control.App, events []telemetry.Event) {
	s.line(span{bold, app.Name}, span{plain, " is "}, phase(app.Phase),
		span{plain, fmt.Sprintf(", with %d of %s ready", app.Ready, Count(app.Desired, "pod"))},
		span{faint, fmt.Sprintf("  (%s, %s)", app.ID, app.Kind)})
	if app.Message != "" {
		s.prose(span{phase(app.Phase).style, app.Message})
	}
	if len(app.Findings) > 0 {
		s.section("Findings")
	}
	for _, f := range app.Findings {
		s.finding("  ", f)
	}
	if len(app.URLs)+len(app.Ports) > 0 {
		s.section("Endpoints")
		s.Addresses(app.Summary)
	}
	for _, revision := range app.Spec.Revisions {
		if len(app.Spec.Revisions) == 1 {
			s.section("Template")
		} else {
			s.section("Revision " + revision.Name)
		}
		s.revision(revision, app.Spec.Volumes)
	}
	if len(app.Status.Pods) > 0 {
		s.section("Pods")
	}
	for _, pod := range app.Status.Pods {
		s.pod(pod, len(app.Spec.Revisions) > 1)
	}
	if len(app.Spec.Volumes) > 0 {
		s.section("Volumes")
		s.volumes(app)
	}
	if len(events) > 0 {
		s.section("Recent events")
	}
	for _, event := range events {
		if event.Reason == workload.ReasonFinding && event.Finding != nil {
			event.Message = string(event.Finding.Code) // the rest stands above
		}
		s.event(event, span{plain, "  "})
	}
}

func (s *Screen) section(title string) {
	s.line()
	s.line(span{bold, title})
}

func (s *Screen) revision(revision workload.Revision, volumes []workload.Volume) {
	scale := Count(revision.Scale.Max, "pod")
	if revision.Scale.Min != revision.Scale.Max {
		scale = fmt.Sprintf("%d to %s", revision.Scale.Min, scale)
	}
	if regions := revision.Placement.Required; len(regions) == 1 {
		scale += " in " + regions[0]
	} else if len(regions) > 1 {
		scale += " in each of " + strings.Join(regions, ", ")
	}
	if regions := revision.Placement.OnDemand; len(regions) > 0 {
		scale += "; on demand in " + strings.Join(regions, ", ")
	}
	s.line(span{plain, "  " + scale})
	for _, c := range revision.Template.Containers {
		s.line(span{bold, "  " + c.Name}, span{plain, "  " + c.Image.String()})
		s.table("    ", settings(c, volumes))
	}
}

func settings(c workload.Container, volumes []workload.Volume) (rows [][]span) {
	add := func(name, value string) { rows = append(rows, []span{{faint, name}, {plain, value}}) }
	if command := slices.Concat(c.Command, c.Args); len(command) > 0 {
		add("runs", strings.Join(command, " "))
	}
	for i, probe := range []*workload.Probe{c.Probes.Startup, c.Probes.Readiness, c.Probes.Liveness} {
		if probe != nil {
			add(string(roles()[i]), fmt.Sprintf("%s every %v, after %v", check(probe), probe.Period, probe.Delay))
		}
	}
	for _, mount := range c.Mounts {
		if i := slices.IndexFunc(volumes, func(v workload.Volume) bool { return v.ID == mount.Volume }); i >= 0 {
			add("volume", volumes[i].Name+" at "+mount.Path)
		}
	}
	label := "variables"
	for _, v := range c.Env {
		switch {
		case v.From != "":
			continue // the platform's, and different in each pod
		case v.Secret != "":
			add(label, v.Name+", from a secret")
		default:
			add(label, v.Name+"="+v.Value)
		}
		label = ""
	}
	return rows
}

func roles() []workload.ProbeRole {
	return []workload.ProbeRole{workload.Startup, workload.Readiness, workload.Liveness}
}

func check(probe *workload.Probe) string {
	switch {
	case probe.HTTP != nil:
		return fmt.Sprintf("GET :%d%s", probe.HTTP.Port, probe.HTTP.Path)
	case probe.TCP != nil:
		return fmt.Sprintf("TCP :%d", probe.TCP.Port)
	case probe.GRPC != nil:
		return strings.TrimSpace(fmt.Sprintf("gRPC :%d %s", probe.GRPC.Port, probe.GRPC.Service))
	}
	return strings.Join(probe.Command.Args, " ")
}

func (s *Screen) pod(pod workload.PodStatus, withRevision bool) {
	facts := strings.TrimSpace(age(pod.Created) + " old  " + pod.IP)
	if withRevision {
		facts += "  " + pod.Revision
	}
	s.line(span{bold, "  " + pod.ID}, span{plain, "  " + pod.Region + "  "}, podPhase(pod), span{faint, "  " + facts})
	for _, c := range pod.Containers {
		state := span{yellow, cmp.Or(string(c.Reason), string(c.Phase))}
		if c.Phase == workload.ContainerReady {
			state.style = green
		}
		facts := Count(c.Restarts, "restart")
		if c.Running && c.Usage.MemoryBytes > 0 {
			facts += fmt.Sprintf("  %.1f%% CPU  %s", 100*c.Usage.CPUs, Size(c.Usage.MemoryBytes))
		}
		s.line(span{plain, "    " + c.Name + "  "}, state, span{faint, "  " + facts})
		if c.Message != "" {
			s.prose(span{plain, "      "}, span{yellow, c.Message})
		}
		for _, role := range roles() {
			if results := c.Probes[role]; len(results) > 0 {
				s.strip(role, results[max(len(results)-stripLength, 0):])
			}
		}
	}
}

// strip shows a probe's results, oldest first, and the cause if the last is a failure.
func (s *Screen) strip(role workload.ProbeRole, results []workload.ProbeResult) {
	spans := []span{{faint, "      " + pad(string(role), 11)}}
	for _, result := range results {
		if result.Passed {
			spans = append(spans, span{green, "✓"})
		} else {
			spans = append(spans, span{red, "✗"})
		}
	}
	if last := results[len(results)-1]; !last.Passed {
		spans = append(spans, span{plain, fmt.Sprintf("  %d in a row, threshold %d: %s", last.Count, last.Threshold, last.Cause)})
	}
	s.line(spans...)
}

func (s *Screen) volumes(app control.App) {
	var rows [][]span
	for _, volume := range app.Spec.Volumes {
		before := len(rows)
		for _, in := range app.Status.Volumes {
			if in.Volume != volume.ID {
				continue
			}
			used := Size(in.UsedBytes)
			if volume.Bytes > 0 {
				used += " of " + Size(volume.Bytes)
			}
			rows = append(rows, []span{{plain, volume.Name}, {plain, in.Region}, {plain, used}, {faint, cmp.Or(strings.Join(in.Pods, ", "), "detached")}})
		}
		if len(rows) == before {
			rows = append(rows, []span{{plain, volume.Name}, {faint, "no instance yet"}})
		}
	}
	s.table("  ", rows)
}

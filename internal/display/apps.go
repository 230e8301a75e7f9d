package display

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Apps lists apps, and below them why any is not active. Their API has a column if they are of several.
func (s *Screen) Apps(apps []control.Summary) {
	rows := [][]span{heading("NAME", "ID", "API", "STATUS", "READY", "RESTARTS", "REGIONS", "ADDRESS", "STABLE ADDRESS")}
	for _, app := range apps {
		address := ""
		if all := addresses(app); len(all) == 1 {
			address = all[0][0].text
		} else if len(all) > 1 {
			address = fmt.Sprintf("%s +%d", all[0][0].text, len(all)-1)
		}
		rows = append(rows, []span{
			{bold, app.Name},
			{plain, app.ID},
			{plain, app.Kind},
			phase(app.Phase),
			{plain, fmt.Sprintf("%d/%d", app.Ready, app.Desired)},
			{plain, strconv.Itoa(app.Restarts)},
			{plain, cmp.Or(strings.Join(app.Regions, ","), "-")},
			{cyan, cmp.Or(address, "-")},
			{cyan, cmp.Or(app.StableURL, "-")},
		})
	}
	if !slices.ContainsFunc(apps, func(app control.Summary) bool { return app.StableURL != "" }) {
		for i := range rows {
			rows[i] = rows[i][:len(rows[i])-1]
		}
	}
	if !slices.ContainsFunc(apps, func(app control.Summary) bool { return app.Kind != apps[0].Kind }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	s.table("", rows)
	first := true
	for _, app := range apps {
		if app.Message == "" || app.Phase == workload.Inactive {
			continue
		}
		if first {
			s.line()
		}
		s.prose(span{bold, app.Name + ": "}, span{phase(app.Phase).style, app.Message})
		first = false
	}
}

// Pods lists an app's pods.
func (s *Screen) Pods(pods []workload.PodStatus) {
	rows := [][]span{heading("POD", "REGION", "STATUS", "READY", "RESTARTS", "AGE", "")}
	for _, pod := range pods {
		var ready, restarts int
		for _, c := range pod.Containers {
			if restarts += c.Restarts; c.Phase == workload.ContainerReady {
				ready++
			}
		}
		rows = append(rows, []span{
			{bold, pod.ID},
			{plain, pod.Region},
			podPhase(pod),
			{plain, fmt.Sprintf("%d/%d", ready, len(pod.Containers))},
			{plain, strconv.Itoa(restarts)},
			{plain, age(pod.Created)},
			{yellow, pod.Message},
		})
	}
	for _, row := range aligned("", rows) {
		s.prose(row...)
	}
}

// Addresses lists where an app can be reached.
func (s *Screen) Addresses(app control.Summary) { s.table("  ", addresses(app)) }

func addresses(app control.Summary) (rows [][]span) {
	for _, url := range app.URLs {
		rows = append(rows, []span{{cyan, url}})
	}
	for _, port := range app.Ports {
		rows = append(rows, []span{{cyan, port.Address}, {faint, fmt.Sprintf("%s, to port %d", strings.Join(port.Networks, " and "), port.ContainerPort)}})
	}
	return rows
}

func phase(p workload.Phase) span {
	styles := map[workload.Phase]style{workload.Active: green, workload.Progressing: yellow, workload.Failing: red, workload.Inactive: faint}
	return span{styles[p], string(p)}
}

func podPhase(pod workload.PodStatus) span {
	cell := span{yellow, string(pod.Phase)}
	if pod.Phase == workload.PodReady {
		cell.style = green
	}
	if pod.Outdated {
		cell.text += ",outdated"
	}
	return cell
}

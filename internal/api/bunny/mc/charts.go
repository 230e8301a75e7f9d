package mc

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Charts is an app's use over time, in the units of Statistics. A split chart has
// only the steps in which its region, pod or volume instance was seen.
type Charts struct {
	ActiveRegions Chart[int64] `json:"activeRegionsChart"`
	Instances     Chart[int64] `json:"instancesChart"`
	// InstancesSplit is by region.
	InstancesSplit map[string]RegionalChart[int64] `json:"instancesSplitChart"`
	// These are by pod.
	CPU            map[string]RegionalChart[float64] `json:"cpuUsageSplitChart"`
	RAM            map[string]RegionalChart[int64]   `json:"ramUsageSplitChart"`
	Traffic        map[string]RegionalChart[int64]   `json:"trafficSplitChart"`
	EphemeralUsage map[string]RegionalChart[int64]   `json:"ephemeralStorageSplitUsageChart"`
	EphemeralLimit map[string]RegionalChart[int64]   `json:"ephemeralStorageSplitLimitChart"`
	// These are by volume instance.
	VolumeUsage    map[string]VolumeChart `json:"volumesSplitUsageChart"`
	VolumeCapacity map[string]VolumeChart `json:"volumesSplitCapacityChart"`

	Releases []Release `json:"releases"`
}

// RegionalChart is the chart of something that is in one region.
type RegionalChart[T int64 | float64] struct {
	Region string   `json:"region"`
	Chart  Chart[T] `json:"chart"`
}

// VolumeChart is the chart of a volume instance, with the pods that held it.
type VolumeChart struct {
	RegionalChart[int64]
	Pods []VolumePod `json:"pods"`
}

// VolumePod gives the first and the last step in which a pod held a volume instance.
type VolumePod struct {
	Pod  string    `json:"podId"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Release is a rolling update that finished in a region, or was rolled back there.
type Release struct {
	Time   time.Time `json:"time"`
	Region string    `json:"region"`
	// OperationType is always "deploy". The platform does not list its values.
	OperationType string         `json:"operationType"`
	RolledBack    bool           `json:"rolledBack"`
	Images        []ReleaseImage `json:"images"`
}

// ReleaseImage is what a container runs after a Release. Image has no registry and no tag.
type ReleaseImage struct {
	Container string `json:"container"`
	Image     string `json:"image"`
	Tag       string `json:"tag"`
	Digest    string `json:"digest"`
}

func (a *API) getCharts(c echo.Context) error {
	if _, err := a.readApp(c); err != nil {
		return err
	}
	p, err := readPeriod(c)
	if err != nil {
		return err
	}
	key := appKey(c)
	charts := newCharts(a.Telemetry.Chart(key, p.step, p.from, p.to))
	for _, part := range a.Telemetry.PartCharts(key, p.step, p.from, p.to) {
		switch part.Kind {
		case telemetry.RegionPart:
			charts.InstancesSplit[part.ID] = regionalChart(part, podsOf)
		case telemetry.PodPart:
			charts.addPod(part, a.EphemeralLimit)
		case telemetry.InstancePart:
			charts.addVolume(part)
		}
	}
	for _, release := range a.Telemetry.Releases(key, p.from, p.to) {
		charts.addRelease(release)
	}
	return c.JSON(http.StatusOK, charts)
}

func newCharts(points []telemetry.Point) *Charts {
	return &Charts{
		ActiveRegions:  chart(points, regionsOf),
		Instances:      chart(points, podsOf),
		InstancesSplit: map[string]RegionalChart[int64]{},
		CPU:            map[string]RegionalChart[float64]{},
		RAM:            map[string]RegionalChart[int64]{},
		Traffic:        map[string]RegionalChart[int64]{},
		EphemeralUsage: map[string]RegionalChart[int64]{},
		EphemeralLimit: map[string]RegionalChart[int64]{},
		VolumeUsage:    map[string]VolumeChart{},
		VolumeCapacity: map[string]VolumeChart{},
		Releases:       []Release{},
	}
}

func (c *Charts) addPod(pod telemetry.PartChart, ephemeralLimit int64) {
	c.CPU[pod.ID], c.RAM[pod.ID], c.Traffic[pod.ID] = regionalChart(pod, cpuOf), regionalChart(pod, memoryOf), regionalChart(pod, trafficOf)
	if ephemeralLimit > 0 {
		c.EphemeralLimit[pod.ID] = regionalChart(pod, func(telemetry.Point) int64 { return ephemeralLimit })
	}
	if pod.Points = slices.DeleteFunc(pod.Points, func(p telemetry.Point) bool { return len(p.Volumes) == 0 }); len(pod.Points) > 0 {
		c.EphemeralUsage[pod.ID] = regionalChart(pod, usedBytesOf)
	}
}

func (c *Charts) addVolume(instance telemetry.PartChart) {
	pods := []VolumePod{}
	for _, holder := range instance.Holders {
		pods = append(pods, VolumePod(holder))
	}
	c.VolumeUsage[instance.ID] = VolumeChart{regionalChart(instance, usedBytesOf), pods}
	c.VolumeCapacity[instance.ID] = VolumeChart{regionalChart(instance, func(p telemetry.Point) int64 { return p.Volumes[0].ProvisionedBytes }), pods}
}

func (c *Charts) addRelease(r workload.Release) {
	release := Release{Time: r.Time, Region: r.Region, OperationType: "deploy", RolledBack: r.RolledBack, Images: []ReleaseImage{}}
	for _, image := range r.Images {
		_, name, _ := strings.Cut(image.Repository, "/")
		release.Images = append(release.Images, ReleaseImage{Container: image.Container, Image: name, Tag: image.Tag, Digest: image.Digest})
	}
	c.Releases = append(c.Releases, release)
}

func regionalChart[T int64 | float64](part telemetry.PartChart, value func(telemetry.Point) T) RegionalChart[T] {
	return RegionalChart[T]{Region: part.Region, Chart: chart(part.Points, value)}
}

func usedBytesOf(p telemetry.Point) int64 { return p.Volumes[0].UsedBytes }

package mc

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// maxChartPoints allows a week by the minute, and a year by the hour.
const maxChartPoints = 11_000

// Chart is values by the UTC time at which their minute, hour or day starts.
type Chart[T int64 | float64] map[string]T

// Statistics is an app's use over time, summed over its pods. CPU is in percent
// of one core, latency in milliseconds, and memory, traffic and volumes in bytes.
type Statistics struct {
	TargetLatency   Chart[float64]          `json:"targetLatencyChart"`
	ActiveRegions   Chart[int64]            `json:"activeRegionsChart"`
	Latency         Chart[float64]          `json:"latencyChart"`
	Instances       Chart[int64]            `json:"instancesChart"`
	CPU             Chart[float64]          `json:"cpuUsageChart"`
	RAM             Chart[int64]            `json:"ramUsageChart"`
	Traffic         Chart[int64]            `json:"trafficChart"`
	VolumeUsage     map[string]Chart[int64] `json:"volumesSplitUsageChart"`
	VolumeCapacity  map[string]Chart[int64] `json:"volumesSplitCapacityChart"`
	VolumesUsage    Chart[int64]            `json:"volumesUsageChart"`
	VolumesCapacity Chart[int64]            `json:"volumesCapacityChart"`
}

// period is the range and the step that statistics are asked for.
type period struct {
	from, to time.Time
	step     telemetry.Resolution
}

func (a *API) getStatistics(c echo.Context) error {
	stored, err := a.readApp(c)
	if err != nil {
		return err
	}
	p, err := readPeriod(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, statistics(a.Telemetry.Chart(appKey(c), p.step, p.from, p.to), stored.Config.Volumes))
}

func readPeriod(c echo.Context) (period, error) {
	var report api.Report
	p := period{from: readTime(c, &report, "fromDate"), to: time.Now()}
	if c.QueryParam("toDate") != "" {
		p.to = readTime(c, &report, "toDate")
	}
	steps := map[string]telemetry.Resolution{"daily": telemetry.Day, "hourly": telemetry.Hour, "minute": telemetry.Minute}
	if p.step = steps[strings.ToLower(c.QueryParam("granularity"))]; p.step == 0 {
		report.Add("granularity", "must be one of Daily, Hourly, Minute")
	}
	if err := report.Err(); err != nil {
		return period{}, err
	}

	step := time.Duration(p.step)
	if p.from.After(p.to) {
		report.Add("fromDate", "must not be after toDate, which is %s", chartKey(p.to))
	} else if p.to.Sub(p.from.Truncate(step))/step >= maxChartPoints {
		report.Add("fromDate", "must give at most %d points: ask for a shorter range or a coarser granularity", maxChartPoints)
	}
	return p, report.Err()
}

// readTime takes a time without a zone, and a bare date, as UTC.
func readTime(c echo.Context, report *api.Report, name string) time.Time {
	// The plus of an offset that was not escaped arrives as a space. So may the T, from Python's str.
	text := strings.ReplaceAll(c.QueryParam(name), " ", "+")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02+15:04:05Z07:00", "2006-01-02+15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	report.Add(name, "must be a time such as 2026-01-31T23:59:59Z")
	return time.Time{}
}

// statistics has a chart for each volume that the app has now or had in the range.
func statistics(points []telemetry.Point, declared []Volume) Statistics {
	s := Statistics{
		TargetLatency:  chart(points, func(telemetry.Point) float64 { return 0 }),
		ActiveRegions:  chart(points, regionsOf),
		Latency:        chart(points, latencyOf),
		Instances:      chart(points, podsOf),
		CPU:            chart(points, cpuOf),
		RAM:            chart(points, memoryOf),
		Traffic:        chart(points, trafficOf),
		VolumeUsage:    map[string]Chart[int64]{},
		VolumeCapacity: map[string]Chart[int64]{},
	}
	var names []string
	for _, volume := range declared {
		names = append(names, volume.Name)
	}
	for _, p := range points {
		for _, volume := range p.Volumes {
			if !slices.Contains(names, volume.Name) {
				names = append(names, volume.Name)
			}
		}
	}
	s.VolumesUsage, s.VolumesCapacity = volumeCharts(points, names...)
	for _, name := range names {
		s.VolumeUsage[name], s.VolumeCapacity[name] = volumeCharts(points, name)
	}
	return s
}

// volumeCharts adds up the volumes of these names.
func volumeCharts(points []telemetry.Point, names ...string) (usage, capacity Chart[int64]) {
	usage, capacity = Chart[int64]{}, Chart[int64]{}
	for _, p := range points {
		var used, provisioned int64
		for _, volume := range p.Volumes {
			if slices.Contains(names, volume.Name) {
				used, provisioned = used+volume.UsedBytes, provisioned+volume.ProvisionedBytes
			}
		}
		key := chartKey(p.Time)
		usage[key], capacity[key] = used, provisioned
	}
	return usage, capacity
}

func chart[T int64 | float64](points []telemetry.Point, value func(telemetry.Point) T) Chart[T] {
	c := make(Chart[T], len(points))
	for _, p := range points {
		c[chartKey(p.Time)] = value(p)
	}
	return c
}

func chartKey(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func latencyOf(p telemetry.Point) float64 { return milliseconds(p.Latency()) }
func regionsOf(p telemetry.Point) int64   { return int64(p.Regions) }
func podsOf(p telemetry.Point) int64      { return int64(p.Pods) }
func cpuOf(p telemetry.Point) float64     { return percentOfCore(p.CPUs) }
func memoryOf(p telemetry.Point) int64    { return p.MemoryBytes }
func trafficOf(p telemetry.Point) int64   { return p.BytesIn + p.BytesOut }

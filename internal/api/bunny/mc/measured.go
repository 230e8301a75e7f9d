package mc

import (
	"math"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// currentWindow is how far back the current latency and a pod's traffic go.
	currentWindow = 5 * time.Minute
	// historyWindow is how far back the average latency and its chart go.
	historyWindow = 30 * 24 * time.Hour
	// fullLatency, in milliseconds, is what latency is graded against.
	fullLatency = 200
)

// Telemetry knows what workloads wrote, and were measured to use.
type Telemetry interface {
	Chart(key workload.Key, r telemetry.Resolution, from, to time.Time) []telemetry.Point
	PartCharts(key workload.Key, r telemetry.Resolution, from, to time.Time) []telemetry.PartChart
	Releases(key workload.Key, from, to time.Time) []workload.Release
	Month(key workload.Key, t time.Time) telemetry.Month
	Flows(workload.Key) []telemetry.Flow
	Logs(telemetry.Query) []telemetry.Line
}

// Indicator is a number with a verdict on it.
type Indicator[T int | float64] struct {
	Value T     `json:"indicator"`
	Grade Grade `json:"statusGrade"`
}

// Grade is a verdict. The platform does not say how it comes to one.
type Grade string

// The grades.
const (
	CouldBeBetter Grade = "couldBeBetter"
	NotBad        Grade = "notBad"
	DoingGreat    Grade = "doingGreat"
)

// LatencyHistory is the mean latency of the last 30 days, and of each of them.
type LatencyHistory struct {
	AverageLatency float64        `json:"averageLatency"`
	LatencyChart   Chart[float64] `json:"latencyChart"`
}

// measured is a view with the app's measurements, as they are at one time.
type measured struct {
	*view
	now   time.Time
	days  []telemetry.Point
	month telemetry.Month
	flows []telemetry.Flow

	ephemeralLimit int64
}

// readMeasured returns the measured view of the app in the request's path.
func (a *API) readMeasured(c echo.Context) (*measured, error) {
	v, err := a.readView(c)
	if err != nil {
		return nil, err
	}
	key, now := appKey(c), time.Now()
	return &measured{
		view:  v,
		now:   now,
		days:  a.Telemetry.Chart(key, telemetry.Day, now.Add(-historyWindow), now),
		month: a.Telemetry.Month(key, now),
		flows: a.Telemetry.Flows(key),

		ephemeralLimit: a.EphemeralLimit,
	}, nil
}

// visits adds up the recent flows that count.
func (v *measured) visits(counts func(telemetry.Flow) bool) (total telemetry.Visits) {
	for _, flow := range v.flows {
		if counts(flow) {
			total.Add(flow.Visits)
		}
	}
	return total
}

func (v *measured) isCurrent(minute time.Time) bool { return v.now.Sub(minute) < currentWindow }

func (v *measured) currentLatency() float64 {
	return milliseconds(v.visits(func(f telemetry.Flow) bool { return v.isCurrent(f.Minute) }).Latency())
}

func (v *measured) latencyHistory() LatencyHistory {
	var total telemetry.Visits
	for _, day := range v.days {
		total.Add(day.Visits)
	}
	return LatencyHistory{AverageLatency: milliseconds(total.Latency()), LatencyChart: chart(v.days, latencyOf)}
}

// outboundTraffic has each current minute of a pod's life.
func (v *measured) outboundTraffic(pod workload.PodStatus) Chart[int64] {
	traffic, born := Chart[int64]{}, pod.Created.Truncate(time.Minute)
	for minute := v.now.Truncate(time.Minute); v.isCurrent(minute) && !minute.Before(born); minute = minute.Add(-time.Minute) {
		traffic[chartKey(minute)] = v.visits(func(f telemetry.Flow) bool { return f.Pod == pod.ID && f.Minute.Equal(minute) }).BytesOut
	}
	return traffic
}

// outboundRate is in bytes a second, since the start of the last minute or of the pod.
func (v *measured) outboundRate(pod workload.PodStatus) int64 {
	from := v.now.Truncate(time.Minute).Add(-time.Minute)
	sent := v.visits(func(f telemetry.Flow) bool { return f.Pod == pod.ID && !f.Minute.Before(from) }).BytesOut
	return int64(math.Ceil(float64(sent) / max(min(v.now.Sub(from), v.now.Sub(pod.Created)).Seconds(), 1)))
}

// volumeBytes adds up the use and the size of the volume instances that count.
func (v *view) volumeBytes(counts func(workload.VolumeInstance) bool) (used, size int64) {
	for _, data := range v.status.Volumes {
		if i, err := v.volumeIndex(data.Volume); err == nil && counts(data) {
			used += data.UsedBytes
			size += int64(v.Config.Volumes[i].SizeGB) * gigabyte
		}
	}
	return used, size
}

// volumesUsage is how full those instances are, in percent.
func (v *view) volumesUsage(counts func(workload.VolumeInstance) bool) float64 {
	used, size := v.volumeBytes(counts)
	return round(100*float64(used)/float64(max(size, 1)), 4)
}

func podUsage(pod workload.PodStatus) (total workload.Usage) {
	for _, c := range pod.Containers {
		total.CPUs += c.Usage.CPUs
		total.MemoryBytes += c.Usage.MemoryBytes
	}
	return total
}

// meanUsage leaves out the pods that are not ready and use nothing, such as those that wait for an image.
func meanUsage(pods []workload.PodStatus) (cpu, ram float64) {
	var n float64
	for _, pod := range pods {
		if usage := podUsage(pod); usage != (workload.Usage{}) || pod.Phase == workload.PodReady {
			n, cpu, ram = n+1, cpu+usage.CPUs, ram+float64(usage.MemoryBytes)
		}
	}
	return percentOfCore(cpu / max(n, 1)), math.Round(ram / max(n, 1))
}

// gradeUse judges how much of full is taken. Zero is nothing to judge.
func gradeUse(value, full float64) Indicator[float64] {
	grade := NotBad
	switch {
	case value == 0 || full == 0:
	case value < 0.5*full:
		grade = DoingGreat
	case value > 0.8*full:
		grade = CouldBeBetter
	}
	return Indicator[float64]{Value: value, Grade: grade}
}

// gradeCount judges how many there are of those that are wanted.
func gradeCount(have, want int) Indicator[int] {
	grade := NotBad
	switch {
	case have < want:
		grade = CouldBeBetter
	case want > 0:
		grade = DoingGreat
	}
	return Indicator[int]{Value: have, Grade: grade}
}

func percentOfCore(cpus float64) float64 { return round(100*cpus, 2) }

func milliseconds(d time.Duration) float64 { return round(float64(d)/float64(time.Millisecond), 3) }

func round(x float64, decimals int) float64 {
	return math.Round(x*math.Pow10(decimals)) / math.Pow10(decimals)
}

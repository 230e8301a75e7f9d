package mc

import (
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Overview is how an app is doing now. CPU is in percent of one core, memory
// and traffic in bytes, latency in milliseconds, and volume use in percent.
type Overview struct {
	Costs
	TargetLatency       Indicator[float64] `json:"targetLatency"`
	CurrentLatency      Indicator[float64] `json:"currentLatency"`
	ActiveRegions       Indicator[int]     `json:"activeRegions"`
	ActiveInstances     Indicator[int]     `json:"activeInstances"`
	DesiredInstances    int                `json:"desiredInstances"`
	Status              AppStatus          `json:"status"`
	AverageCPU          Indicator[float64] `json:"averageCPU"`
	AverageRAM          Indicator[float64] `json:"averageRAM"`
	AverageVolumesUsage Indicator[float64] `json:"averageVolumesUsage"`
	Regions             []OverviewRegion   `json:"regions"`
	Limits              OverviewLimits     `json:"limits"`
	LatencyHistory
}

// OverviewLimits is what each pod may use. The bandwidth is not enforced.
type OverviewLimits struct {
	CPUCores               float64 `json:"cpuCores"`
	RAMBytes               int64   `json:"ramBytes"`
	OutboundBytesPerSecond int64   `json:"outboundBandwidthBytesPerSecond"`
}

// OverviewRegion is a region where an app has or should have pods.
type OverviewRegion struct {
	Region   string `json:"region"`
	Required bool   `json:"isRequired"`
	// Instances counts the ready pods.
	Instances           int           `json:"instances"`
	Status              AppStatus     `json:"status"`
	AverageCPU          float64       `json:"averageCPU"`
	AverageRAM          float64       `json:"averageRAM"`
	AverageVolumesUsage float64       `json:"averageVolumesUsagePercentage"`
	Requests            int64         `json:"requests"`
	AnycastTraffic      int64         `json:"anycastTraffic"`
	Pods                []OverviewPod `json:"pods"`
}

// OverviewPod is a pod. Its Name is its ID.
type OverviewPod struct {
	Name string `json:"name"`
	// Status is "notScheduled", "scheduled", "ready" or "deleting".
	Status          string              `json:"status"`
	LastHeartBeat   *time.Time          `json:"lastHeartBeat"`
	OutboundTraffic Chart[int64]        `json:"outboundTrafficChart"`
	CPU             float64             `json:"cpuUsage"`
	RAM             int64               `json:"ramUsage"`
	Containers      []OverviewContainer `json:"containers"`
	Message         string              `json:"message"`
	VolumesUsage    map[string]float64  `json:"volumesUtilizationPercentage"`

	CPUCores float64 `json:"cpuUsageCores"`
	RAMBytes int64   `json:"ramUsageBytes"`
	// OutboundBytesPerSecond is the mean of what the pod sent to visitors in this minute and the last.
	OutboundBytesPerSecond int64            `json:"outboundBandwidthBytesPerSecond"`
	Volumes                []OverviewVolume `json:"volumes"`

	// These are about what the pod holds outside its volumes. Each is left out if it is not measured, or there is no limit.
	EphemeralBytes *int64   `json:"ephemeralStorageUsageBytes,omitzero"`
	EphemeralLimit int64    `json:"ephemeralStorageLimitBytes,omitzero"`
	EphemeralRatio *float64 `json:"ephemeralStorageUsageRatio,omitzero"`
}

// OverviewVolume is a pod's instance of a volume. ID is the volume's.
type OverviewVolume struct {
	ID         string `json:"id"`
	UsageBytes int64  `json:"usageBytes"`
	SizeBytes  int64  `json:"sizeBytes"`
	// The platform has neither of these. They stay for programs that were written against bunnysim.
	Name      string `json:"name"`
	UsedBytes int64  `json:"usedBytes"`
}

// OverviewContainer is a container of a pod. Its ID is that of its template.
type OverviewContainer struct {
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	CPU     float64 `json:"cpuUsage"`
	RAM     int64   `json:"ramUsage"`
	Reason  string  `json:"reason"`
	Message string  `json:"message"`
	// Status is "notStarted", "started" or "ready".
	Status       string `json:"status"`
	Image        string `json:"image"`
	ImageDisplay string `json:"imageDisplay"`
	Restarts     int    `json:"numberOfRestarts"`
	ExitCode     *int   `json:"exitCode,omitempty"`
}

func (a *API) getOverview(c echo.Context) error {
	v, err := a.readMeasured(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, v.overview())
}

func (v *measured) overview() Overview {
	o := Overview{
		Costs:          v.costs(),
		Status:         appStatus(v.status.Phase),
		Regions:        []OverviewRegion{},
		Limits:         OverviewLimits{CPUCores: v.Limits.CPUs, RAMBytes: v.Limits.MemoryBytes, OutboundBytesPerSecond: bandwidthLimit / 8},
		LatencyHistory: v.latencyHistory(),
	}
	var activeRegions, ready int
	for _, region := range v.regions() {
		o.Regions = append(o.Regions, v.region(region))
		o.DesiredInstances += region.Desired
		ready += region.Ready
		activeRegions += min(region.Ready, 1)
	}
	cpu, ram := meanUsage(v.status.Pods)
	o.ActiveRegions = gradeCount(activeRegions, len(v.status.Regions))
	o.ActiveInstances = gradeCount(ready, o.DesiredInstances)
	// Nothing here places pods by latency, so there is no target.
	o.TargetLatency = gradeUse(0, fullLatency)
	o.CurrentLatency = gradeUse(v.currentLatency(), fullLatency)
	o.AverageCPU = gradeUse(cpu, 100)
	o.AverageRAM = gradeUse(ram, float64(v.Limits.MemoryBytes))
	o.AverageVolumesUsage = gradeUse(v.volumesUsage(func(workload.VolumeInstance) bool { return true }), 100)
	return o
}

// regions adds to the wanted regions those whose last pods are still stopping.
func (v *measured) regions() []workload.RegionStatus {
	regions := slices.Clone(v.status.Regions)
	for _, pod := range v.status.Pods {
		if !slices.ContainsFunc(regions, func(r workload.RegionStatus) bool { return r.Region == pod.Region }) {
			regions = append(regions, workload.RegionStatus{Region: pod.Region, Phase: workload.Inactive})
		}
	}
	return regions
}

func (v *measured) region(r workload.RegionStatus) OverviewRegion {
	visits := v.visits(func(f telemetry.Flow) bool { return f.Region == r.Region })
	region := OverviewRegion{
		Region:              r.Region,
		Required:            slices.Contains(v.Config.RegionSettings.Required, r.Region),
		Instances:           r.Ready,
		Status:              appStatus(r.Phase),
		AverageVolumesUsage: v.volumesUsage(func(data workload.VolumeInstance) bool { return data.Region == r.Region }),
		Requests:            visits.Requests,
		AnycastTraffic:      visits.StreamBytes,
		Pods:                []OverviewPod{},
	}
	pods := slices.DeleteFunc(slices.Clone(v.status.Pods), func(p workload.PodStatus) bool { return p.Region != r.Region })
	region.AverageCPU, region.AverageRAM = meanUsage(pods)
	for _, pod := range pods {
		region.Pods = append(region.Pods, v.pod(pod))
	}
	return region
}

func (v *measured) pod(p workload.PodStatus) OverviewPod {
	usage := podUsage(p)
	pod := OverviewPod{
		Name:            p.ID,
		Status:          podStatus(p.Phase),
		OutboundTraffic: v.outboundTraffic(p),
		CPU:             percentOfCore(usage.CPUs),
		RAM:             usage.MemoryBytes,
		Containers:      []OverviewContainer{},
		Message:         p.Message,
		VolumesUsage:    map[string]float64{},

		CPUCores:               round(usage.CPUs, 4),
		RAMBytes:               usage.MemoryBytes,
		OutboundBytesPerSecond: v.outboundRate(p),
		Volumes:                []OverviewVolume{},

		EphemeralBytes: p.WrittenBytes,
		EphemeralLimit: v.ephemeralLimit,
	}
	if p.WrittenBytes != nil && v.ephemeralLimit > 0 {
		pod.EphemeralRatio = new(round(float64(*p.WrittenBytes)/float64(v.ephemeralLimit), 6))
	}
	// After a missed deadline only the old pods are left to give the cause.
	if p.Outdated && p.Message == "" && v.status.Phase == workload.Failing {
		pod.Message = v.status.Message
	}
	if !p.Seen.IsZero() {
		pod.LastHeartBeat = new(p.Seen.UTC())
	}
	for _, c := range p.Containers {
		pod.Containers = append(pod.Containers, v.podContainer(c))
	}
	for _, volume := range v.Config.Volumes {
		held := func(data workload.VolumeInstance) bool {
			return data.Volume == v.VolumeIDs[volume.Name] && slices.Contains(data.Pods, p.ID)
		}
		if slices.ContainsFunc(v.status.Volumes, held) {
			pod.VolumesUsage[volume.Name] = v.volumesUsage(held)
			used, size := v.volumeBytes(held)
			pod.Volumes = append(pod.Volumes, OverviewVolume{ID: v.VolumeIDs[volume.Name], UsageBytes: used, SizeBytes: size, Name: volume.Name, UsedBytes: used})
		}
	}
	return pod
}

// podContainer names the image that the pod runs, which in a rollout is not the template's.
func (v *measured) podContainer(c workload.ContainerStatus) OverviewContainer {
	image := c.Image.Repository + ":" + c.Image.Tag
	container := OverviewContainer{
		ID:           v.containerID(c.Name),
		Name:         c.Name,
		CPU:          percentOfCore(c.Usage.CPUs),
		RAM:          c.Usage.MemoryBytes,
		Reason:       string(c.Reason),
		Message:      c.Message,
		Status:       containerStatus(c.Phase),
		Image:        image,
		ImageDisplay: path.Base(image),
		Restarts:     c.Restarts,
		ExitCode:     c.ExitCode,
	}
	if c.Image.Digest != "" {
		container.Image += "@" + c.Image.Digest
	}
	return container
}

func podStatus(phase workload.PodPhase) string {
	switch phase {
	case workload.PodScheduled:
		return "scheduled"
	case workload.PodReady:
		return "ready"
	case workload.PodStopping:
		return "deleting"
	}
	return "notScheduled"
}

func containerStatus(phase workload.ContainerPhase) string {
	switch phase {
	case workload.ContainerStarted:
		return "started"
	case workload.ContainerReady:
		return "ready"
	}
	return "notStarted"
}

package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// load is the recent CPU use of a region's pods, since their number last changed.
type load struct {
	since    time.Time
	readings []reading
	// quietSince is when the mean fell under the band, if it is there.
	quietSince time.Time
}

// reading is the mean over a region's ready pods, in cores.
type reading struct {
	at   time.Time
	cpus float64
}

func (l *load) add(r reading, band workload.CPUBand) {
	l.readings = append(slices.DeleteFunc(l.readings, func(old reading) bool { return r.at.Sub(old.at) >= band.Window }), r)
	if mean, _ := l.mean(); mean >= band.Low {
		l.quietSince = time.Time{}
	} else if l.quietSince.IsZero() {
		l.quietSince = r.at
	}
}

func (l *load) mean() (cpus float64, ok bool) {
	for _, r := range l.readings {
		cpus += r.cpus / float64(len(l.readings))
	}
	return cpus, len(l.readings) > 0
}

// SampleLoad takes a reading of each region that scales, and reports whether there is any.
// span is the real time since the reading before.
func (w *World) SampleLoad(spec workload.Spec, now time.Time, span time.Duration) (scales bool) {
	gs := w.groups()
	for _, rev := range spec.Revisions {
		t := w.Tracks[rev.Name]
		share := 1 / (span.Seconds() * float64(len(t.Regions)))
		for name, r := range t.Regions {
			ready, _ := partition(gs.pods[groupKey{rev.Name, name}], (*Pod).ready)
			sum := total{at: now, requests: share * float64(t.arrivals.requests), connections: share * float64(t.arrivals.connections)}
			for _, p := range ready {
				usage := p.usage()
				sum.cpus, sum.memory = sum.cpus+usage.CPUs, sum.memory+float64(usage.MemoryBytes)
			}
			switch {
			case rev.Scale.CPU != nil && len(ready) > 0:
				r.load.add(reading{at: now, cpus: sum.cpus / float64(len(ready))}, *rev.Scale.CPU)
				scales = true
			case rev.Scale.Targets != nil:
				r.demand.add(sum, *rev.Scale.Targets, t.triggered, !gs.get(rev.Name, name, t.target()).done())
				scales = true
			}
		}
		t.arrivals = arrivals{}
	}
	return scales
}

func (p *Pod) usage() (sum workload.Usage) {
	for _, c := range p.Containers {
		sum.CPUs += c.usage.CPUs
		sum.MemoryBytes += c.usage.MemoryBytes
	}
	return sum
}

// written is nil until one of the pod's containers has been looked at.
func (p *Pod) written() (sum *int64) {
	for _, c := range p.Containers {
		if c.WrittenBytes != nil {
			sum = cmp.Or(sum, new(int64))
			*sum += *c.WrittenBytes
		}
	}
	return sum
}

// Usage sums up what the running pods and the volumes use, and lists the volumes' instances.
func (w *World) Usage(spec workload.Spec) (pods []workload.PodUsage, volumes []workload.VolumeUsage, instances []workload.InstanceUsage) {
	for _, p := range w.Pods {
		if p.Running() {
			pods = append(pods, workload.PodUsage{Pod: p.ID, Region: p.Region, Usage: p.usage(), WrittenBytes: p.written()})
		}
	}
	for _, volume := range spec.Volumes {
		usage := workload.VolumeUsage{Name: volume.Name}
		for _, v := range w.Volumes {
			if v.Volume == volume.ID && !v.Deleting {
				usage.UsedBytes += v.UsedBytes
				usage.ProvisionedBytes += volume.Bytes
				instances = append(instances, workload.InstanceUsage{VolumeInstance: v.status(), ProvisionedBytes: volume.Bytes})
			}
		}
		volumes = append(volumes, usage)
	}
	return pods, volumes, instances
}

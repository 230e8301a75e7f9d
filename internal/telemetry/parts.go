package telemetry

import (
	"maps"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// endedPartsKept bounds the parts that are no longer sampled.
	endedPartsKept = 100
	holdersKept    = 100
)

// PartKind says what a part of a workload is.
type PartKind int

// The kinds of parts.
const (
	// PodPart has a pod's use and visits. Its one Volume, once that is measured, is what it holds outside volumes.
	PodPart PartKind = iota
	// RegionPart has the number of pods in a region.
	RegionPart
	// InstancePart has one Volume, which is an instance of one.
	InstancePart
)

// PartChart is the use of one pod, region or volume instance.
type PartChart struct {
	Kind       PartKind
	ID, Region string
	// Points has only the steps in which the part was seen.
	Points []Point
	// Holders are the pods that held an instance, in order. Their times are those of points.
	Holders []Holder
}

// Holder is a pod that was seen to hold a volume instance from one time to another.
type Holder struct {
	Pod      string
	From, To time.Time
}

// parts holds the use of each of a workload's parts. It is not stored, since
// each save would then write as many histories as there are pods.
type parts map[partKey]*part

type partKey struct {
	kind PartKind
	id   string
}

type part struct {
	region  string
	seen    time.Time
	history History
	holders []Holder
}

// at returns a part that has been seen at t.
func (ps *parts) at(key partKey, region string, t time.Time) *part {
	if *ps == nil {
		*ps = parts{}
	}
	p := (*ps)[key]
	if p == nil {
		p = &part{region: region}
		(*ps)[key] = p
	}
	if t.After(p.seen) {
		p.seen = t
	}
	return p
}

func (ps *parts) addSample(sample workload.Sample) {
	add := func(key partKey, region string, point Point) *part {
		p := ps.at(key, region, sample.Time)
		for _, t := range p.history.tallies(sample.Time) {
			t.add(point, sample.Span)
		}
		return p
	}
	regions := map[string]int{}
	for _, pod := range sample.Pods {
		point := Point{Pods: 1, CPUs: pod.CPUs, MemoryBytes: pod.MemoryBytes}
		if pod.WrittenBytes != nil {
			point.Volumes = []Volume{{UsedBytes: *pod.WrittenBytes}}
		}
		add(partKey{PodPart, pod.Pod}, pod.Region, point)
		regions[pod.Region]++
	}
	for region, pods := range regions {
		add(partKey{RegionPart, region}, region, Point{Pods: pods})
	}
	for _, v := range sample.Instances {
		p := add(partKey{InstancePart, v.ID}, v.Region, Point{Volumes: []Volume{{UsedBytes: v.UsedBytes, ProvisionedBytes: v.ProvisionedBytes}}})
		for _, pod := range v.Pods {
			p.heldBy(pod, sample.Time)
		}
	}
	ps.keepLatest(len(sample.Pods) + len(regions) + len(sample.Instances) + endedPartsKept)
}

func (ps *parts) addFlow(flow Flow) {
	for _, t := range ps.at(partKey{PodPart, flow.Pod}, flow.Region, flow.Minute).history.tallies(flow.Minute) {
		t.Add(flow.Visits)
	}
}

// keepLatest forgets all but the n parts that were seen last.
func (ps *parts) keepLatest(n int) {
	if all := *ps; len(all) > n {
		keys := slices.SortedFunc(maps.Keys(all), func(a, b partKey) int { return all[b].seen.Compare(all[a].seen) })
		for _, key := range keys[n:] {
			delete(all, key)
		}
	}
}

func (p *part) heldBy(pod string, t time.Time) {
	if i := slices.IndexFunc(p.holders, func(h Holder) bool { return h.Pod == pod }); i >= 0 {
		p.holders[i].To = t
	} else {
		p.holders = append(last(p.holders, holdersKept-1), Holder{Pod: pod, From: t, To: t})
	}
}

// PartCharts is Chart for each part that was seen in the range, in no order.
func (h *Hub) PartCharts(key workload.Key, r Resolution, from, to time.Time) (charts []PartChart) {
	first, last := max(r.start(from), r.start(time.Now().Add(-r.Retention()))), r.start(to)
	h.read(key, func(m *meter) {
		for key, p := range m.parts {
			chart := PartChart{Kind: key.kind, ID: key.id, Region: p.region, Points: p.history.series(r).known(r, first, last)}
			for _, holder := range p.holders {
				if start, end := max(first, r.start(holder.From)), min(last, r.start(holder.To)); start <= end {
					chart.Holders = append(chart.Holders, Holder{Pod: holder.Pod, From: time.Unix(start, 0).UTC(), To: time.Unix(end, 0).UTC()})
				}
			}
			if len(chart.Points) > 0 {
				charts = append(charts, chart)
			}
		}
	})
	return charts
}

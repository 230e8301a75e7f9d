package engine

import (
	"context"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// volumesEvery is platform time.
	volumesEvery = 30 * time.Second
	// volumeGaps is how many times SampleGap lie between two measurements of volumes, which cost more than those of CPU.
	volumeGaps = 5
)

// volumeHistory is what the sampler remembers of an instance between rounds.
type volumeHistory struct {
	// final is set once it has been measured with no pod that could write to it.
	final  bool
	growth diagnose.Growth
}

// sampleVolumes measures the instances that may have changed.
func (e *Engine) sampleVolumes(ctx context.Context) {
	var history map[string]*volumeHistory
	e.every(ctx, volumesEvery, volumeGaps*e.cfg.SampleGap, func() {
		earlier := history
		history = map[string]*volumeHistory{}
		var ids []string
		var owners []*worker
		for _, w := range e.allWorkers() {
			due := w.volumesToMeasure(earlier, history)
			if ids = append(ids, due...); len(due) > 0 {
				owners = append(owners, w)
			}
		}
		if len(ids) == 0 {
			return
		}
		used, err := e.cfg.Runtime.VolumeUsage(ctx, ids)
		if err != nil {
			e.cfg.Log.Debug("volumes could not be measured", "error", err)
			history = nil
			return
		}
		for _, w := range owners {
			w.update(func() { w.recordVolumeUse(used, history) })
		}
	})
}

// volumesToMeasure also carries the history of the worker's instances over to the next round.
func (w *worker) volumesToMeasure(earlier, next map[string]*volumeHistory) (ids []string) {
	w.view(func() {
		for _, v := range w.world.Volumes {
			h := &volumeHistory{}
			if known := earlier[v.ID]; known != nil {
				*h = *known
			}
			if !v.Deleting && (v.Attached() || !h.final) {
				ids = append(ids, v.ID)
			}
			// Workloads that share an instance meet here, and one attachment is enough.
			h.final = !v.Attached() && (next[v.ID] == nil || next[v.ID].final)
			next[v.ID] = h
		}
	})
	return ids
}

// recordVolumeUse is called with mu held.
func (w *worker) recordVolumeUse(used map[string]int64, history map[string]*volumeHistory) {
	volumes := map[string]workload.Volume{}
	for _, volume := range w.spec.Volumes {
		volumes[volume.ID] = volume
	}
	anyFull := false
	report := func(finding workload.Finding, holds bool) {
		if holds && w.rules.Findings {
			w.engine.cfg.Observer.Report(w.key, finding)
			anyFull = anyFull || finding.Code == workload.FindingVolumeFull
		}
	}
	for _, v := range w.world.Volumes {
		volume, declared := volumes[v.Volume]
		if bytes, measured := used[v.ID]; measured {
			if v.UsedBytes = bytes; declared {
				report(history[v.ID].growth.Judge(volume, time.Now(), bytes, w.rules.VolumeBytesPerSecond))
			}
		}
		report(diagnose.VolumeFull(volume, v.UsedBytes))
	}
	if !anyFull {
		w.engine.cfg.Observer.Withdraw(w.key, "", workload.FindingVolumeFull)
	}
}

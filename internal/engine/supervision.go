package engine

import (
	"slices"

	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Report passes on what a platform has heard from a supervised run of a pod's
// container. The status reflects it on return. One that tells nothing new costs no plan.
func (e *Engine) Report(key workload.Key, pod string, container int, report workload.Report) {
	e.view(key, func(w *worker) {
		i := slices.IndexFunc(w.world.Pods, func(p *plan.Pod) bool { return p.ID == pod })
		if i < 0 {
			return
		}
		p := w.world.Pods[i]
		before := p.Containers[container].Report
		p.Observe(e.cfg.Clock.Now(), func(p *plan.Pod) { p.Containers[container].AddReport(report) })
		if p.Containers[container].Report == before {
			return
		}
		w.replan()
		w.wakeup.Notify()
		if r := w.runners[pod]; r != nil && report.Kill != "" {
			r.Wake()
		}
	})
}

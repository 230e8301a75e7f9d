package pod

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The real times between two looks at a pod's sockets, and at a container's files.
// Advancing the clock ends them early. A look at the files walks them all, so it
// becomes rare while they do not grow.
const (
	socketGapWhileClosed = 500 * time.Millisecond
	socketGap            = 10 * time.Second
	firstFileGap         = 2 * time.Second
	fileGapWhileGrowing  = 30 * time.Second
	longestFileGap       = 4 * time.Minute
)

// Findings is told what will go wrong in production. Both calls are cheap, and safe to repeat.
type Findings interface {
	Report(workload.Key, workload.Finding)
	// Withdraw drops a container's findings of these codes, or with the empty name those of all.
	Withdraw(key workload.Key, container string, codes ...workload.FindingCode)
}

// report makes a finding about the pod's template, unless the workload has moved on to another.
func (r *Runner) report(finding workload.Finding, holds bool) {
	if holds && r.rules.Findings && r.handle.Current() {
		r.cfg.Findings.Report(r.pod.Workload, finding)
	}
}

func (r *Runner) withdraw(container string, codes ...workload.FindingCode) {
	if r.rules.Findings && r.handle.Current() {
		r.cfg.Findings.Withdraw(r.pod.Workload, container, codes...)
	}
}

// portState is shared by watchSockets and the probes, which look once more before they stop a container.
type portState struct {
	containerStarted clock.Wakeup

	mu    sync.Mutex
	check diagnose.PortCheck
	// reported are the findings of the last look that changed them, and judged says that there was one.
	reported []workload.Finding
	judged   bool
}

func (r *Runner) inspectsSockets() bool { return r.cfg.RealProcesses && r.rules.Findings }

func (r *Runner) inspectsFiles() bool {
	return r.cfg.RealProcesses && (r.rules.Findings || r.rules.EvictAboveBytes > 0)
}

// watchSockets looks at the pod's sockets until ctx ends: often while it may be about to open a port.
func (r *Runner) watchSockets(ctx context.Context) {
	for gap := socketGapWhileClosed; ; {
		// A start cuts a long gap short, but the look never competes with the start itself.
		_ = r.cfg.Clock.Wait(ctx, r.cfg.Clock.After(gap-socketGapWhileClosed), r.ports.containerStarted)
		if !clock.SleepReal(ctx, socketGapWhileClosed) {
			return
		}
		switch allOpen, starting := r.checkSockets(ctx, false); {
		case allOpen:
			gap = socketGap
		case starting:
			gap = socketGapWhileClosed
		default:
			gap = min(gap+socketGapWhileClosed, socketGap)
		}
	}
}

// checkSockets looks once. With probesGaveUp, a closed port is a finding however young the containers are.
func (r *Runner) checkSockets(ctx context.Context, probesGaveUp bool) (allOpen, starting bool) {
	look, runs := r.describeStart()
	if runs == nil {
		return false, false
	}
	starting = !look.StartIsOver
	sockets, err := r.cfg.Runtime.Sockets(ctx, r.pod.ID)
	if _, runsAfter := r.describeStart(); err != nil || !slices.Equal(runs, runsAfter) {
		return false, starting
	}
	r.report(diagnose.Connections(sockets.Outbound, r.rules.MaxConnections))

	look.StartIsOver = look.StartIsOver || probesGaveUp
	look.Wanted = append(r.cfg.EndpointPorts(r.revision), diagnose.ProbePorts(*r.template())...)
	look.Listening = sockets.Listening

	r.ports.mu.Lock()
	defer r.ports.mu.Unlock()
	findings, undecided := r.ports.check.Judge(look)
	if !undecided {
		mended := slices.ContainsFunc(r.ports.reported, func(old workload.Finding) bool {
			return !slices.ContainsFunc(findings, func(f workload.Finding) bool { return f.Code == old.Code && f.Subject == old.Subject })
		})
		// The first verdict also answers what an earlier pod found.
		if mended || !r.ports.judged && len(findings) == 0 {
			r.withdraw("", workload.FindingNothingListening, workload.FindingLoopbackOnly)
		}
		r.ports.reported, r.ports.judged = findings, true
	} else if len(findings) > len(r.ports.reported) {
		r.ports.reported = findings
	}
	for _, finding := range findings {
		r.report(finding, true)
	}
	return !undecided && len(findings) == 0, starting
}

// describeStart says how far the pod's start has come, and lists the IDs of its runs. There are none unless all containers run.
func (r *Runner) describeStart() (look diagnose.Look, runs []string) {
	look.Time, look.StartIsOver = time.Now(), true
	r.handle.View(func(p *plan.Pod) {
		for i, c := range p.Containers {
			if c.Finished {
				continue
			}
			if !c.Running || p.IP == "" {
				runs = nil
				return
			}
			runs, look.Containers = append(runs, c.RunID), append(look.Containers, c.Name)
			look.StartIsOver = look.StartIsOver && !p.MayBeStarting(i, look.Time)
		}
	})
	return look, runs
}

// eviction is a run that has written more than the rules allow.
type eviction struct {
	container int
	runID     string
	bytes     int64
}

// watchFiles looks at what a run of container i has written outside its volumes, until ctx ends or it is to be evicted.
func (r *Runner) watchFiles(ctx context.Context, i int, runID string) {
	var before runtime.Written
	for gap := firstFileGap; r.cfg.Clock.SleepUntil(ctx, r.cfg.Clock.After(gap)) == nil; {
		if gap = min(4*gap, longestFileGap); r.developing() {
			continue
		}
		r.cfg.YieldToStarts(ctx)
		written, err := r.cfg.Runtime.Written(ctx, runID)
		if err != nil {
			continue
		}
		r.updateContainer(i, func(c *plan.Container) {
			if c.Running && c.RunID == runID {
				c.WrittenBytes = &written.Bytes
			}
		})
		r.report(diagnose.DataOutsideVolume(r.template().Containers[i].Name, written))
		if limit := r.rules.EvictAboveBytes; limit > 0 && written.Bytes > limit {
			r.evict.Store(&eviction{i, runID, written.Bytes})
			r.Wake()
			return
		}
		if written.Bytes > before.Bytes+1<<20 {
			gap = min(gap, fileGapWhileGrowing)
		}
		before = written
	}
}

// checkArchitecture says so if the image of container i, which is for another platform here, has no variant for the real one.
func (r *Runner) checkArchitecture(ctx context.Context, i int, info runtime.ImageInfo) {
	c := r.template().Containers[i]
	platforms := []string{info.Platform}
	if len(info.Digests) > 0 { // it came from a registry, which may have other variants
		if r.cfg.Pull == workload.PullNever {
			return
		}
		login, err := r.secret(c.Image.Login)
		if err == nil {
			platforms, err = r.cfg.Runtime.Platforms(ctx, c.Image, login)
		}
		if err != nil {
			return
		}
	}
	finding, holds := diagnose.Architecture(c.Name, c.Image, platforms)
	if r.report(finding, holds); holds && !r.rules.Findings {
		r.emit(i, imageWarning(c.Image, "is for "+info.Platform+"; the platform runs only "+diagnose.Platform))
	}
}

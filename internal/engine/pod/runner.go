// Package pod runs one pod: it finds its images, builds its sandbox, and
// starts, probes, restarts and stops its containers. It does not decide whether
// the pod should exist; package plan does.
//
// A Runner may touch:
//   - its own pod in the runtime and at the edge, and the runtime's images;
//   - its own plan.Pod, and only inside a function that it passes to its Handle:
//     the observations, the pinned images, and RestartAsked, which it clears.
//
// It reads secrets, and sends events, log lines and findings. It cannot reach
// another plan.Pod, the spec or a worker's lock, and writes nothing to the store.
//
// The goroutine of Run alone looks at the pod and acts on it, one thing after
// another, so it never acts on a view that its own act made stale. Each running
// container adds a monitor, whose goroutines report through the Handle and may
// stop that one container. Inspections only look, and report findings.
package pod

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// RetryGap is the real time between tries of what failed through no fault of a workload's.
const RetryGap = time.Second

// Handle is a runner's only way to its worker. The functions given to Update,
// Note and View run under the worker's lock: they must be quick, and of the
// Handle they may call only Emit.
type Handle interface {
	// Update changes the pod's observations. When it returns, the workload has
	// been planned again and the edge knows whether the pod is ready.
	Update(change func(*plan.Pod))
	// Note is Update for what no plan depends on, such as a probe's history.
	Note(change func(*plan.Pod))
	// View reads the pod. It may write Seen, which is not worth telling anyone of.
	View(read func(*plan.Pod))
	// Emit sends an event about the pod.
	Emit(workload.Event)
	// Current reports whether the pod runs the template that the spec asks for.
	Current() bool
	// SamePrograms is Current for the images, commands and arguments alone.
	SamePrograms() bool
	// Place asks for room to run, and says why there is none. The runner is woken when it is worth asking again.
	Place() (refusal string)
}

// Config is what the runners of one workload share.
type Config struct {
	Runtime runtime.Runtime
	Clock   *clock.Clock
	Edge    Edge
	Log     func(workload.LogLine)
	// Secret reads one of the account's secrets.
	Secret   func(id string) (workload.Secret, error)
	Findings Findings
	// EndpointPorts lists the ports at which routes reach the pods of a revision.
	EndpointPorts func(revision string) []diagnose.Port
	// Development returns nil unless the workload is being worked on. It takes no lock.
	Development func() *Development
	// BeginStart is told when a runner builds its sandbox or starts containers, and done when that is over.
	BeginStart func() (done func())
	// YieldToStarts waits for a while if any pod is starting. Slow work that can wait calls it first.
	YieldToStarts func(context.Context)

	Pull workload.PullPolicy
	// RealProcesses has sockets and files inspected, and gives a start its time in real seconds.
	RealProcesses bool
	// MinUptime is the real time for which a container with no startup or readiness probe must stay up to be relied on.
	MinUptime time.Duration
	// ImageLock has room for one value. A runner holds it while it looks up an
	// image, so that a workload's pods pull once and agree on the result.
	ImageLock chan struct{}
}

// Edge is what a runner needs of the edge.
type Edge interface {
	// Drain returns when a pod that left the backends has no request in flight. It cuts those that are left when ctx ends.
	Drain(ctx context.Context, pod string)
	// CountDropped returns a function that counts the requests which a pod fails from now on.
	CountDropped(pod string) (count func() int)
	Addresses(key workload.Key) []string
}

// Contexts say how long each part of a runner's work may go on.
type Contexts struct {
	// Run ends when the pod is to stop.
	Run context.Context
	// Grace ends when a stopping pod is to be killed.
	Grace context.Context
	// Server ends, and Run with it, when bunnysim begins to shut down.
	Server context.Context
	// Cleanup ends, and Grace with it, when bunnysim will wait no longer for pods to be removed.
	Cleanup context.Context
}

// Runner runs one pod. Any goroutine may call its exported methods, and only one may call Run.
type Runner struct {
	// These never change once Run has begun, but for pod.Hash, which follows the template.
	cfg      *Config
	handle   Handle
	ctx      Contexts
	pod      runtime.PodConfig
	revision string
	rules    workload.Rules
	volumes  map[string]string
	wakeup   clock.Wakeup

	// Any goroutine may use these.
	lacksImage, retryPull atomic.Bool
	currentTemplate       atomic.Pointer[workload.PodTemplate]
	evict                 atomic.Pointer[eviction]
	ports                 portState

	// The rest belongs to the goroutine of Run.

	// exists is set while the runtime may hold something of the pod.
	exists    bool
	createdAt time.Time
	// scheduled, blocked and ip repeat what was last written to the plan.Pod.
	scheduled bool
	blocked   plan.Cause
	ip        string
	// imageIDs is what each container runs. It is nil until all are there.
	imageIDs []string
	pulls    pullBackoff
	// foreignImages are the IDs of those for another platform that have been inspected.
	foreignImages map[string]bool
	// monitors has an entry for each container, which is nil unless it runs.
	monitors []*monitor
	// inspections end with ctx.Run.
	inspections sync.WaitGroup
}

// NewRunner returns the runner of p, of which it copies what never changes. The caller holds the worker's lock.
func NewRunner(cfg *Config, handle Handle, spec workload.Spec, rules workload.Rules, p *plan.Pod) *Runner {
	r := &Runner{
		cfg:           cfg,
		handle:        handle,
		pod:           runtime.PodConfig{ID: p.ID, Workload: spec.Key, Name: spec.Name, Region: p.Region, Hash: p.Hash(), BlockedPorts: rules.BlockedPorts},
		revision:      p.Revision,
		rules:         rules,
		volumes:       p.Volumes,
		wakeup:        clock.NewWakeup(),
		foreignImages: map[string]bool{},
		ports:         portState{containerStarted: clock.NewWakeup()},
		exists:        p.MayExist(),
		monitors:      make([]*monitor, len(p.Containers)),
	}
	r.currentTemplate.Store(new(p.Template()))
	return r
}

// template changes only in development, and keeps its containers' names and order.
func (r *Runner) template() *workload.PodTemplate { return r.currentTemplate.Load() }

// Wake makes the runner look at its pod again.
func (r *Runner) Wake() { r.wakeup.Notify() }

// Run keeps the pod running until ctx.Run ends, and then stops it. It reports
// whether the pod is gone from the runtime, which only a shutdown prevents.
func (r *Runner) Run(ctx Contexts) (gone bool) {
	r.ctx = ctx
	runCtx := runtime.WithWorkload(ctx.Run, r.pod.Workload)
	defer r.inspections.Wait()
	if r.inspectsSockets() {
		r.inspections.Go(func() { r.watchSockets(runCtx) })
	}
	for runCtx.Err() == nil {
		wake, err := r.sync(runCtx)
		if err != nil && runCtx.Err() == nil {
			r.setBlocked(causeOf(err))
			wake = r.cfg.Clock.After(RetryGap)
		}
		_ = r.cfg.Clock.Wait(runCtx, wake, r.wakeup)
	}
	return r.stopPod()
}

// sync looks at the pod and does what is due. It returns when to come back, if time alone brings a reason.
func (r *Runner) sync(ctx context.Context) (wake time.Time, err error) {
	if refusal := r.handle.Place(); refusal != "" {
		return wake, r.unschedule(ctx, refusal)
	}
	r.schedule()
	if err := r.observe(ctx); err != nil {
		return wake, err
	}
	r.takeChanges(ctx)
	r.killReported(ctx)
	if err := r.evictIfDue(ctx); err != nil {
		return wake, err
	}
	if err := r.followEssential(ctx); err != nil {
		return wake, err
	}

	var due []int
	r.handle.View(func(p *plan.Pod) { due, wake = p.Due(r.cfg.Clock.Now()) })
	if len(due) > 0 {
		switch err := r.findImages(ctx); {
		case errors.Is(err, errNoImageYet):
			r.setBlocked(plan.Cause{})
			return r.pulls.next, nil
		case err != nil:
			return wake, err
		}
		defer r.cfg.BeginStart()()
		if err := r.createSandbox(ctx); err != nil {
			return wake, err
		}
	}
	r.setBlocked(plan.Cause{})
	for _, i := range due {
		if err := r.start(ctx, i); err != nil {
			return wake, err
		}
	}
	if len(due) > 0 {
		r.Wake() // a container may have failed to start, or ended already
	}
	return wake, nil
}

func (r *Runner) schedule() {
	if r.scheduled {
		return
	}
	r.scheduled, r.blocked = true, plan.Cause{}
	r.handle.Update(func(p *plan.Pod) {
		p.Scheduled, p.Blocked = true, plan.Cause{}
		if !p.Running() {
			r.handle.Emit(workload.Event{Reason: workload.ReasonScheduled, Message: "scheduled in " + p.Region})
		}
	})
}

func (r *Runner) unschedule(ctx context.Context, refusal string) error {
	if err := r.removeSandbox(ctx); err != nil {
		return err
	}
	if r.scheduled {
		r.scheduled = false
		r.handle.Update(func(p *plan.Pod) { p.Scheduled = false })
	}
	r.setBlocked(plan.Cause{Reason: workload.ReasonUnschedulable, Message: refusal})
	return nil
}

// setBlocked notes what keeps the runner from its work, or with the zero cause that nothing does.
func (r *Runner) setBlocked(why plan.Cause) {
	if why == r.blocked {
		return
	}
	r.handle.Update(func(p *plan.Pod) {
		if why.Reason != r.blocked.Reason && why != (plan.Cause{}) {
			r.handle.Emit(workload.Event{Warning: true, Reason: why.Reason, Message: why.Message})
		}
		r.blocked, p.Blocked = why, why
	})
}

func causeOf(err error) plan.Cause {
	if errors.Is(err, workload.ErrRuntimeAway) {
		return plan.Cause{Reason: workload.ReasonRuntimeAway, Message: err.Error()}
	}
	return plan.Cause{Reason: workload.ReasonCreating, Message: err.Error()}
}

// container returns a copy of what is known of container i.
func (r *Runner) container(i int) (c plan.Container) {
	r.handle.View(func(p *plan.Pod) { c = *p.Containers[i] })
	return c
}

func (r *Runner) updateContainer(i int, change func(*plan.Container)) {
	r.handle.Update(func(p *plan.Pod) { change(p.Containers[i]) })
}

// emit sends an event about container i.
func (r *Runner) emit(i int, event workload.Event) {
	event.Container = r.template().Containers[i].Name
	r.handle.Emit(event)
}

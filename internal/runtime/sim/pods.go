package sim

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

const hostIP = "10.0.0.1"

type pod struct {
	config runtime.PodConfig
	ip     netip.Addr
	dead   bool
	// alive ends when the pod is removed.
	alive   context.Context
	remove  context.CancelFunc
	sockets *runtime.Sockets
	// runs holds the latest run of each container, the oldest first.
	runs []*run
}

func (p *pod) view() runtime.Pod {
	view := runtime.Pod{Running: !p.dead, IP: p.ip.String(), HostIP: hostIP, Containers: map[string]runtime.Run{}}
	for _, run := range p.runs {
		view.Containers[run.config.Name] = run.Run
	}
	return view
}

// CreatePod makes an empty pod, or returns the running one of that ID.
func (r *Runtime) CreatePod(ctx context.Context, config runtime.PodConfig) (runtime.Pod, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Pod{}, err
	}
	defer r.mu.Unlock()
	if p, err := r.livePod(config.ID); err == nil {
		return p.view(), nil
	}
	r.removePod(config.ID)
	n := r.addresses
	r.addresses++
	// From 10.1.0.2 on, skipping the last bytes that look like a network's or a gateway's.
	ip := netip.AddrFrom4([4]byte{10, byte(1 + n/250/256%255), byte(n / 250), byte(2 + n%250)})
	p := &pod{config: config, ip: ip}
	p.alive, p.remove = context.WithCancel(context.Background())
	r.pods[config.ID] = p
	return p.view(), nil
}

// Pod returns what is left of a pod.
func (r *Runtime) Pod(ctx context.Context, id string) (runtime.Pod, error) {
	if err := r.lock(ctx); err != nil {
		return runtime.Pod{}, err
	}
	defer r.mu.Unlock()
	p, ok := r.pods[id]
	if !ok {
		return runtime.Pod{}, fmt.Errorf("pod %s: %w", id, runtime.ErrNotFound)
	}
	return p.view(), nil
}

// PodIDs lists the pods, dead ones included.
func (r *Runtime) PodIDs(ctx context.Context) ([]string, error) {
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.pods)), nil
}

// RemovePod ends a pod's containers and connections, and forgets it.
func (r *Runtime) RemovePod(ctx context.Context, id string) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.mu.Unlock()
	r.removePod(id)
	return nil
}

// KillSandbox makes a pod dead. As on Docker, its containers still show as running.
func (r *Runtime) KillSandbox(pod string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, err := r.livePod(pod)
	if err != nil {
		return err
	}
	p.dead = true
	for _, run := range p.runs {
		run.hangUp()
	}
	r.tell(runtime.Change{Pod: pod})
	return nil
}

func (r *Runtime) livePod(id string) (*pod, error) {
	p, ok := r.pods[id]
	if !ok || p.dead {
		return nil, fmt.Errorf("running pod %s: %w", id, runtime.ErrNotFound)
	}
	return p, nil
}

func (r *Runtime) removePod(id string) {
	p, ok := r.pods[id]
	if !ok {
		return
	}
	for len(p.runs) > 0 {
		r.removeRun(p.runs[0])
	}
	p.remove()
	delete(r.pods, id)
	r.tell(runtime.Change{Pod: id})
}

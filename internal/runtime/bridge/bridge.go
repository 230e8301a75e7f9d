// Package bridge connects this process to pods on a bridge network, whatever
// made them. It knows each pod's address and owner, dials pods directly or
// through the relay, and keeps each sandbox told of its names and blocked ports.
//
// The relay is a container on the pods' network, with a tunnel to this process
// over its standard input and output. So no port is opened on the user's machine,
// and pods can be reached where their addresses cannot, as on Docker Desktop.
// Calls from pods always come through it, which is how their caller is known.
package bridge

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config describes a Network. Every field is needed.
type Config struct {
	Dial DialMode
	// StartRelay starts the relay's container. Closing the pipe ends it, and remove cleans up after it.
	StartRelay func(ctx context.Context) (pipe io.ReadWriteCloser, remove func(), err error)
	// Trust makes a pod's running containers trust a CA. It is called before the pod gets the names that need it.
	Trust func(ctx context.Context, pod string, ca []byte)
	// Away reports whether Docker is known to be away.
	Away func() bool
	// Timeout is how long the relay or a sandbox may take to answer.
	Timeout time.Duration
	Log     *slog.Logger
}

// Sandbox is the container that holds a pod's address.
type Sandbox struct {
	ID, Network string
	// Address has the length of the network's subnet.
	Address netip.Prefix
}

// Network is this process's side of the pods' network.
type Network struct {
	config Config
	relay  relay

	mu        sync.Mutex
	services  runtime.Services
	pods      map[string]*pod
	addresses map[netip.Addr]*pod
	// usesRelay is set once the relay has a use. From then on it runs while there is a pod.
	usesRelay bool
	// shared is what all pods are told. RefreshNames replaces it.
	shared *sharedNames
	// serial is the last number given to a question or a change.
	serial uint64
	// changed is closed and replaced by each update.
	changed chan struct{}
}

// pod is a running pod. Its first three fields never change; Network.mu guards the others.
type pod struct {
	id      string
	sandbox Sandbox
	relayed bool

	// owner is zero for a spare, and for an adopted pod until one of its containers is seen.
	owner workload.Key
	// blocked holds only if knowsBlocked: an adopted pod keeps what it has.
	blocked      []int
	knowsBlocked bool
	// refreshed is the serial of the last change that may bear on the pod's names.
	refreshed uint64
	trusts    bool

	settings, sockets question
	lastSockets       runtime.Sockets
}

// question holds the serials of the last one put to a sandbox, and of the last one answered.
type question struct{ asked, answered uint64 }

// New returns a network without pods. It starts nothing.
func New(config Config) *Network {
	n := &Network{config: config, pods: map[string]*pod{}, addresses: map[netip.Addr]*pod{}, changed: make(chan struct{})}
	n.relay = relay{config: config, handle: n.answer}
	n.services, n.shared = noServices{}, newSharedNames(noServices{})
	return n
}

// update makes a change under the lock, and wakes all who wait for one.
func (n *Network) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.serial++
	change()
	n.relay.want(n.usesRelay && len(n.pods) > 0)
	close(n.changed)
	n.changed = make(chan struct{})
}

// Add notes a pod's running sandbox, and finds out how to reach it.
func (n *Network) Add(ctx context.Context, id string, sandbox Sandbox) {
	if known, _ := n.Sandbox(id); known == sandbox {
		return
	}
	fresh := &pod{id: id, sandbox: sandbox, relayed: n.needsRelay(ctx, sandbox)}
	n.update(func() {
		if known := n.pods[id]; known != nil && known.sandbox == sandbox {
			return
		}
		n.drop(n.pods[id])
		// Addresses are reused: whoever had this one is gone.
		n.drop(n.addresses[sandbox.Address.Addr()])
		fresh.refreshed, n.usesRelay = n.serial, n.usesRelay || fresh.relayed
		n.pods[id], n.addresses[sandbox.Address.Addr()] = fresh, fresh
	})
}

// Remove forgets a pod, unless it has another sandbox by now.
func (n *Network) Remove(id, sandboxID string) {
	n.update(func() {
		if p := n.pods[id]; p != nil && p.sandbox.ID == sandboxID {
			n.drop(p)
		}
	})
}

// Close forgets all pods, and waits for the relay to stop.
func (n *Network) Close(ctx context.Context) {
	n.update(func() {
		clear(n.pods)
		clear(n.addresses)
	})
	n.relay.wait(ctx)
}

func (n *Network) drop(p *pod) {
	if p != nil {
		delete(n.pods, p.id)
		delete(n.addresses, p.sandbox.Address.Addr())
	}
}

// Sandbox returns a pod's sandbox, if that has been added.
func (n *Network) Sandbox(id string) (Sandbox, bool) {
	p, err := n.find(id)
	if err != nil {
		return Sandbox{}, false
	}
	return p.sandbox, true
}

func (n *Network) find(id string) (*pod, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if p := n.pods[id]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("the sandbox of pod %s: %w", id, runtime.ErrNotFound)
}

// Assign notes whose an adopted pod is. Its sandbox cannot say: a spare is made before that is known.
func (n *Network) Assign(id string, owner workload.Key) {
	n.mu.Lock()
	p := n.pods[id]
	known := p == nil || p.owner == owner
	n.mu.Unlock()
	if !known {
		n.update(func() { p.owner, p.refreshed = owner, n.serial })
	}
}

// CallerAt returns the pod that has an address, or the zero Caller.
func (n *Network) CallerAt(address netip.Addr) runtime.Caller {
	n.mu.Lock()
	defer n.mu.Unlock()
	if p := n.addresses[address.Unmap()]; p != nil {
		return runtime.Caller{Pod: p.id, Workload: p.owner}
	}
	return runtime.Caller{}
}

// away marks an error as one that says nothing about a pod.
func away(err error) error { return fmt.Errorf("%w: %w", workload.ErrRuntimeAway, err) }

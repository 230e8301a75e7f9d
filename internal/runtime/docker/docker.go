// Package docker runs pods on a Docker engine.
//
// A pod is a sandbox container, which holds its address, and the app's
// containers joined to that network namespace. Labels on the daemon's objects
// are the only record of what exists, so a new process can adopt all of it.
// Package bridge holds the part of pod networking that needs nothing of Docker.
//
// Here "daemon" is Docker or Podman, "instance" is one bunnysim with its state,
// and "volume" is what the vendors call a volume's instance.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config describes a Runtime. Only Instance is required.
type Config struct {
	// Instance tells this bunnysim's objects from all others on the daemon.
	Instance string
	// StateFile is where the instance's state is. With it, Watch leaves a Claim on the daemon.
	StateFile string
	// Host is the daemon's address, as in DOCKER_HOST. Without it the daemon is looked for.
	Host string
	// Dial says how pods are reached. The default is DialAuto.
	Dial bridge.DialMode
	// OCIRuntime is the runtime that Docker runs apps' containers with, such as "runsc". Sandboxes keep the default.
	OCIRuntime string
	// Platform, such as "linux/amd64", is the variant of apps' images to pull and run. The default is Docker's own.
	Platform string
	// Timeout is how long the daemon may take over a question before it counts
	// as away. A change may take six times that. The default is 20 seconds.
	Timeout time.Duration
	Log     *slog.Logger
}

// Runtime is a runtime.Runtime on Docker.
type Runtime struct {
	config Config
	names  names
	locks  locks

	// daemon is nil until one has answered. From then on it is the same one.
	daemon atomic.Pointer[daemon]
	// away is set while the latest call found no daemon; answered is when one last did.
	away     atomic.Bool
	answered atomic.Int64
	// owns is set once there may be something on the daemon to remove.
	owns  atomic.Bool
	agent atomic.Pointer[agentBinary]
	// joined is the container that this process runs in, if that is on the pods' network.
	joined atomic.Pointer[string]
	// network is the pods' network as it was last seen.
	network atomic.Pointer[podNetwork]

	// process tells this process's relay from a later one's.
	process func() string
	bundles bundleCache
	syncers syncers
	bridge  *bridge.Network
}

var _ runtime.Runtime = (*Runtime)(nil)

// New checks the configuration. It does not contact Docker.
func New(config Config) (*Runtime, error) {
	if config.Instance == "" {
		return nil, errors.New("the Docker runtime needs the id of its instance")
	}
	config.Dial = cmp.Or(config.Dial, bridge.DialAuto)
	if config.Dial != bridge.DialAuto && config.Dial != bridge.DialDirect && config.Dial != bridge.DialRelay {
		return nil, fmt.Errorf("unknown way to dial pods %q: use auto, direct or relay", config.Dial)
	}
	if config.Platform != "" && config.Platform != "linux/amd64" && config.Platform != "linux/arm64" {
		return nil, fmt.Errorf("unknown platform %q: use linux/amd64 or linux/arm64", config.Platform)
	}
	config.Timeout = cmp.Or(config.Timeout, 20*time.Second)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	r := &Runtime{config: config, names: newNames(config.Instance), syncers: syncers{byRun: map[string]*syncer{}}}
	r.process = sync.OnceValue(func() string { return time.Now().UTC().Format("20060102T150405.000000000") })
	r.bridge = bridge.New(bridge.Config{
		Dial: config.Dial, StartRelay: r.startRelay, Trust: r.trustInPod, Away: r.away.Load, Timeout: config.Timeout, Log: config.Log,
	})
	return r, nil
}

// Name returns "docker".
func (r *Runtime) Name() string { return "docker" }

// Ping reports whether the daemon answers.
func (r *Runtime) Ping(ctx context.Context) error {
	return r.ask(ctx, func(ctx context.Context, d *daemon) error {
		_, err := d.Ping(ctx)
		return asAway(err)
	})
}

// Close removes this instance's containers, network and loaded images, whichever process made them.
func (r *Runtime) Close(ctx context.Context) error {
	r.syncers.close()
	r.bridge.Close(ctx)
	defer func() {
		r.joined.Store(nil)
		if d := r.daemon.Load(); d != nil {
			d.Close()
		}
	}()
	if !r.owns.Load() && !r.answersPromptly(ctx) {
		return nil
	}
	err := r.change(ctx, func(ctx context.Context, d *daemon) error {
		if err := d.removeAll(ctx, r.names.filter()); err != nil {
			return err
		}
		if err := errors.Join(r.removeNetworks(ctx, d), d.removeLoaded(ctx, r.names)); err != nil {
			return err
		}
		return d.dropClaim(ctx, r.names)
	})
	if err != nil && (r.owns.Load() || !errors.Is(err, workload.ErrRuntimeAway)) {
		return fmt.Errorf("remove the pods and their network: %w", err)
	}
	r.owns.Store(false)
	return nil
}

func (r *Runtime) answersPromptly(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return r.Ping(ctx) == nil
}

package bridge

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxArgNames keeps a sandbox's command line short. The rest of the names follow at once.
const maxArgNames = 500

var hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,252}$`) })

// sharedNames asks the services once, when first needed, what is the same for all pods.
type sharedNames struct {
	loopback func() (port int, names []string)
	ports    func() []int
}

func newSharedNames(services runtime.Services) *sharedNames {
	return &sharedNames{
		ports: sync.OnceValue(services.Ports),
		loopback: sync.OnceValues(func() (int, []string) {
			port, names := services.Loopback()
			return port, hostNames(names)
		}),
	}
}

// hostNames sorts names, and drops any that could break a line or a hosts file.
func hostNames(names []string) []string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !hostName().MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// SetServices is that of runtime.Network.
func (n *Network) SetServices(services runtime.Services) {
	n.update(func() { n.services, n.usesRelay = services, true })
	n.RefreshNames("")
}

// RefreshNames is that of runtime.Network.
func (n *Network) RefreshNames(account string) {
	n.update(func() {
		if account == "" {
			n.shared = newSharedNames(n.services)
		}
		for _, p := range n.pods {
			if account == "" || p.owner.Account == account {
				p.refreshed = n.serial
			}
		}
	})
}

func (n *Network) current() (runtime.Services, *sharedNames) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.services, n.shared
}

// LoopbackPort is the port that every sandbox listens on, or 0.
func (n *Network) LoopbackPort() int {
	_, shared := n.current()
	port, _ := shared.loopback()
	return port
}

// SandboxArgs returns the agent's arguments for a new sandbox. They hold what is
// known by now, so that most containers can start without waiting for the relay.
func (n *Network) SandboxArgs(relay string, config runtime.PodConfig) []string {
	_, shared := n.current()
	port, names := shared.loopback()
	args := []string{"sandbox", "-relay", relay, "-port", strconv.Itoa(port), "-block", joinPorts(config.BlockedPorts), "--"}
	return append(args, names[:min(len(names), maxArgNames)]...)
}

// Created notes that a pod's sandbox was started with the SandboxArgs of this config.
func (n *Network) Created(config runtime.PodConfig) {
	if p, err := n.find(config.ID); err == nil {
		n.update(func() { p.blocked, p.knowsBlocked = config.BlockedPorts, true })
	}
}

// Prepare returns once a pod has its names and blocked ports, which an app may meet as
// it starts. If the sandbox does not answer, blocked ports may come later. Names may
// not, and that is an error: without them the app would call the real services.
func (n *Network) Prepare(ctx context.Context, config runtime.PodConfig) (runtime.Names, error) {
	services, _ := n.current()
	names := services.Names(config.Workload)
	p, err := n.find(config.ID)
	if err != nil {
		return names, err
	}
	var wait bool
	n.update(func() {
		// A sibling may be waiting already, for what this one then need not change.
		wait = len(names.Hosts) > 0 || !slices.Equal(p.blocked, config.BlockedPorts) || p.settings.answered < p.settings.asked
		p.owner, p.blocked, p.knowsBlocked, p.refreshed = config.Workload, config.BlockedPorts, true, n.serial
	})
	if wait {
		err = n.ask(ctx, p, &p.settings)
	}
	if err != nil && len(names.Hosts) == 0 {
		n.config.Log.Debug("a container starts before its pod's ports are blocked", "pod", config.ID, "error", err)
		return names, nil
	}
	return names, err
}

func joinPorts(ports []int) string {
	words := make([]string, len(ports))
	for i, port := range ports {
		words[i] = strconv.Itoa(port)
	}
	return strings.Join(words, " ")
}

// noServices leaves pods nothing to call.
type noServices struct{}

func (noServices) Names(workload.Key) runtime.Names                       { return runtime.Names{} }
func (noServices) Ports() []int                                           { return nil }
func (noServices) Loopback() (int, []string)                              { return 0, nil }
func (noServices) Serve(_ context.Context, _ runtime.Call, conn net.Conn) { conn.Close() }

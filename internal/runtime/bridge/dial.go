package bridge

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

// DialMode is a way to reach pods.
type DialMode string

// The ways to reach pods.
const (
	// DialAuto dials directly if that turns out to work, and else uses the relay.
	DialAuto DialMode = "auto"
	// DialDirect dials a pod's address from this process.
	DialDirect DialMode = "direct"
	// DialRelay has the relay dial it.
	DialRelay DialMode = "relay"
)

// Dial connects to a port of a pod that has been added.
func (n *Network) Dial(ctx context.Context, id, network string, port int) (net.Conn, error) {
	p, err := n.find(id)
	if err != nil {
		return nil, err
	}
	dial := (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	if p.relayed {
		dial = n.relay.dial
	}
	conn, err := dial(ctx, network, net.JoinHostPort(p.sandbox.Address.Addr().String(), strconv.Itoa(port)))
	if err != nil && (n.config.Away() || tunnel.IsShortage(err)) {
		return nil, away(err)
	}
	return conn, err
}

// Relayed reports whether a pod is dialled through the relay.
func (n *Network) Relayed(id string) bool {
	p, err := n.find(id)
	return err == nil && p.relayed
}

// needsRelay tries the direct way to a sandbox, unless that is known to work on its network.
func (n *Network) needsRelay(ctx context.Context, sandbox Sandbox) bool {
	if n.config.Dial != DialAuto {
		return n.config.Dial == DialRelay
	}
	relayed := !n.dialsDirectlyOn(sandbox.Network) && !answersDirectly(ctx, sandbox.Address)
	n.config.Log.Debug("chose how to dial a pod", "ip", sandbox.Address.Addr(), "relay", relayed)
	return relayed
}

func (n *Network) dialsDirectlyOn(network string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.pods {
		if p.sandbox.Network == network && !p.relayed {
			return true
		}
	}
	return false
}

// answersDirectly dials a port that is almost surely closed: a refusal is an answer too.
func answersDirectly(ctx context.Context, address netip.Prefix) bool {
	// Without an interface on the pods' own subnet the dial would leave by the
	// default route, and whoever answered would not be the pod.
	if !slices.ContainsFunc(LocalSubnets(), func(local netip.Prefix) bool { return local.Masked() == address.Masked() }) {
		return false
	}
	dialer := net.Dialer{Timeout: 2 * time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address.Addr(), 1).String())
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.Is(err, syscall.ECONNREFUSED)
}

// LocalSubnets returns the addresses of this machine, each with the length of its subnet.
func LocalSubnets() []netip.Prefix {
	addresses, _ := net.InterfaceAddrs()
	var subnets []netip.Prefix
	for _, address := range addresses {
		if subnet, err := netip.ParsePrefix(address.String()); err == nil {
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}

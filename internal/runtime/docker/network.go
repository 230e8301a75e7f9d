package docker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
)

// podNetwork is the instance's bridge network. Pods get addresses from the
// upper half of its subnet, which leaves a fixed one for the relay.
type podNetwork struct {
	id     string
	subnet netip.Prefix
}

func (n podNetwork) gateway() netip.Addr { return n.subnet.Addr().Next() }
func (n podNetwork) relay() netip.Addr   { return n.gateway().Next() }

func (n podNetwork) podRange() netip.Prefix {
	start := n.subnet.Addr().As4()
	start[2] += 2
	return netip.PrefixFrom(netip.AddrFrom4(start), 23)
}

// ensureNetwork finds the network by its label, and makes it if it is missing.
func (r *Runtime) ensureNetwork(ctx context.Context, d *daemon) (podNetwork, error) {
	pods, err := r.findOrCreateNetwork(ctx, d)
	if err == nil {
		r.network.Store(&pods)
	}
	return pods, err
}

func (r *Runtime) findOrCreateNetwork(ctx context.Context, d *daemon) (podNetwork, error) {
	unlock, err := r.locks.lock(ctx, r.names.network())
	if err != nil {
		return podNetwork{}, err
	}
	defer unlock()

	all, err := d.NetworkList(ctx, network.ListOptions{})
	if err != nil {
		return podNetwork{}, err
	}
	r.owns.Store(true)
	slices.SortFunc(all, func(a, b network.Summary) int { return a.Created.Compare(b.Created) })
	taken := bridge.LocalSubnets()
	var ours []podNetwork
	for _, n := range all {
		for _, pool := range n.IPAM.Config {
			subnet, err := netip.ParsePrefix(pool.Subnet)
			if err != nil || !subnet.Addr().Is4() {
				continue
			}
			if n.Labels[LabelInstance] == r.config.Instance {
				ours = append(ours, podNetwork{id: n.ID, subnet: subnet})
			}
			taken = append(taken, subnet)
		}
	}
	if len(ours) == 0 {
		return r.createNetwork(ctx, d, taken)
	}
	// A create whose reply was lost can leave a twin, and old daemons then start
	// nothing on either. The daemon refuses to remove the one that is in use.
	for i := len(ours) - 1; i >= 0 && len(ours) > 1; i-- {
		if ignoreMissing(d.NetworkRemove(ctx, ours[i].id)) == nil {
			ours = slices.Delete(ours, i, i+1)
		}
	}
	return ours[0], nil
}

// createNetwork names its subnet, because the daemon's own pools hold only 30 networks.
func (r *Runtime) createNetwork(ctx context.Context, d *daemon, taken []netip.Prefix) (podNetwork, error) {
	ctx, done := lingering(ctx)
	defer done()
	candidates := candidateSubnets()
	// An interface may claim all of 10/8, and use little of it.
	free := slices.DeleteFunc(slices.Clone(candidates), func(c netip.Prefix) bool { return slices.ContainsFunc(taken, c.Overlaps) })
	if len(free) > 0 {
		candidates = free
	}
	var err error
	for _, subnet := range candidates[:min(len(candidates), 20)] {
		n := podNetwork{subnet: subnet}
		var created network.CreateResponse
		created, err = d.NetworkCreate(ctx, r.names.network(), network.CreateOptions{
			Driver: "bridge",
			Labels: r.names.labels(RoleNetwork),
			IPAM: &network.IPAM{Config: []network.IPAMConfig{
				{Subnet: subnet.String(), IPRange: n.podRange().String(), Gateway: n.gateway().String()},
			}},
		})
		if err == nil {
			n.id = created.ID
			return n, nil
		}
		if text := err.Error(); !strings.Contains(text, "overlap") && !strings.Contains(text, "already used") {
			break
		}
	}
	return podNetwork{}, fmt.Errorf("create the pods' network: %w", err)
}

// candidateSubnets returns each /22 of 10.208.0.0/12, shuffled so that instances rarely race for one.
func candidateSubnets() []netip.Prefix {
	subnets := make([]netip.Prefix, 1024)
	for i, n := range rand.Perm(len(subnets)) {
		subnets[i] = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(208 + n/64), byte(n % 64 * 4), 0}), 22)
	}
	return subnets
}

func (r *Runtime) removeNetworks(ctx context.Context, d *daemon) error {
	ours, err := d.networks(ctx, r.names.filter())
	for _, n := range ours {
		r.leave(ctx, d, n.ID)
		if failure := ignoreMissing(d.NetworkRemove(ctx, n.ID)); IsMiscounted(ctx, d, n.ID, failure) {
			r.config.Log.Warn("Docker will not remove an empty network: restart Docker, and run `bunnysim prune`", "network", n.Name)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// NetworkInspector is the part of Docker's client that IsMiscounted needs.
type NetworkInspector interface {
	NetworkInspect(context.Context, string, network.InspectOptions) (network.Inspect, error)
}

// IsMiscounted reports whether Docker refused to remove a network for endpoints
// that it does not have. Docker 20.10 can lose count when many come and go.
func IsMiscounted(ctx context.Context, daemon NetworkInspector, id string, refusal error) bool {
	if refusal == nil || !strings.Contains(refusal.Error(), "has active endpoints") {
		return false
	}
	found, err := daemon.NetworkInspect(ctx, id, network.InspectOptions{})
	return err == nil && len(found.Containers) == 0
}

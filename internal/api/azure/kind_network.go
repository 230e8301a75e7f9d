package azure

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	networkNamespace = "Microsoft.Network"
	networkType      = networkNamespace + "/virtualNetworks"
)

func networkKinds() []kind {
	const oneNetwork = "all apps share one network, which it does not change"
	return []kind{
		{Type: networkType, Consequence: oneNetwork, Inline: []string{"subnets"}, Write: writeNetwork, Check: checkSubnets},
		{Type: networkType + "/subnets", Write: writeSubnet, Check: checkSubnet},
		{Type: networkNamespace + "/networkSecurityGroups", Consequence: "it blocks no traffic", Inline: []string{"securityRules"}},
		{Type: networkNamespace + "/routeTables", Consequence: oneNetwork, Inline: []string{"routes"}},
		{Type: networkNamespace + "/privateDnsZones", Consequence: "no container can look up its names", Write: writePrivateZone},
	}
}

func writeNetwork(w *write) error {
	w.Properties.set("resourceGuid", guidOf(w.madeUpKey("guid")))
	w.checkRanges("properties.addressSpace.addressPrefixes", addressSpace(w.stored))
	return nil
}

func writeSubnet(w *write) error {
	w.Properties.setDefault("privateEndpointNetworkPolicies", "Disabled")
	w.Properties.setDefault("privateLinkServiceNetworkPolicies", "Enabled")
	w.checkRanges("properties.addressPrefixes", subnetRanges(w.stored))
	return nil
}

func writePrivateZone(w *write) error {
	return w.addBuiltInChild("SOA", "@", object{"ttl": opaque(`3600`), "soaRecord": opaque(`{
		"email": "azureprivatedns-host.microsoft.com", "host": "azureprivatedns.net", "serialNumber": 1,
		"expireTime": 2419200, "minimumTtl": 10, "refreshTime": 3600, "retryTime": 300}`)})
}

func addressSpace(network stored) []string {
	var space struct{ AddressPrefixes []string }
	network.Properties.get("addressSpace", &space)
	return space.AddressPrefixes
}

func subnetRanges(subnet stored) (ranges []string) {
	subnet.Properties.get("addressPrefixes", &ranges)
	if one := subnet.Properties.text("addressPrefix"); len(ranges) == 0 && one != "" {
		return []string{one}
	}
	return ranges
}

func (w *write) checkRanges(field string, ranges []string) {
	for _, text := range ranges {
		if p, err := netip.ParsePrefix(text); err != nil {
			w.report.Add(field, "must be ranges such as 10.0.0.0/16, not %.70q", text)
		} else if p != p.Masked() {
			w.report.Add(field, "must start where the range does: %s, not %s", p.Masked(), p)
		}
	}
}

// parseRanges leaves out what checkRanges refuses.
func parseRanges(texts []string) (ranges []netip.Prefix) {
	for _, text := range texts {
		if p, err := netip.ParsePrefix(text); err == nil {
			ranges = append(ranges, p)
		}
	}
	return ranges
}

func checkSubnet(tx *state.Tx, subnet stored) error {
	a, _ := parseAddress(subnet.ID)
	network, err := findStored(tx, a.parent)
	if err != nil {
		return err
	}
	return checkSubnets(tx, network)
}

// checkSubnets holds a network's subnets within its address space, and apart from each other.
func checkSubnets(tx *state.Tx, network stored) error {
	type use struct {
		netip.Prefix
		subnet string
	}
	var uses []use
	subnets, err := network.children(tx, "subnets")
	space := parseRanges(addressSpace(network))
	for _, subnet := range subnets {
		for _, p := range parseRanges(subnetRanges(subnet)) {
			holds := func(outer netip.Prefix) bool { return outer.Bits() <= p.Bits() && outer.Contains(p.Addr()) }
			if len(space) > 0 && !slices.ContainsFunc(space, holds) {
				return refuse(http.StatusBadRequest, "NetcfgSubnetRangeOutsideVnet", "The range %s of the subnet %s is outside the address space of %s.", p, subnet.Name, network.Name)
			}
			uses = append(uses, use{p, subnet.Name})
		}
	}
	slices.SortFunc(uses, func(a, b use) int { return a.Addr().Compare(b.Addr()) })
	for i := 1; i < len(uses); i++ {
		if a, b := uses[i-1], uses[i]; a.Overlaps(b.Prefix) {
			return refuse(http.StatusBadRequest, "NetcfgSubnetRangesOverlap", "The subnets %s (%s) and %s (%s) overlap.", a.subnet, a.Prefix, b.subnet, b.Prefix)
		}
	}
	return err
}

package gamelift

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"
)

const (
	// maxComputes is bunnysim's limit for one Anywhere fleet.
	maxComputes = 100
	// tokenLife is real time.
	tokenLife = 3 * time.Hour
)

// registeredCompute is a machine of the user's, in an Anywhere fleet.
type registeredCompute struct {
	computeSettings
	Created timestamp
}

type computeSettings struct {
	ComputeName     string  `required:"yes" range:"1..128" form:"compute"`
	IPAddress       *string `json:"IpAddress,omitzero" range:"1..128"`
	DNSName         *string `json:"DnsName,omitzero" range:"1..256" form:"host"`
	CertificatePath *string `json:",omitzero" range:"1..1024"`
	Location        *string `range:"1..64" form:"name"`
}

// holder tells the compute from an earlier one of its name, whose tokens are no good.
func (c registeredCompute) holder() string { return fmt.Sprintf("%.3f", c.Created) }

type registeredView struct {
	fleetNames
	computeSettings
	ComputeArn    string
	ComputeStatus string
	CreationTime  timestamp
	Endpoint      string `json:"GameLiftServiceSdkEndpoint"`
}

func (h *handlers) registeredView(account string, f anywhereFleet, c registeredCompute) registeredView {
	c.CertificatePath = nil // Only its processes are told.
	return registeredView{f.names(), c.computeSettings, arn(f.Region, computeKind, c.ComputeName), "ACTIVE", c.Created, "ws://" + h.config.Addr + sdkPath + account}
}

// checkCompute says why a compute cannot be added to the fleet.
func (f anywhereFleet) checkCompute(c registeredCompute) error {
	_, notAnAddress := netip.ParseAddr(or(c.IPAddress, "::1"))
	switch {
	case c.IPAddress == nil && c.DNSName == nil:
		return refuse(invalidRequest, "IpAddress or DnsName is required. Players are sent there.")
	case notAnAddress != nil:
		return refuse(invalidRequest, "IpAddress must be an address such as 127.0.0.1, not %q.", *c.IPAddress)
	case !slices.Contains(f.Locations, or(c.Location, "")):
		return refuse(invalidRequest, "Location must be one of the fleet's, %q.", f.Locations)
	case slices.ContainsFunc(f.Computes, func(other registeredCompute) bool { return other.ComputeName == c.ComputeName }):
		return refuse(conflict, "The fleet %s has a compute %q already.", f.ID, c.ComputeName)
	case len(f.Computes) >= maxComputes:
		return refuse(limitExceeded, "The fleet has %d computes, which is as many as bunnysim allows.", maxComputes)
	}
	return nil
}

type registerComputeInput struct {
	fleetRef
	computeSettings
}

type registeredAnswer struct{ Compute registeredView }

func (h *handlers) registerCompute(s scope, in registerComputeInput) (registeredAnswer, error) {
	f, err := s.anywhereFleet(in.FleetID)
	if err != nil {
		return registeredAnswer{}, notFoundAs(err, invalidRequest) // The operation declares no such error.
	}
	c := registeredCompute{in.computeSettings, now()}
	if len(f.Locations) == 1 {
		c.Location = cmp.Or(c.Location, &f.Locations[0])
	}
	if err := f.checkCompute(c); err != nil {
		return registeredAnswer{}, err
	}
	f.Computes = append(f.Computes, c)
	return registeredAnswer{h.registeredView(s.tx.Account(), f, c)}, s.saveAnywhere(f)
}

// fleetsCompute is a registered compute, and its fleet.
type fleetsCompute struct {
	fleet anywhereFleet
	registeredCompute
}

func (s scope) registeredCompute(in describeComputeInput) (fleetsCompute, error) {
	f, err := s.anywhereFleet(in.FleetID)
	if err != nil {
		return fleetsCompute{}, err
	}
	for _, c := range f.Computes {
		if c.ComputeName == nameIn(s.region, computeKind, in.ComputeName) {
			return fleetsCompute{f, c}, nil
		}
	}
	return fleetsCompute{}, refuse(notFound, "The fleet %s has no compute %q.", f.ID, in.ComputeName)
}

func deregisterCompute(s scope, in describeComputeInput) (nothing, error) {
	c, err := s.registeredCompute(in)
	if err != nil {
		return nothing{}, err
	}
	c.fleet.Computes = slices.DeleteFunc(c.fleet.Computes, func(other registeredCompute) bool { return other.ComputeName == c.ComputeName })
	return nothing{}, s.saveAnywhere(c.fleet)
}

func (h *handlers) describeRegistered(s scope, in describeComputeInput) (registeredAnswer, error) {
	c, err := s.registeredCompute(in)
	return registeredAnswer{h.registeredView(s.tx.Account(), c.fleet, c.registeredCompute)}, err
}

type registeredListAnswer struct {
	ComputeList []registeredView
	NextToken   string `json:",omitzero"`
}

func (h *handlers) listRegistered(s scope, in listComputesInput) (registeredListAnswer, error) {
	f, err := s.anywhereFleet(in.FleetID)
	if err = cmp.Or(notFoundAs(err, invalidRequest), f.host().checkLocation(in.Location)); err != nil {
		return registeredListAnswer{}, err
	}
	var views []registeredView
	for _, c := range f.Computes {
		if *c.Location == or(in.Location, *c.Location) && in.ComputeStatus != "IMPAIRED" && in.matches(s.region) {
			views = append(views, h.registeredView(s.tx.Account(), f, c))
		}
	}
	views, next, err := page(views, func(v registeredView) string { return v.ComputeName }, in.Limit, in.NextToken)
	return registeredListAnswer{views, next}, err
}

type authTokenAnswer struct {
	fleetNames
	ComputeName, ComputeArn string
	AuthToken               string
	ExpirationTimestamp     timestamp
}

func (h *handlers) getAuthToken(from caller, in describeComputeInput) (authTokenAnswer, error) {
	c, err := reading(scope.registeredCompute)(from, in)
	if err != nil {
		return authTokenAnswer{}, err
	}
	expires := time.Now().Add(tokenLife).Unix()
	token, err := h.signer.token(bearer{from.account, c.fleet.ID, c.ComputeName, c.holder()}, expires)
	return authTokenAnswer{c.fleet.names(), c.ComputeName, arn(from.region, computeKind, c.ComputeName), token, timestamp(expires)}, err
}

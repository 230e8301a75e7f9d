package gamelift

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// computeView is one game server group.
type computeView struct {
	fleetNames
	ComputeName         string
	ComputeArn          string
	ComputeStatus       string
	IPAddress           string `json:"IpAddress,omitzero"`
	InstanceID          string `json:"InstanceId"`
	Location            string
	CreationTime        timestamp
	OperatingSystem     string
	Type                string
	ContainerAttributes []containerNames
	DefinitionARN       string `json:"GameServerContainerGroupDefinitionArn"`
}

type containerNames struct {
	ContainerName string
	RuntimeID     string `json:"ContainerRuntimeId,omitzero"`
}

func (f liveFleet) containers(g group) (containers []containerNames) {
	running := f.pod(g).Containers
	for _, m := range g.version.containers() {
		names := containerNames{ContainerName: m.ContainerName}
		if i := slices.IndexFunc(running, func(c workload.ContainerStatus) bool { return c.Name == m.ContainerName }); i >= 0 {
			names.RuntimeID = running[i].RunID
		}
		containers = append(containers, names)
	}
	return containers
}

// address says where a port really listens. It is not valid if no port was free.
func (h *handlers) address(f liveFleet, p port) netip.AddrPort {
	hostPort, _ := h.config.Edge.Address(p.route(f.key(f.account)).Key)
	address, _ := netip.ParseAddrPort(hostPort)
	return address
}

func (h *handlers) compute(f liveFleet, g group) computeView {
	view := computeView{
		fleetNames:          f.names(),
		ComputeName:         g.name,
		ComputeArn:          arn(f.Region, computeKind, g.name),
		ComputeStatus:       "PENDING",
		InstanceID:          g.instance.ID,
		Location:            g.location,
		CreationTime:        g.instance.Created,
		OperatingSystem:     g.version.OperatingSystem,
		Type:                *f.Settings.InstanceType,
		ContainerAttributes: f.containers(g),
		DefinitionARN:       g.version.ARN,
	}
	if f.pod(g).Phase == workload.PodReady {
		view.ComputeStatus = "ACTIVE"
	} else if f.hasBeenReady(g) {
		view.ComputeStatus = "IMPAIRED"
	}
	if ports := g.ports(); len(ports) > 0 {
		if address := h.address(f, ports[0]); address.IsValid() {
			view.IPAddress = address.Addr().String()
		}
	}
	return view
}

type listComputesInput struct {
	fleetRef
	locationRef
	definitionFilter
	paging
	ComputeStatus string `oneof:"ACTIVE IMPAIRED"`
}

type computesAnswer struct {
	ComputeList []computeView
	NextToken   string `json:",omitzero"`
}

func (h *handlers) listComputes(from caller, in listComputesInput) (computesAnswer, error) {
	f, err := h.liveFleet(from, in.fleetRef)
	if err != nil {
		return computesAnswer{}, notFoundAs(err, invalidRequest) // The operation declares no such error.
	}
	if _, err := f.location(in.Location); err != nil {
		return computesAnswer{}, err
	}
	var computes []computeView
	for _, g := range f.groups() {
		if g.isCompute() && g.location == or(in.Location, g.location) && in.matches(f.Region, g.version) {
			if view := h.compute(f, g); view.ComputeStatus == cmp.Or(in.ComputeStatus, view.ComputeStatus) {
				computes = append(computes, view)
			}
		}
	}
	computes, next, err := page(computes, func(c computeView) string { return c.ComputeName }, in.Limit, in.NextToken)
	return computesAnswer{computes, next}, err
}

func (f fleet) computeNamed(nameOrARN string) (group, error) {
	for _, g := range f.groups() {
		if g.isCompute() && g.name == nameIn(f.Region, computeKind, nameOrARN) {
			return g, nil
		}
	}
	return group{}, refuse(notFound, "The fleet %s has no compute %q.", f.ID, nameOrARN)
}

type describeComputeInput struct {
	fleetRef
	ComputeName string `required:"yes" range:"1..1024"`
}

type computeAnswer struct{ Compute computeView }

func (h *handlers) describeCompute(from caller, in describeComputeInput) (computeAnswer, error) {
	f, err := h.liveFleet(from, in.fleetRef)
	if err != nil {
		return computeAnswer{}, err
	}
	g, err := f.computeNamed(in.ComputeName)
	if err != nil {
		return computeAnswer{}, err
	}
	return computeAnswer{h.compute(f, g)}, nil
}

package diagnose

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// wrongPortAfter is the real time for which a pod must listen in the wrong place
// before that is a finding. Some programs do so for a moment while they start.
const wrongPortAfter = 3 * time.Second

// Port is one that a pod must listen on.
type Port struct {
	Number int
	// Networks are "tcp" and "udp". Listening on one of them will do.
	Networks []string
	// NeededBy is what needs the port: `the endpoint "www"`.
	NeededBy string
	// Container is the one that should listen, if that is known.
	Container string
}

// ProbePorts lists the ports that a template's probes ask.
func ProbePorts(template workload.PodTemplate) (ports []Port) {
	for _, c := range template.Containers {
		for _, role := range workload.ProbeRoles() {
			if number := c.Probes.Of(role).Port(); number != 0 {
				ports = append(ports, Port{number, []string{"tcp"}, fmt.Sprintf("the %s probe", role), c.Name})
			}
		}
	}
	return ports
}

// PortCheck compares a pod's sockets with the ports that it must listen on, look
// after look. A closed port is no finding while the pod may only be slow to open it.
type PortCheck struct {
	// wrongSince is when each closed port was first seen while the pod listened elsewhere.
	wrongSince map[int]time.Time
}

// Look is one look at a pod whose containers all run.
type Look struct {
	Time      time.Time
	Wanted    []Port
	Listening []runtime.Socket
	// Containers names those that run.
	Containers []string
	// StartIsOver says that the pod will open no more ports: its probes have passed, or its time is up.
	StartIsOver bool
}

// Judge returns the findings that are certain, and whether any other port is still closed.
func (c *PortCheck) Judge(look Look) (findings []workload.Finding, undecided bool) {
	open := map[uint16]bool{}
	for _, s := range look.Listening {
		open[s.Addr.Port()] = true
	}
	wasWrong := c.wrongSince
	c.wrongSince = map[int]time.Time{}
	for _, number := range numbers(look.Wanted) {
		closed, loopback := closedPorts(look, number)
		if len(closed) == 0 {
			continue
		}
		// With fewer open ports than containers, they may all be those of a quicker sibling.
		if loopback.IsValid() || len(open) >= len(look.Containers) {
			c.wrongSince[number] = cmp.Or(wasWrong[number], look.Time)
		}
		if since, wrong := c.wrongSince[number]; look.StartIsOver || wrong && look.Time.Sub(since) >= wrongPortAfter {
			findings = append(findings, portFinding(look, closed, loopback))
		} else {
			undecided = true
		}
	}
	return findings, undecided
}

func numbers(ports []Port) (numbers []int) {
	for _, p := range ports {
		numbers = append(numbers, p.Number)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// closedPorts returns the wanted ports of one number that cannot be reached from
// outside, and the loopback address at which the pod listens instead, if it does.
func closedPorts(look Look, number int) (closed []Port, loopback netip.AddrPort) {
	for _, p := range look.Wanted {
		if p.Number != number {
			continue
		}
		reachable := false
		for _, s := range look.Listening {
			switch {
			case int(s.Addr.Port()) != number || !slices.Contains(p.Networks, s.Network):
			case s.Addr.Addr().IsLoopback():
				loopback = cmp.Or(loopback, s.Addr)
			default:
				reachable = true
			}
		}
		if !reachable {
			closed = append(closed, p)
		}
	}
	return closed, loopback
}

func portFinding(look Look, closed []Port, loopback netip.AddrPort) workload.Finding {
	number := closed[0].Number
	f := workload.Finding{Subject: strconv.Itoa(number)}
	var users []string
	for _, p := range closed {
		if f.Container = cmp.Or(f.Container, p.Container); !slices.Contains(users, p.NeededBy) {
			users = append(users, p.NeededBy)
		}
	}
	if len(look.Containers) == 1 {
		f.Container = look.Containers[0]
	}
	if loopback.IsValid() {
		f.Code = workload.FindingLoopbackOnly
		f.Message = fmt.Sprintf("The pod listens on %s, which is loopback alone, so %s cannot reach it.", loopback, list(users))
		f.Fix = fmt.Sprintf("Listen on 0.0.0.0:%d.", number)
		return f
	}

	f.Code = workload.FindingNothingListening
	f.Message = fmt.Sprintf("Nothing listens on port %d, which is that of %s. The pod listens on %s.", number, list(users), addresses(look.Listening))
	f.Fix = fmt.Sprintf("Listen on 0.0.0.0:%d, or change the port of %s.", number, list(users))
	return f
}

func addresses(sockets []runtime.Socket) string {
	var all []string
	for _, s := range sockets {
		if s.Network == "udp" {
			all = append(all, s.Addr.String()+" (UDP)")
		} else {
			all = append(all, s.Addr.String())
		}
	}
	slices.Sort(all)
	return cmp.Or(list(slices.Compact(all)), "no port")
}

// Connections finds fault with a pod that has more outbound connections than limit, if that is not zero.
func Connections(outbound []netip.AddrPort, limit int) (workload.Finding, bool) {
	if limit == 0 || len(outbound) <= limit {
		return workload.Finding{}, false
	}
	counts, most := map[netip.AddrPort]int{}, outbound[0]
	for _, to := range outbound {
		if counts[to]++; counts[to] > counts[most] {
			most = to
		}
	}
	return workload.Finding{
		Code:    workload.FindingTooManyConnections,
		Message: fmt.Sprintf("A pod had %d outbound connections, %d of them to %s. The platform allows %d.", len(outbound), counts[most], most, limit),
		Fix:     "Share one client with a bounded pool, and close each connection that is done with.",
	}, true
}

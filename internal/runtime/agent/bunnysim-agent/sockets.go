package main

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

// The states in /proc/net, from the kernel's tcp_states.h.
const (
	stateEstablished = "01"
	stateSynSent     = "02"
	stateUnconnected = "07"
	stateListen      = "0A"
)

// dockerDNS is where Docker answers a container's look-ups.
const dockerDNS = "127.0.0.11"

// socket is a row of /proc/net/tcp or one of its like.
type socket struct {
	local, remote netip.AddrPort
	state, inode  string
}

// podSockets lists the sockets of the pod's network, but for this process's and Docker's.
func podSockets() (tunnel.Sockets, error) {
	// Our own connections come and go while the tables are read.
	ours := ownSockets()
	tcp, tcpErr := readSockets("/proc/net/tcp")
	udp, udpErr := readSockets("/proc/net/udp")
	maps.Copy(ours, ownSockets())
	foreign := func(s socket) bool { return ours[s.inode] || s.local.Addr().String() == dockerDNS }
	return classify(slices.DeleteFunc(tcp, foreign), slices.DeleteFunc(udp, foreign)), errors.Join(tcpErr, udpErr)
}

func classify(tcp, udp []socket) (sockets tunnel.Sockets) {
	listening := map[uint16]bool{}
	for _, s := range tcp {
		if s.state == stateListen {
			sockets.TCP = append(sockets.TCP, s.local)
			listening[s.local.Port()] = true
		}
	}
	for _, s := range tcp {
		// A connection on a listener's port was accepted.
		if (s.state == stateEstablished || s.state == stateSynSent) && !listening[s.local.Port()] && !s.remote.Addr().IsLoopback() {
			sockets.Outbound = append(sockets.Outbound, s.remote)
		}
	}
	for _, s := range udp {
		if s.state == stateUnconnected {
			sockets.UDP = append(sockets.UDP, s.local)
		}
	}
	// With SO_REUSEPORT each worker of a server has a socket of its own.
	for _, list := range []*[]netip.AddrPort{&sockets.TCP, &sockets.UDP} {
		slices.SortFunc(*list, netip.AddrPort.Compare)
		*list = slices.Compact(*list)
	}
	return sockets
}

// ownSockets returns the inodes of this process's sockets.
func ownSockets() map[string]bool {
	inodes := map[string]bool{}
	descriptors, _ := filepath.Glob("/proc/self/fd/*") // The pattern is sound.
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // It may have been closed.
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes
}

// readSockets reads a table and its twin for IPv6, which a kernel may lack.
func readSockets(table string) ([]socket, error) {
	v4, err := os.ReadFile(table)
	if err != nil {
		return nil, err
	}
	v6, err := os.ReadFile(table + "6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseSockets(string(v4) + string(v6)), nil
}

func parseSockets(table string) (sockets []socket) {
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 9 {
			s := socket{parseAddress(fields[1]), parseAddress(fields[2]), fields[3], fields[9]}
			if s.local.IsValid() && s.remote.IsValid() { // The heading is not.
				sockets = append(sockets, s)
			}
		}
	}
	return sockets
}

// parseAddress reads "0100007F:1F90". The address is in 32-bit words of the machine's byte order.
func parseAddress(text string) netip.AddrPort {
	host, portText, _ := strings.Cut(text, ":")
	raw, hostErr := hex.DecodeString(host)
	port, portErr := strconv.ParseUint(portText, 16, 16)
	if hostErr != nil || portErr != nil {
		return netip.AddrPort{}
	}
	for word := raw; len(word) >= 4; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw) // Any other length gives one that is not valid.
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

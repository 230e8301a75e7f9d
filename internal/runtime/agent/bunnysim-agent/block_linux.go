package main

import (
	"encoding/binary"
	"errors"
	"strconv"
	"syscall"
)

// From linux/fib_rules.h.
const (
	ruleProhibit = 8

	attributeProtocol         = 22
	attributeSourcePorts      = 23
	attributeDestinationPorts = 24
)

// setBlocked does what `ip rule add ipproto tcp dport PORT prohibit` would, and
// the same for sport, which stops the answers to callers. Unlike a firewall's
// rules these need no kernel module, and loopback is routed before they apply.
func setBlocked(port string, blocked bool) error {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return err
	}
	kind, flags := uint16(syscall.RTM_DELRULE), uint16(0)
	if blocked {
		kind, flags = syscall.RTM_NEWRULE, syscall.NLM_F_CREATE
	}
	for _, direction := range []uint16{attributeDestinationPorts, attributeSourcePorts} {
		// struct fib_rule_hdr has the family first, and the action at 7.
		rule := []byte{0: syscall.AF_INET, 7: ruleProhibit, 11: 0}
		rule = appendAttribute(rule, attributeProtocol, []byte{syscall.IPPROTO_TCP})
		rule = appendAttribute(rule, direction, encode([2]uint16{uint16(number), uint16(number)}))
		if err := netlinkRequest(kind, flags, rule); err != nil {
			return err
		}
	}
	return nil
}

func appendAttribute(message []byte, kind uint16, value []byte) []byte {
	message = append(message, encode(syscall.RtAttr{Len: uint16(syscall.SizeofRtAttr + len(value)), Type: kind})...)
	return append(append(message, value...), make([]byte, -len(value)&(syscall.RTA_ALIGNTO-1))...)
}

func encode[T syscall.RtAttr | syscall.NlMsghdr | [2]uint16](value T) []byte {
	encoded, _ := binary.Append(nil, binary.NativeEndian, value) // All of these have a fixed size.
	return encoded
}

func netlinkRequest(kind, flags uint16, body []byte) error {
	socket, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	header := syscall.NlMsghdr{Len: uint32(syscall.NLMSG_HDRLEN + len(body)), Type: kind, Flags: flags | syscall.NLM_F_REQUEST | syscall.NLM_F_ACK}
	if err := syscall.Sendto(socket, append(encode(header), body...), 0, &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK}); err != nil {
		return err
	}
	answer := make([]byte, 4096)
	n, _, err := syscall.Recvfrom(socket, answer, 0)
	if err != nil {
		return err
	}
	if n < syscall.NLMSG_HDRLEN+4 {
		return errors.New("the kernel's answer is too short")
	}
	if code := int32(binary.NativeEndian.Uint32(answer[syscall.NLMSG_HDRLEN:])); code != 0 {
		return syscall.Errno(-code)
	}
	return nil
}

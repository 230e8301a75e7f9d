package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxAnswer holds the list of some 100,000 sockets.
const maxAnswer = 4 << 20

// Sockets asks a pod's sandbox, which shares the sockets of its containers.
func (n *Network) Sockets(ctx context.Context, id string) (runtime.Sockets, error) {
	p, err := n.find(id)
	if err == nil {
		err = n.ask(ctx, p, &p.sockets)
	}
	if err != nil {
		return runtime.Sockets{}, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return p.lastSockets, nil
}

// ask has feedSandbox put one of a pod's questions, and waits for the answer.
func (n *Network) ask(ctx context.Context, p *pod, q *question) error {
	ctx, cancel := context.WithTimeout(ctx, n.config.Timeout)
	defer cancel()
	var serial uint64
	n.update(func() { q.asked, serial, n.usesRelay = n.serial, n.serial, true })
	for {
		n.mu.Lock()
		answered, gone, changed := q.answered >= serial, n.pods[p.id] != p, n.changed
		n.mu.Unlock()
		switch {
		case answered:
			return nil
		case gone:
			return fmt.Errorf("the sandbox of pod %s: %w", p.id, runtime.ErrNotFound)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return away(fmt.Errorf("wait for the sandbox of pod %s: %w", p.id, ctx.Err()))
		}
	}
}

// feedSandbox sends a sandbox its settings and questions, for as long as the stream lasts.
// A sandbox may call before its pod is added.
func (n *Network) feedSandbox(ctx context.Context, stream *tunnel.Stream, address netip.Addr) {
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() { n.readAnswers(stream, address) })

	var last pod
	for sent := ""; ; {
		var now pod
		n.mu.Lock()
		if p := n.addresses[address]; p != nil {
			now = *p
		}
		changed := n.changed
		n.mu.Unlock()

		// Writes fail only when the stream is gone.
		if now.refreshed != last.refreshed || now.settings.asked != last.settings.asked {
			if text := n.settingsOf(ctx, now); text != sent {
				_, _ = stream.Write([]byte(text))
				sent = text
			}
		}
		if now.sockets.asked != last.sockets.asked {
			_, _ = fmt.Fprintln(stream, tunnel.SocketsLine, now.sockets.asked)
		}
		last = now
		select {
		case <-changed:
		case <-stream.Gone():
			return
		}
	}
}

// settingsOf returns the lines for a copy of a pod. What is not known is left
// out, so a pod that is yet to be adopted keeps what it has.
func (n *Network) settingsOf(ctx context.Context, p pod) string {
	services, shared := n.current()
	port, loopbackNames := shared.loopback()
	text := fmt.Sprintln(tunnel.HostsLine, port, strings.Join(loopbackNames, " "))
	if p.knowsBlocked {
		text += fmt.Sprintln(tunnel.BlockLine, joinPorts(p.blocked))
	}
	if p.owner == (workload.Key{}) && p.settings.asked == 0 {
		return text
	}
	names := services.Names(p.owner)
	if trusts := len(names.CA) > 0; trusts != p.trusts {
		if trusts {
			n.config.Trust(ctx, p.id, names.CA)
		}
		n.amend(p.sandbox.Address.Addr(), func(p *pod) { p.trusts = trusts })
	}
	return text + fmt.Sprintln(tunnel.TLSLine, names.TLSPort) +
		fmt.Sprintln(tunnel.NamesLine, p.settings.asked, strings.Join(hostNames(names.Hosts), " "))
}

// readAnswers skips what it cannot read: the pod's app could have sent it.
func (n *Network) readAnswers(stream *tunnel.Stream, address netip.Addr) {
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxAnswer)
	for lines.Scan() {
		line, isSockets := strings.CutPrefix(lines.Text(), tunnel.SocketsLine+" ")
		number, rest, _ := strings.Cut(line, " ")
		serial, err := strconv.ParseUint(number, 10, 64)
		var sockets tunnel.Sockets
		switch {
		case err != nil:
		case !isSockets:
			n.amend(address, func(p *pod) { p.settings.answer(serial) })
		case json.Unmarshal([]byte(rest), &sockets) == nil:
			n.amend(address, func(p *pod) {
				p.sockets.answer(serial)
				p.lastSockets = socketsOf(sockets)
			})
		}
	}
}

func (q *question) answer(serial uint64) { q.answered = max(q.answered, min(serial, q.asked)) }

// amend changes the pod that has an address, if one has.
func (n *Network) amend(address netip.Addr, change func(*pod)) {
	n.update(func() {
		if p := n.addresses[address]; p != nil {
			change(p)
		}
	})
}

func socketsOf(seen tunnel.Sockets) runtime.Sockets {
	sockets := runtime.Sockets{Outbound: seen.Outbound}
	for _, addr := range seen.TCP {
		sockets.Listening = append(sockets.Listening, runtime.Socket{Network: "tcp", Addr: addr})
	}
	for _, addr := range seen.UDP {
		sockets.Listening = append(sockets.Listening, runtime.Socket{Network: "udp", Addr: addr})
	}
	return sockets
}

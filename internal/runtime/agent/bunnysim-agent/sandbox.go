package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

// sandbox holds a pod's network, and sets it up as bunnysim says. Only
// runSandbox's goroutine writes its fields.
type sandbox struct {
	relay                     string
	plain, tls                loopbackListener
	loopbackNames, relayNames []string
	blocked                   []string
}

// runSandbox runs until it is stopped. It only logs what fails: the pod lives as long as this process does.
func runSandbox(args []string) error {
	flags := flag.NewFlagSet("sandbox", flag.ContinueOnError)
	relay := flags.String("relay", "", "the relay's IP address")
	port := flags.String("port", "0", "bunnysim's port")
	block := flags.String("block", "", "TCP ports to block, with spaces between")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx, stop := untilStopped()
	defer stop()
	// SIGHUP says that the app needs bunnysim's port for itself.
	yield := make(chan os.Signal, 1)
	signal.Notify(yield, syscall.SIGHUP)

	s := &sandbox{relay: *relay, loopbackNames: flags.Args()}
	s.block(strings.Fields(*block))
	s.plain.listen(*port, s.passTo(tunnel.LoopbackPort))
	s.writeNames()
	orders := make(chan order)
	go s.follow(orders)
	for {
		select {
		case order := <-orders:
			s.obey(order)
		case <-yield:
			s.plain.close()
		case <-ctx.Done():
			return nil
		}
	}
}

// order is a line from bunnysim, and where its answer goes.
type order struct {
	words []string
	from  io.Writer
}

// follow passes on each line from bunnysim, whichever process of it is running.
func (s *sandbox) follow(orders chan<- order) {
	for ; ; time.Sleep(retryPause) {
		if conn, err := s.dialRelay(tunnel.SandboxPort); err == nil {
			readLines(conn, func(words []string) { orders <- order{words, conn} })
			conn.Close()
		}
	}
}

func (s *sandbox) obey(o order) {
	switch words := o.words; {
	case len(words) > 0 && words[0] == tunnel.BlockLine:
		s.block(words[1:])
	case len(words) < 2:
	case words[0] == tunnel.HostsLine:
		s.plain.listen(words[1], s.passTo(tunnel.LoopbackPort))
		s.loopbackNames = words[2:]
		s.writeNames()
	case words[0] == tunnel.TLSLine:
		s.tls.listen(words[1], s.passTo(tunnel.LoopbackTLSPort))
	case words[0] == tunnel.NamesLine:
		s.relayNames = words[2:]
		s.writeNames()
		fmt.Fprintln(o.from, words[1])
	case words[0] == tunnel.SocketsLine:
		sockets, err := podSockets()
		if err != nil {
			log.Print(err)
			return
		}
		text, _ := json.Marshal(sockets) // Addresses always encode.
		fmt.Fprintln(o.from, words[0], words[1], string(text))
	}
}

// block makes these the pod's blocked ports.
func (s *sandbox) block(ports []string) {
	for _, port := range slices.Concat(s.blocked, ports) {
		if wanted := slices.Contains(ports, port); wanted != slices.Contains(s.blocked, port) {
			if err := setBlocked(port, wanted); err != nil {
				log.Printf("block port %s: %v", port, err)
			}
		}
	}
	s.blocked = ports
}

func (s *sandbox) writeNames() {
	var entries []string
	relayed := map[string]bool{}
	for _, name := range s.relayNames {
		entries = append(entries, s.relay+"\t"+name)
		relayed[name] = true
	}
	for _, name := range s.loopbackNames {
		if !relayed[name] {
			entries = append(entries, "127.0.0.1\t"+name)
		}
	}
	if err := writeHosts("/etc/hosts", entries); err != nil {
		log.Print(err)
	}
}

// passTo returns a handler that passes connections on to a port of the relay.
func (s *sandbox) passTo(port string) func(net.Conn) {
	return func(caller net.Conn) {
		defer caller.Close()
		relay, err := s.dialRelay(port)
		if err != nil {
			log.Print(err)
			return
		}
		defer relay.Close()
		go func() {
			_, _ = io.Copy(relay, caller)
			_ = relay.(*net.TCPConn).CloseWrite()
		}()
		_, _ = io.Copy(caller, relay)
	}
}

// dialRelay keeps trying for a while: the relay starts beside the first pod, and may be replaced.
func (s *sandbox) dialRelay(port string) (net.Conn, error) {
	for giveUp := time.Now().Add(15 * time.Second); ; time.Sleep(retryPause) {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(s.relay, port), time.Second)
		if err == nil || time.Now().After(giveUp) {
			return conn, err
		}
	}
}

// loopbackListener listens on one port of loopback.
type loopbackListener struct {
	port      string
	listeners []net.Listener
}

// listen moves to another port; "0" is none. A port that was closed for the app's sake stays closed.
func (l *loopbackListener) listen(port string, handle func(net.Conn)) {
	if port == l.port {
		return
	}
	l.close()
	if l.port = port; port == "0" {
		return
	}
	// Some clients take *.localhost for ::1 without looking it up.
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			log.Print(err)
			continue
		}
		l.listeners = append(l.listeners, listener)
		go serve(listener, handle)
	}
}

func (l *loopbackListener) close() {
	for _, listener := range l.listeners {
		listener.Close()
	}
	l.listeners = nil
}

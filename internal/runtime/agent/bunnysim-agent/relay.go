package main

import (
	"context"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
)

// relay is the far end of bunnysim's tunnel. It dials pods for bunnysim, and
// passes on what pods ask of bunnysim. It ends with its standard input. One
// that is run in a sandbox reaches that pod's loopback.
func relay() error {
	ctx, stop := untilStopped()
	defer stop()
	enlargePipes()
	session := tunnel.New(stdio{os.Stdin, os.Stdout}, tunnel.Config{Relay: true, Handle: dialPod})
	go keepListening(ctx, session)
	return session.Run(ctx)
}

// keepListening listens on the ports that bunnysim last named.
func keepListening(ctx context.Context, session *tunnel.Session) {
	feed, err := session.Dial(ctx, "tcp", tunnel.PortsFeed)
	if err != nil {
		return // The session is over, or this relay is only to dial.
	}
	changes := make(chan []string)
	go readLines(feed, func(ports []string) { changes <- ports })

	var wanted []string
	listeners := map[string]net.Listener{}
	for {
		var retry <-chan time.Time
		for _, port := range wanted {
			if listeners[port] != nil {
				continue
			}
			listener, err := net.Listen("tcp4", ":"+port)
			if err != nil {
				// A connection of our own may come from that port just now.
				retry = time.After(retryPause)
				continue
			}
			listeners[port] = listener
			go serve(listener, func(conn net.Conn) { passOn(ctx, session, conn, port) })
		}
		select {
		case wanted = <-changes:
		case <-retry:
		}
		for port, listener := range listeners {
			if !slices.Contains(wanted, port) {
				listener.Close()
				delete(listeners, port)
			}
		}
	}
}

func passOn(ctx context.Context, session *tunnel.Session, conn net.Conn, port string) {
	caller, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	stream, err := session.Dial(ctx, "tcp", net.JoinHostPort(caller, port))
	if err != nil {
		conn.Close()
		return
	}
	tunnel.Splice(stream, conn)
}

func dialPod(ctx context.Context, stream *tunnel.Stream) {
	target := stream.RemoteAddr()
	dialer := net.Dialer{Timeout: 30 * time.Second}
	conn, err := dialer.DialContext(ctx, target.Network(), target.String())
	if err != nil {
		stream.Fail(err)
		return
	}
	stream.Accept()
	tunnel.Splice(stream, conn)
}

type stdio struct {
	io.Reader
	io.Writer
}

// Close ends the process: nothing else interrupts a read of standard input.
func (stdio) Close() error {
	os.Exit(0)
	return nil
}

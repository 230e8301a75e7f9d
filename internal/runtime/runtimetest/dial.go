package runtimetest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (s *suite) dial(t *testing.T) {
	pod := s.createPod(t)
	t.Run("AClosedPortRefuses", func(t *testing.T) { s.wantRefusal(t, pod) })
	s.serve(t, pod, "app")

	t.Run("HTTPIsAnswered", func(t *testing.T) {
		conn := s.connect(t, pod, "tcp", HTTPPort)
		_, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: app\r\n\r\n")
		testkit.Must(t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		testkit.Must(t, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("status is %s", response.Status)
		}
	})
	t.Run("TCPStillReadsAfterCloseWrite", func(t *testing.T) { wantEcho(t, s.connect(t, pod, "tcp", EchoPort)) })
	t.Run("ForwardOutlivesItsContextAndPassesAHalfClose", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		conn, err := s.rt.Forward(ctx, pod.ID, EchoPort)
		cancel()
		testkit.Must(t, err)
		defer conn.Close()
		testkit.Must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
		wantEcho(t, conn)
	})
	t.Run("ADeadlineEndsARead", func(t *testing.T) {
		conn := s.connect(t, pod, "tcp", EchoPort)
		testkit.Must(t, conn.SetReadDeadline(time.Now().Add(time.Millisecond)))
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("Read returned %v", err)
		}
	})
	t.Run("UDPKeepsDatagramsWhole", func(t *testing.T) {
		conn := s.connect(t, pod, "udp", EchoPort)
		datagrams := []string{"one", strings.Repeat("two", 400), "three"}
		for _, datagram := range datagrams {
			_, err := io.WriteString(conn, datagram)
			testkit.Must(t, err)
		}
		buffer := make([]byte, 2048)
		for _, want := range datagrams {
			if n, err := conn.Read(buffer); err != nil || string(buffer[:n]) != want {
				t.Fatalf("read %q, %v; want %q", buffer[:n], err, want)
			}
		}
	})
	t.Run("AStoppedContainerHangsUpAndRefuses", func(t *testing.T) {
		conn := s.connect(t, pod, "tcp", EchoPort)
		testkit.Must(t, s.rt.Stop(t.Context(), pod.ID, "app", testkit.Timeout))
		if _, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("Read returned %v", err)
		}
		s.wantRefusal(t, pod)
	})
}

// connect ends the dial's context at once, which must not end the connection.
func (s *suite) connect(t *testing.T, pod runtime.PodConfig, network string, port int) net.Conn {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	conn, err := s.rt.Dial(ctx, pod.ID, network, port)
	testkit.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	testkit.Must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	return conn
}

func wantEcho(t *testing.T, conn net.Conn) {
	t.Helper()
	half, ok := conn.(interface{ CloseWrite() error })
	if !ok {
		t.Fatalf("%T has no CloseWrite", conn)
	}
	sent := bytes.Repeat([]byte("0123456789"), 100_000)
	written := make(chan error, 1)
	go func() {
		_, err := conn.Write(sent)
		written <- errors.Join(err, half.CloseWrite())
	}()
	got, err := io.ReadAll(conn)
	testkit.Must(t, errors.Join(err, <-written))
	if !bytes.Equal(got, sent) {
		t.Errorf("the %d bytes that came back are not the %d sent", len(got), len(sent))
	}
}

func (s *suite) wantRefusal(t *testing.T, pod runtime.PodConfig) {
	t.Helper()
	_, dialed := s.rt.Dial(t.Context(), pod.ID, "tcp", HTTPPort)
	_, forwarded := s.rt.Forward(t.Context(), pod.ID, HTTPPort)
	for call, err := range map[string]error{"Dial": dialed, "Forward": forwarded} {
		if err == nil || errors.Is(err, workload.ErrRuntimeAway) || !strings.Contains(err.Error(), "refused") {
			t.Errorf("%s returned %v, want a refusal that is the pod's fault", call, err)
		}
	}
}

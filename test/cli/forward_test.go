package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestPortForwardConnectsFromInsideThePod(t *testing.T) {
	t.Parallel()
	image, s := testimage.App(t), servertest.Docker(t)
	u := newUser(t, s.Client)
	u.write("bunny.jsonc", appFile("shop", fmt.Sprintf(`"image": %q, "env": {"TESTAPP_BIND": "127.0.0.1", "TESTAPP_TCP": 7000}`, image)))
	url, pod := u.run("up"), u.pods("shop")[0]
	u.start("", "logs", "-f").prints("listening")
	serve := func(args ...string) *process {
		p := u.start("", append([]string{"exec", "--", testimage.Entrypoint, "-http=0", "-tcp=0"}, args...)...)
		p.prints("listening")
		return p
	}

	holds(t, u.exchange("shop", 7000, "to loopback"), "to loopback")
	u.visit(url).Want(http.StatusBadGateway)

	serve("-bind="+pod, "-tcp=7001")
	holds(t, u.exchange("shop", 7001, "to the pod's address"), "to the pod's address")

	// This one listens on all addresses, and ends its half before it reads.
	sink := serve("-bind=", "-sink=7002")
	_, conn := u.forward("shop", 7002)
	_, err := io.Copy(io.Discard, conn)
	testkit.Must(t, err)
	send(t, conn, strings.Repeat("x", 8_000_000))
	sink.prints("sank")
	holds(t, sink.stdout.String(), "sank 8000000 bytes from 127.0.0.1:")

	forward, conn := u.forward("shop", 7003)
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("a closed port answered %q", answer)
	}
	forward.prints("connection refused")
	holds(t, forward.stderr.String(), "Port 7003 of the pod "+pod, "loopback")

	forward, conn = u.forward("shop", 7000)
	_, err = io.WriteString(conn, "x")
	testkit.Must(t, err)
	_, err = conn.Read(make([]byte, 1))
	testkit.Must(t, err)
	sandbox := servertest.DockerObjects(t, s.Store.Instance(), "bunnysim.role=sandbox", "bunnysim.pod="+pod).Containers[0].ID
	const process = "bunnysim-agent relay"
	holds(t, docker(t, "top", sandbox), process)
	testkit.Must(t, forward.cmd.Process.Kill())
	testkit.Eventually(t, "no connection to leave a process behind", func() bool { return !strings.Contains(docker(t, "top", sandbox), process) })
}

// forward starts port-forward, and connects to it.
func (u user) forward(app string, port int) (*process, *net.TCPConn) {
	u.t.Helper()
	forward := u.start("", "port-forward", app, fmt.Sprintf(":%d", port))
	forward.prints("Forwarding")
	conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(forward.stdout.String()))
	testkit.Must(u.t, err)
	u.t.Cleanup(func() { _ = conn.Close() })
	testkit.Must(u.t, conn.SetDeadline(time.Now().Add(2*testkit.Timeout)))
	return forward, conn.(*net.TCPConn)
}

// send writes a request, and closes its half.
func send(t *testing.T, conn *net.TCPConn, request string) {
	t.Helper()
	_, err := io.WriteString(conn, request)
	testkit.Must(t, err)
	testkit.Must(t, conn.CloseWrite())
}

// exchange sends a request through port-forward, and reads the answer.
func (u user) exchange(app string, port int, request string) string {
	u.t.Helper()
	_, conn := u.forward(app, port)
	send(u.t, conn, request)
	answer, err := io.ReadAll(conn)
	testkit.Must(u.t, err)
	return string(answer)
}

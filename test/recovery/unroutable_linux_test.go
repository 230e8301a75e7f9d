package recovery

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"golang.org/x/sys/unix"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const unroutableVariable = "BUNNYSIM_TEST_UNROUTABLE"

// The test runs itself again in a network namespace that has only loopback,
// which is how the pods look from a Mac.
func TestAllTrafficPassesWherePodsAreUnroutable(t *testing.T) {
	if os.Getenv(unroutableVariable) != "" {
		raiseLoopback(t)
		serveWithoutARoute(t)
		return
	}
	t.Parallel()
	host := testimage.Docker(t).DaemonHost()
	if !strings.HasPrefix(host, "unix://") {
		testkit.Missing(t, "an engine that another network namespace can reach, unlike %s", host)
	}
	var output bytes.Buffer
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), unroutableVariable+"=1", "DOCKER_HOST="+host, "CI=true"), &output, &output
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := child.Start(); err != nil {
		testkit.Missing(t, "a network namespace: %v", err)
	}
	if err := child.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	testkit.Must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	testkit.Must(t, err)
	request.SetUint16(unix.IFF_UP)
	testkit.Must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func serveWithoutARoute(t *testing.T) {
	in := newInstance(t)
	app := in.Create(servertest.AppJSON(web(t, servertest.Args("-tcp", "7", "-udp", "7"), `"endpoints": [
		{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}},
		{"displayName": "echo", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 7, "exposedPort": 7007, "protocols": ["tcp", "udp"]}]}}]`)))
	app.WaitStatus("active")
	pod := servertest.JSON[struct{ Env map[string]string }](app.Visit("GET", "/").Want(http.StatusOK)).Env["BUNNYNET_MC_PODIP"]
	if _, err := net.Dial("tcp", net.JoinHostPort(pod, "8080")); err == nil || !strings.Contains(err.Error(), "unreachable") {
		t.Fatalf("a dial of the pod's address gives %v", err)
	}

	dial := func(network, address string) net.Conn {
		conn, err := net.Dial(network, address)
		testkit.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		testkit.Must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
		return conn
	}
	endpoints := app.Endpoints()
	config, err := websocket.NewConfig("ws://"+endpoints[0].PublicHost+"/ws", "http://"+endpoints[0].PublicHost)
	testkit.Must(t, err)
	socket, err := websocket.NewClient(config, dial("tcp", strings.TrimPrefix(in.BaseURL, "http://")))
	testkit.Must(t, err)
	for kind, conn := range map[string]net.Conn{"WebSocket": socket, "TCP": dial("tcp", endpoints[1].PublicHost), "UDP": dial("udp", endpoints[1].PublicHost)} {
		_, err := io.WriteString(conn, kind)
		testkit.Must(t, err)
		echo := make([]byte, len(kind))
		if _, err := io.ReadFull(conn, echo); err != nil || string(echo) != kind {
			t.Errorf("%s echoes %q: %v", kind, echo, err)
		}
		conn.Close()
	}

	app.Visit("POST", "/control?fail=ready").Want(http.StatusNoContent)
	testkit.Eventually(t, "the probe to take the pod off the edge", func() bool {
		return app.Visit("GET", "/").Status == http.StatusServiceUnavailable
	})
	wantOutput(t, doctor(t), 0, "through the relay")
}

package docker_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/bridge"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const instanceVariable = "BUNNYSIM_TEST_UNROUTABLE_INSTANCE"

// The test runs itself again in a network namespace with no route at all,
// which is how the pods look from a Mac, and then kills that process.
func TestTheRelayIsChosenWithoutARouteAndDiesWithItsProcess(t *testing.T) {
	if instance := os.Getenv(instanceVariable); instance != "" {
		reachWithoutARoute(t, instance)
		return
	}
	t.Parallel()
	r := newRig(t, docker.Config{Dial: bridge.DialDirect})
	host := testimage.Docker(t).DaemonHost()
	if !strings.HasPrefix(host, "unix://") {
		testkit.Missing(t, "an engine that another network namespace can reach, unlike %s", host)
	}
	r.start(t, workload.Container{})

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), instanceVariable+"="+r.instance, "DOCKER_HOST="+host)
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
	}
	_, err := child.StdinPipe()
	testkit.Must(t, err)
	output, err := child.StdoutPipe()
	testkit.Must(t, err)
	if err := child.Start(); err != nil {
		testkit.Missing(t, "a network namespace: %v", err)
	}
	lines := bufio.NewReader(output)
	if line, _ := lines.ReadString('\n'); line != "reached\n" {
		rest, _ := io.ReadAll(lines)
		if line == "PASS\n" {
			testkit.Missing(t, "an engine whose socket is this user's, to reach it from a user namespace")
		}
		t.Fatalf("%s%s%v", line, rest, child.Wait())
	}
	if relays := r.containers(t, docker.RoleRelay); len(relays) != 1 {
		t.Errorf("there are %d relays", len(relays))
	}
	testkit.Must(t, child.Process.Kill())
	_ = child.Wait()
	testkit.Eventually(t, "the relay is gone", func() bool { return len(r.containers(t, docker.RoleRelay)) == 0 })
}

func reachWithoutARoute(t *testing.T, instance string) {
	r := newRig(t, docker.Config{Instance: instance})
	pod, err := r.Pod(t.Context(), r.pod.ID)
	testkit.Must(t, err)
	r.await(t, "/", "version")
	if conn, err := net.Dial("tcp", net.JoinHostPort(pod.IP, "8080")); err == nil {
		conn.Close()
		t.Fatal("the pod's address is routable")
	}
	fmt.Println("reached")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

package testkit

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Isolated runs a test that names real hosts where they lead nowhere: in a new
// process, whose network namespace has nothing but loopback. The test function
// runs again in that process, so what stands before this call is done twice.
func Isolated(t *testing.T, test func()) {
	if inNamespace(t, syscall.CLONE_NEWNET, "a network namespace") {
		bringUpLoopback(t)
		test()
	}
}

// inNamespace reports whether this process was started for the test, in a new namespace of
// that kind. If not, it runs the test in one that is, and passes on the result.
func inNamespace(t *testing.T, kind uintptr, name string) bool {
	variable := fmt.Sprint("TESTKIT_NAMESPACE_", kind)
	if os.Getenv(variable) != "" {
		return true
	}
	Slow(t)
	t.Parallel()
	var output bytes.Buffer
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "-test.timeout="+flag.Lookup("test.timeout").Value.String())
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), variable+"=1"), &output, &output
	again.SysProcAttr = Unshared(kind)
	if err := again.Start(); err != nil {
		Missing(t, "%s: %v", name, err)
	}
	switch err := again.Wait(); {
	case err != nil:
		t.Fatalf("%v\n%s", err, &output)
	case bytes.Contains(output.Bytes(), []byte("--- SKIP")):
		t.Skip(&output)
	}
	t.Log(&output)
	return false
}

// Unshared starts a process in new namespaces, as their root.
func Unshared(cloneFlags uintptr) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: cloneFlags}
	if os.Getuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return attributes
}

// bringUpLoopback first makes sure that the namespace is a new one.
func bringUpLoopback(t *testing.T) {
	for _, link := range Value(net.Interfaces())(t) {
		if link.Flags&net.FlagUp != 0 {
			t.Fatalf("this is no new network namespace: %s is up", link.Name)
		}
	}
	socket := Value(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))(t)
	defer unix.Close(socket)
	loopback := Value(unix.NewIfreq("lo"))(t)
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		Missing(t, "loopback in a new network namespace: %v", err)
	}
}

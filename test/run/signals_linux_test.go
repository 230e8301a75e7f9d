package run_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// listener tells of each signal, and of whether the API still answers then. SIGUSR1 ends it.
const listener = `
import os, signal, sys, urllib.request
if len(sys.argv) > 1:
    os.setpgid(0, 0)
heard = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (s := signal.sigwait(heard)) != signal.SIGUSR1:
    print(s.name, urllib.request.urlopen(os.environ["BUNNYNET_API_URL"] + "/_sim/health").status, flush=True)
sys.exit(7)
`

type listening struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Reader
}

// listen runs the listener in a session of its own, whose terminal may be nil.
func listen(t *testing.T, terminal *os.File, args ...string) listening {
	need(t, "python3")
	cmd := command(t, nil, append([]string{"run", "python3", "-c", listener}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal != nil}
	if terminal != nil {
		cmd.Stdin = terminal
	}
	output, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	start(t, cmd)
	l := listening{t, cmd, bufio.NewReader(output)}
	l.want("ready")
	return l
}

func (l listening) signal(s os.Signal) { testkit.Must(l.t, l.cmd.Process.Signal(s)) }

func (l listening) want(want string) {
	l.t.Helper()
	if line, err := l.lines.ReadString('\n'); strings.TrimSpace(line) != want {
		l.t.Errorf("the command said %q (%v), want %q", line, err, want)
	}
}

func (l listening) wantNoMore() {
	l.t.Helper()
	l.signal(syscall.SIGUSR1)
	rest, _ := io.ReadAll(l.lines)
	if _ = l.cmd.Wait(); len(rest) > 0 || l.cmd.ProcessState.ExitCode() != 7 {
		l.t.Errorf("the command went on to say %q, and the run ended with %v", rest, l.cmd.ProcessState)
	}
}

func TestSignalsArePassedOnWhileTheServerStaysUp(t *testing.T) {
	t.Parallel()
	l := listen(t, nil)
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		l.signal(s)
		l.want(unix.SignalName(s) + " 200")
	}
	l.wantNoMore()
}

func TestCtrlCArrivesOnce(t *testing.T) {
	for name, args := range map[string][]string{"in our process group": nil, "in one of its own": {"leave"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			keyboard, terminal := servertest.OpenTerminal(t)
			l := listen(t, terminal, args...)
			// Two signals in quick succession can merge, so one press might hide a double.
			for range 10 {
				fmt.Fprint(keyboard, "\x03")
				l.want("SIGINT 200")
			}
			l.wantNoMore()
		})
	}
}

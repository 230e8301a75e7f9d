package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const userAgent = "bunnysim-probe"

// check makes one check. The failure is nil on a pass, and else reads as its cause.
func check(ctx context.Context, target Target, probe *workload.Probe) (counts bool, failure error) {
	limited, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	a := &attempt{dialer: target.Dial, host: cmp.Or(target.Host, "localhost"), timeout: probe.Timeout}

	switch {
	case probe.HTTP != nil:
		failure = checkHTTP(limited, a, *probe.HTTP)
	case probe.GRPC != nil:
		failure = checkGRPC(limited, a, *probe.GRPC)
	case probe.TCP != nil:
		failure = checkTCP(limited, a, *probe.TCP)
	case probe.Command != nil:
		failure = checkCommand(limited, a, target, probe.Command.Args)
	default:
		failure = errors.New("the probe has no check")
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	return ctx.Err() == nil && (failure == nil || !a.emulatorFault), failure
}

func checkTCP(ctx context.Context, a *attempt, c workload.TCPCheck) error {
	conn, err := a.dial(ctx, c.Port)
	if err != nil {
		return err
	}
	conn.Close()
	return nil
}

// attempt is one check's way to the pod. It notes errors where they arise,
// because the HTTP and gRPC clients flatten them to text.
type attempt struct {
	dialer  Dialer
	host    string
	timeout time.Duration

	mu            sync.Mutex
	emulatorFault bool
	dialFailure   error
}

func (a *attempt) address(port int) string {
	return net.JoinHostPort(a.host, strconv.Itoa(port))
}

// dial returns a connection that lasts no longer than ctx, or a failure that reads as a cause.
func (a *attempt) dial(ctx context.Context, port int) (net.Conn, error) {
	conn, err := a.dialer(ctx, "tcp", port)
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
		return notedConn{conn, a}, nil
	}
	a.note(err)
	switch {
	case port == workload.ListeningPort: // the error says what was tried
	case expired(ctx):
		err = fmt.Errorf("no connection to port %d within %s", port, a.timeout)
	// Windows has an error number of its own for a refusal, and the same word.
	case errors.Is(err, syscall.ECONNREFUSED), strings.Contains(err.Error(), "refused"):
		err = fmt.Errorf("connection refused on port %d", port)
	default:
		err = fmt.Errorf("no connection to port %d: %w", port, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dialFailure = err
	return nil, err
}

func (a *attempt) note(err error) {
	if errors.Is(err, workload.ErrRuntimeAway) || isShortage(err) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.emulatorFault = true
	}
}

// isShortage reports whether this process or its machine ran out of descriptors, ports or memory.
func isShortage(err error) bool {
	// Windows has numbers of its own: WSAEMFILE, WSAEADDRINUSE, WSAEADDRNOTAVAIL and WSAENOBUFS.
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains([]syscall.Errno{
		syscall.EMFILE, syscall.ENFILE, syscall.EADDRINUSE, syscall.EADDRNOTAVAIL, syscall.EAGAIN, syscall.ENOBUFS, syscall.ENOMEM,
		10024, 10048, 10049, 10055,
	}, errno)
}

// unanswered says why what was asked got no whole answer.
func (a *attempt) unanswered(ctx context.Context, asked string, err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.dialFailure != nil:
		return a.dialFailure
	case expired(ctx):
		return fmt.Errorf("%s did not answer within %s", asked, a.timeout)
	default:
		return fmt.Errorf("%s failed: %w", asked, err)
	}
}

// expired looks at the time, since a client may notice the deadline before ctx does.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}

type notedConn struct {
	net.Conn
	attempt *attempt
}

func (c notedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.attempt.note(err)
	return n, err
}

func (c notedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.attempt.note(err)
	return n, err
}

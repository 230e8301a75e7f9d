package probes_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/probes"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// slowStarter watches a process that listens from a real time on, under the
// default probes, and returns when it was found dead, or zero.
func slowStarter(t *testing.T, scale float64, target probes.Target, listensAfter time.Duration) (deadAfter time.Duration) {
	platform, began := clock.New(scale), time.Now()
	target.Start, target.RealStart = platform.Now(), platform.Fast()
	target.Dial = func(_ context.Context, _ string, port int) (net.Conn, error) {
		if port != alwaysOpen && time.Since(began) < listensAfter {
			return nil, syscall.ECONNREFUSED
		}
		conn, _ := net.Pipe()
		return conn, nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	defer cancel()
	probes.Watch(ctx, platform, target, func(_ workload.ProbeResult, v probes.Verdict) {
		if v.Dead {
			deadAfter = time.Since(began).Truncate(time.Second)
		}
	})
	return deadAfter
}

const alwaysOpen = 1

func TestFastClockLeavesAStartItsAllowance(t *testing.T) {
	for name, p := range map[string]workload.Probes{
		"startup":                {Startup: tcpProbe(80, 10, 3, 1)},
		"liveness":               {Liveness: tcpProbe(80, 10, 3, 1)},
		"liveness after startup": {Startup: tcpProbe(alwaysOpen, 10, 3, 1), Liveness: tcpProbe(80, 1, 3, 1)},
	} {
		for _, scale := range []float64{1, 60} {
			synctest.Test(t, func(t *testing.T) {
				if got := slowStarter(t, scale, probes.Target{Probes: p}, 29*time.Second); got != 0 {
					t.Errorf("%s at scale %v: a start of 29 s was ended after %v", name, scale, got)
				}
				if got := slowStarter(t, scale, probes.Target{Probes: p}, time.Hour); got != 30*time.Second {
					t.Errorf("%s at scale %v: a start that hangs was ended after %v, want 30s", name, scale, got)
				}
			})
		}
	}
}

func TestStartIsTimedByItsLastFailedCheck(t *testing.T) {
	for scale, want := range map[float64]string{1: "liveness 20s 30s", 60: "liveness 24s 30s"} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			slowStarter(t, scale, probes.Target{
				Probes: workload.Probes{Liveness: tcpProbe(80, 10, 3, 1)},
				OnStarted: func(role workload.ProbeRole, tookOver, allowed time.Duration) {
					got = append(got, fmt.Sprint(role, " ", tookOver.Truncate(time.Second), " ", allowed))
				},
			}, 24500*time.Millisecond)
			if !slices.Equal(got, []string{want}) {
				t.Errorf("at scale %v got %q, want %q", scale, got, want)
			}
		})
	}
}

func TestShortageOfOursIsNoVerdict(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM} {
		shortage := &net.OpError{Op: "dial", Err: os.NewSyscallError("socket", errno)}
		for kind, probe := range map[string]workload.Probe{
			"TCP": {TCP: &workload.TCPCheck{Port: 80}}, "HTTP": {HTTP: &workload.HTTPCheck{Port: 80}},
			"gRPC": {GRPC: &workload.GRPCCheck{Port: 80}}, "command": {Command: &workload.CommandCheck{}},
		} {
			synctest.Test(t, func(t *testing.T) {
				probe.Period, probe.Timeout, probe.FailureThreshold = 10*time.Second, time.Second, 1
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				var tries atomic.Int64
				probes.Watch(ctx, clock.New(1), probes.Target{
					Probes: workload.Probes{Liveness: &probe},
					Start:  time.Now(),
					Dial:   func(context.Context, string, int) (net.Conn, error) { tries.Add(1); return nil, shortage },
					Exec:   func(context.Context, []string, io.Writer) (int, error) { tries.Add(1); return 0, shortage },
				}, func(r workload.ProbeResult, _ probes.Verdict) { t.Errorf("%s: %q counted", kind, r.Cause) })
				if tries.Load() < 6 {
					t.Errorf("%s: only %d checks after %v", kind, tries.Load(), errno)
				}
			})
		}
	}
}

// Command bunnysim is a local emulator of bunny.net's Magic Containers.
//
// Go would listen with Multipath TCP, which takes longer to open and is of no use on one machine.
//
//go:debug multipathtcp=0
package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/heap"
	"github.com/bunnysim/bunnysim/internal/session"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal asks for a clean stop. A second one is not caught.
	context.AfterFunc(ctx, stop)
	var releasing sync.WaitGroup
	releasing.Go(func() { heap.ReleaseWhenIdle(ctx) })
	err := newRoot().ExecuteContext(ctx)
	stop()
	releasing.Wait()

	if code, ok := errors.AsType[session.ExitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		report(err)
		os.Exit(1)
	}
}

// report prints an error, which may join several.
func report(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		display.On(os.Stderr).Say("bunnysim: %s", line)
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		display.On(os.Stderr).Say("bunnysim: give the server's key with --access-key, or in BUNNYSIM_ACCESS_KEY")
	}
}

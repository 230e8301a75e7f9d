// Command bunnysim-agent is what bunnysim runs inside Docker.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/demo"
)

var errUsage = errors.New("usage: bunnysim-agent sandbox FLAG... NAME... | relay | usage DIR... | written CREATED STARTED SKIP... | sync | remove PATH... | replace DIR | demo")

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bunnysim-agent:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	switch command, args := args[0], args[1:]; command {
	case "sandbox":
		return runSandbox(args)
	case "relay":
		return relay()
	case "usage":
		return usage(args)
	case "written":
		return written(args)
	case "sync":
		return syncFiles("/", os.Stdin, os.Stdout)
	case "remove":
		return remove(args)
	case "replace":
		return replace(args)
	case "demo":
		return demo.Run(args)
	}
	return errUsage
}

func untilStopped() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
}

// Command bench measures bunnysim beside its baselines, in turns within one
// run, and prints the medians and their ratios as a Markdown table.
//
// Run it from the checkout, on Linux, with Docker, nginx and wrk:
//
//	go run ./test/bench
//
// It pulls nothing, and sends load only to loopback and its own containers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

func main() {
	only := flag.String("only", "", "parts to run, with commas between: "+strings.Join(partNames(), ", "))
	program := flag.String("program", "", "the bunnysim to measure, such as an earlier release (default: built from this source)")
	rounds := flag.Int("rounds", 9, "turns that each side takes")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only, max(*rounds, 1), *program)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type part struct {
	name    string
	measure func(*bench, context.Context) ([]row, error)
	// needs names the programs that it runs, beside Go and Docker.
	needs []string
}

func allParts() []part {
	return []part{
		{"create", (*bench).create, nil},
		{"first", (*bench).first, nil},
		{"many", (*bench).many, nil},
		{"bare", (*bench).bare, nil},
		{"warm", (*bench).warm, nil},
		{"edge", (*bench).edge, []string{"wrk", "nginx"}},
		{"storage", (*bench).storage, []string{"nginx"}},
		{"database", (*bench).database, nil},
		{"start", (*bench).startUp, nil},
		{"scale", (*bench).scale, nil},
		{"idle", (*bench).idleCPU, nil},
		{"probes", (*bench).probeLateness, nil},
		{"relay", (*bench).relay, []string{"wrk"}},
		{"dev", (*bench).dev, []string{"docker-compose", "node"}},
		{"growth", (*bench).growth, nil},
		{"leftovers", (*bench).leftovers, nil},
	}
}

func partNames() (names []string) {
	for _, p := range allParts() {
		names = append(names, p.name)
	}
	return names
}

func run(ctx context.Context, only string, rounds int, program string) (err error) {
	parts := allParts()
	if only != "" {
		wanted := strings.Split(only, ",")
		if parts = slices.DeleteFunc(parts, func(p part) bool { return !slices.Contains(wanted, p.name) }); len(parts) != len(wanted) {
			return fmt.Errorf("-only %s names an unknown part; see -help", only)
		}
	}
	for _, p := range parts {
		for _, program := range p.needs {
			if _, err := exec.LookPath(program); err != nil {
				return fmt.Errorf("the part %s needs %s: install it, or leave the part out with -only", p.name, program)
			}
		}
	}
	b, err := setUp(ctx, rounds, program)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.undo.run()) }()

	fmt.Printf("%d cores, %s/%s, %s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Println("| What | bunnysim | Baseline | Ratio | Target |\n|---|---|---|---|---|")
	for _, p := range parts {
		scoped := *b
		scoped.undo = nil
		rows, err := p.measure(&scoped, ctx)
		if err = errors.Join(err, scoped.undo.run()); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		for _, r := range rows {
			fmt.Println(r)
		}
	}
	return nil
}

// undo is what is left to clean up.
type undo []func() error

func (u *undo) run() (err error) {
	for _, step := range slices.Backward(*u) {
		err = errors.Join(err, step())
	}
	*u = nil
	return err
}

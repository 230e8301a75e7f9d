// Package run points unedited programs at an emulator: one command, with
// variables, a proxy and a CA, or a whole shell, with variables alone.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/vendors"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Options are the flags of `bunnysim run`.
type Options struct {
	// Connection names a running server. Without a URL, a throwaway one is started with Server.
	session.Connection
	Server server.Config
	// Verbose prints all of the throwaway server's log, not only its warnings.
	Verbose bool
	// Vendor keeps to one vendor's variables.
	Vendor string
	session.FindingPolicy
}

// runner is one `bunnysim run`.
type runner struct {
	Options
	log *slog.Logger
	// scratch holds the files that the variables name.
	scratch string
	// findings belongs to watchFindings until that has finished.
	findings []appFinding
}

// Command runs a command against the emulator, with this process's input and
// output. The command's failure is a session.ExitCode.
func Command(interrupt context.Context, options Options, args []string) error {
	chosen, err := chooseVendors(options.Vendor)
	if err != nil {
		return err
	}
	r, err := newRunner(options)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	if err := r.execute(interrupt, chosen, args); err != nil {
		return err
	}
	findings := make([]workload.Finding, len(r.findings))
	for i, f := range r.findings {
		findings[i] = f.Finding
	}
	return r.Refuse(findings)
}

// newRunner makes the scratch folder, which the caller removes.
func newRunner(options Options) (r *runner, err error) {
	// A closed pipe, as after `2>&1 | head`, is the command's to act on, and must not end us before the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	r = &runner{Options: options}
	console := telemetry.NewConsole(os.Stderr, display.InColour(os.Stderr))
	if r.log = slog.New(onlyWarnings(console)); r.Verbose {
		r.log = slog.New(console)
	}
	temp, err := filepath.Abs(os.TempDir()) // The command may change its folder.
	if err == nil {
		r.scratch, err = os.MkdirTemp(temp, "bunnysim-run-")
	}
	return r, err
}

func (r *runner) execute(interrupt context.Context, chosen []api.Vendor, args []string) error {
	// A signal is for the command, which may need the server while it winds down.
	ctx := context.WithoutCancel(interrupt)
	domains := vendors.Domains(vendors.All())
	authority, proxyCA, err := openAuthority(r.Server.CADir, r.scratch, domains)
	if err != nil {
		return err
	}
	throwaway := r.URL == ""
	if throwaway {
		var stop func() error
		r.Server.CADir, r.Server.Log = filepath.Dir(authority.Path()), r.log
		if r.URL, stop, err = session.StartThrowaway(ctx, r.Server); err != nil {
			return err
		}
		defer r.cleanUp(stop)
	}
	finish, err := r.watch(ctx, throwaway)
	if err != nil {
		return err
	}
	defer r.cleanUp(finish)

	proxy, to, err := r.startProxy(ctx, authority, proxyCA)
	if err != nil {
		return err
	}
	defer r.cleanUp(proxy.Close)

	az, err := to.leadAz(chosen, r.scratch, "--quiet") // The warnings are printed here.
	if err != nil {
		return err
	}
	node, err := leadNode(r.scratch, domains.All(), proxy.DirectPort())
	variables := append(append(to.variables(chosen, os.Environ()), az...), node)
	if err == nil && to.bundle != "" {
		php, phpErr := leadPHP(r.scratch, to.bundle)
		wget, wgetErr := leadWget(r.scratch, to.bundle)
		variables, err = append(variables, php, wget), errors.Join(phpErr, wgetErr)
	}
	if err != nil {
		return err
	}
	for _, warning := range unledClients(args) {
		r.log.Warn(warning)
	}
	return runChild(interrupt, args, variables)
}

// startProxy returns a proxy, which the caller closes, and the destination that leads through it.
func (r *runner) startProxy(ctx context.Context, authority *intercept.Authority, proxyCA []byte) (*intercept.Proxy, destination, error) {
	to, serverCA, err := locate(ctx, r.Connection)
	if err == nil {
		err = to.trust(r.scratch, proxyCA, serverCA)
	}
	if err != nil {
		return nil, to, err
	}
	emulator, err := url.Parse(r.URL)
	if err != nil {
		return nil, to, err
	}
	domains := vendors.Domains(vendors.All())
	proxy, err := intercept.Start(intercept.Config{Emulator: emulator, Authority: authority, Domains: domains, Getenv: os.Getenv, Log: r.log})
	if err == nil {
		to.proxy = proxy.URL()
	}
	return proxy, to, err
}

// watch follows the server until finish. A throwaway one prints its refusals and findings by itself.
func (r *runner) watch(ctx context.Context, throwaway bool) (finish func() error, err error) {
	sim, err := r.Connect(ctx)
	if err != nil {
		return nil, err
	}
	finishFindings, err := r.watchFindings(ctx, sim, !throwaway)
	if err != nil || throwaway {
		return finishFindings, err
	}
	finishRefusals, err := r.watchRefusals(ctx, sim)
	if err != nil {
		return nil, errors.Join(err, finishFindings())
	}
	return func() error {
		if err := cmp.Or(finishRefusals(), finishFindings()); err != nil {
			return fmt.Errorf("some refused requests and findings may not be shown: %w", err)
		}
		return nil
	}, nil
}

// cleanUp leaves the exit code to the command.
func (r *runner) cleanUp(step func() error) {
	if err := step(); err != nil {
		r.log.Error(err.Error())
	}
}

// Package run points unedited programs at an emulator: one command, with
// variables, a proxy and a CA, or a whole shell, with variables alone.
package run

import (
	"context"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/vendors"
)

// Options are the flags of `bunnysim run`.
type Options struct {
	// Connection names a running server. Without a URL, a throwaway one is started with Server.
	session.Connection
	Server server.Config
	// Verbose prints all of the throwaway server's log, not only its warnings.
	Verbose bool
}

// runner is one `bunnysim run`.
type runner struct {
	Options
	log *slog.Logger
}

// Command runs a command against the emulator, with this process's input and
// output. The command's failure is a session.ExitCode.
func Command(interrupt context.Context, options Options, args []string) error {
	r := &runner{Options: options}
	// A signal is for the command, which may need the server while it winds down.
	ctx := context.WithoutCancel(interrupt)
	// Nor may a closed pipe, as after `2>&1 | head`, end us before the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	console := telemetry.NewConsole(os.Stderr, display.InColour(os.Stderr))
	if r.log = slog.New(warnings{console}); r.Verbose {
		r.log = slog.New(console)
	}
	scratch, err := os.MkdirTemp("", "bunnysim-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	domains := vendors.Domains(vendors.All())
	authority, proxyCA, err := openAuthority(r.Server.CADir, scratch, domains)
	if err != nil {
		return err
	}

	var finish func() error
	if r.URL == "" {
		finish, err = r.startThrowaway(ctx, filepath.Join(scratch, "data"), filepath.Dir(authority.Path()))
	} else {
		finish, err = r.watchRefusals(ctx)
	}
	if err != nil {
		return err
	}
	defer r.cleanUp(finish)

	emulator, err := url.Parse(r.URL)
	if err != nil {
		return err
	}
	proxy, err := intercept.Start(intercept.Config{Emulator: emulator, Authority: authority, Domains: domains, Getenv: os.Getenv, Log: r.log})
	if err != nil {
		return err
	}
	defer r.cleanUp(proxy.Close)

	to, serverCA, err := locate(ctx, r.Connection)
	if err == nil {
		err = to.trust(scratch, proxyCA, serverCA)
	}
	if err != nil {
		return err
	}
	to.proxy = proxy.URL()
	return runChild(interrupt, args, to.variables(vendors.All(), os.Environ()))
}

// cleanUp leaves the exit code to the command.
func (r *runner) cleanUp(step func() error) {
	if err := step(); err != nil {
		r.log.Error(err.Error())
	}
}

// startThrowaway starts a server whose log tells of refusals as they happen.
func (r *runner) startThrowaway(ctx context.Context, dataDir, caDir string) (stop func() error, err error) {
	config := r.Server
	config.Addr, config.DataDir, config.CADir, config.Throwaway, config.Log = "127.0.0.1:0", dataDir, caDir, true, r.log
	s, err := server.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	r.URL = s.URL()
	return s.Close, nil
}

// warnings keeps the routine of a log out of the command's output.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnings{w.Handler.WithAttrs(attrs)}
}

func (w warnings) WithGroup(name string) slog.Handler { return warnings{w.Handler.WithGroup(name)} }

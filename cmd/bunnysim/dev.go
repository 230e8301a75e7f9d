package main

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/dev"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newDev() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "dev [FILE]",
		SuggestFor: []string{"watch"},
		Short:      "Run this folder's app, and keep it in step with the files that you save",
		Long: "Build and deploy an app, follow its logs, and watch its folder. A saved file is copied into\n" +
			"the running container; any other change rebuilds only that container. FILE is an app file\n" +
			"or a Compose file; by default, the one in this folder.\n\n" +
			"If no server runs, dev starts one, which the server's flags are for. Ctrl-C stops the app\n" +
			"and keeps its data.",
		Example:           "  bunnysim dev\n  bunnysim dev --sync src:/app/src --restart",
		Args:              atMost(1),
		ValidArgsFunction: completeAppFile,
	}
	var options dev.Options
	config, flags := server.Defaults(), cmd.Flags()
	flags.StringArrayVar(&options.Sync, "sync", nil, "copy saved files as `[CONTAINER=]SRC:DEST` says, by default into the first container")
	flags.BoolVar(&options.Restart, "restart", false, "restart a container after each sync, if its app does not reload by itself")
	flags.StringArrayVar(&options.EnvFiles, "env-file", nil, "set the variables in `[CONTAINER=]FILE`, by default in the first container")
	flags.BoolVar(&options.Deploy.DeleteVolumes, "delete-volumes", false, "delete the volumes that the file no longer has, with their data")
	flags.StringVar(&config.DataDir, "data-dir", defaultDataDir(), "folder of the state file")
	platformFlags(flags, &config)
	conn := connectionFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Path, options.Deploy.Platform = append(args, ".")[0], config.Platform
		plan, err := dev.Read(options)
		if err != nil {
			return err
		}
		stop, err := startUnlessRunning(cmd.Context(), conn, config, display.On(cmd.ErrOrStderr()))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stop()) }()
		return onServer(cmd, conn, func(ctx context.Context, s session.Session) error { return dev.Run(ctx, s, plan) })
	}
	return cmd
}

// startUnlessRunning starts a server in this process, if conn names a port of loopback on which none listens.
func startUnlessRunning(ctx context.Context, conn *session.Connection, config server.Config, progress *display.Screen) (stop func() error, err error) {
	if err := conn.Check(); err != nil {
		return nil, err
	}
	address, _ := url.Parse(conn.URL) // Check has parsed it
	sim := client.New(conn.URL, conn.Key())
	defer sim.Close()
	isLocal := address.Scheme == "http" && address.Port() != "" && slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, address.Hostname())
	if _, err := sim.Health(ctx); !isLocal || !errors.Is(err, client.ErrNoServer) {
		return func() error { return nil }, nil
	}
	config.Addr, config.AccessKey, config.Version, config.Log = address.Host, conn.AccessKey, ownVersion(), slog.New(slog.DiscardHandler)
	s, err := server.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	conn.URL = s.URL()
	progress.Step("Started a server at %s, which is also the dashboard", s.URL())
	return s.Close, nil
}

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
)

// throwawayFlags are those of a command that starts a throwaway server, unless
// --url or --app names one that runs. Call it once the command has its Args.
func throwawayFlags(cmd *cobra.Command, config *server.Config) *session.Connection {
	flags, platform := cmd.Flags(), pflag.NewFlagSet("platform", pflag.ContinueOnError)
	conn := connectionFlags(flags)
	conn.URL = ""
	flags.Lookup("url").DefValue, flags.Lookup("url").Usage = "", "use the server at this URL, and start none"
	platformFlags(platform, config)
	flags.AddFlagSet(platform)

	// Args comes before the variables are read: those may be meant for other commands.
	var typed string
	cmd.Args = cobra.MatchAll(cmd.Args, func(*cobra.Command, []string) error {
		platform.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && typed == "" {
				typed = flag.Name
			}
		})
		return nil
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case typed != "" && conn.URL != "":
			return fmt.Errorf("--%s is for a throwaway server, but --url or BUNNYSIM_URL names the one at %s", typed, conn.URL)
		case typed != "" && flags.Changed("app"):
			return fmt.Errorf("--%s is for a throwaway server, but --app names an app on one that runs", typed)
		}
		return nil
	}
	return conn
}

// onServerOrThrowaway is onServer, with a throwaway server if conn names none.
func onServerOrThrowaway(cmd *cobra.Command, conn *session.Connection, config server.Config, work func(context.Context, session.Session) error) (err error) {
	if conn.URL == "" {
		var stop func() error
		if conn.URL, stop, err = session.StartThrowaway(cmd.Context(), config); err != nil {
			return err
		}
		defer func() {
			if err := stop(); err != nil {
				report(err)
			}
		}()
	}
	return onServer(cmd, conn, work)
}

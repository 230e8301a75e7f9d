package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

const completionTimeout = 2 * time.Second

// connectionFlags adds --url and --access-key.
func connectionFlags(flags *pflag.FlagSet) *session.Connection {
	c := &session.Connection{}
	flags.StringVar(&c.URL, "url", session.DefaultURL, "the server's URL")
	flags.StringVar(&c.AccessKey, "access-key", "", "the server's key, or one that starts with test- for an account of its own")
	return c
}

// withSession makes cmd a client of a server, whose arguments complete to the names of apps.
func withSession(cmd *cobra.Command, run func(ctx context.Context, s session.Session, args []string) error) *cobra.Command {
	conn := connectionFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return onServer(cmd, conn, func(ctx context.Context, s session.Session) error { return run(ctx, s, args) })
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return completeApp(conn, cmd, args, prefix)
		}
	}
	return cmd
}

// withApp is withSession for a command about the app that its first argument names, or else the current folder's.
func withApp(cmd *cobra.Command, run func(ctx context.Context, s session.Session, app control.App) error) *cobra.Command {
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		app, err := s.App(ctx, args)
		if err != nil {
			return err
		}
		return run(ctx, s, app)
	})
}

// onServer connects, and does a command's work.
func onServer(cmd *cobra.Command, conn *session.Connection, work func(context.Context, session.Session) error) error {
	sim, err := conn.Connect(cmd.Context())
	if err != nil {
		return err
	}
	defer sim.Close()
	err = work(cmd.Context(), session.Session{Sim: sim, Out: display.On(cmd.OutOrStdout()), Progress: display.On(cmd.ErrOrStderr())})
	if err != nil && cmd.Context().Err() != nil {
		return session.Interrupted
	}
	return err
}

func completeApp(c *session.Connection, cmd *cobra.Command, args []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	if len(args) > 0 || readVariables(cmd.Flags()) != nil || c.Check() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	apps, _ := client.New(c.URL, c.Key()).Apps(ctx) // with no server there is nothing to offer
	for _, app := range apps {
		if strings.HasPrefix(app.Name, prefix) {
			names = append(names, cobra.CompletionWithDesc(display.Safe(app.Name), string(app.Phase)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

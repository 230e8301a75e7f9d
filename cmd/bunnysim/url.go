package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newURL() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "url [APP]",
		SuggestFor: []string{"open", "address"},
		Short:      "Print where an app is reached",
		Example:    "  curl \"$(bunnysim url api)/healthz\"\n  bunnysim url api --endpoint game   # an Anycast endpoint's host and port",
		Args:       atMost(1),
	}
	endpoint := cmd.Flags().StringP("endpoint", "e", "", "the endpoint's name (default: the first that speaks HTTP)")
	direct := cmd.Flags().Bool("direct", false, "a URL on 127.0.0.1, for programs that cannot resolve *.localhost; it lasts until the server stops")
	cmd.MarkFlagsMutuallyExclusive("direct", "endpoint")
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		address, err := inspect.Address(ctx, s, app, *endpoint)
		if err == nil && *direct {
			address, err = s.Sim.Direct(ctx, app.ID)
		}
		if err == nil {
			s.Out.Say("%s", address)
		}
		return err
	})
}

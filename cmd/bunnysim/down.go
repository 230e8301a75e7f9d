package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newDown() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "down [APP]",
		SuggestFor: []string{"delete", "destroy", "remove", "stop", "undeploy"},
		Short:      "Delete an app with its volumes, and wait until its pods are gone",
		Example:    "  bunnysim down api\n  bunnysim down api --keep   # only stop it; `bunnysim up` starts it again",
		Args:       atMost(1),
	}
	keep := cmd.Flags().Bool("keep", false, "undeploy the app, and keep it and its volumes")
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		return deploy.Deployer{Session: s}.Down(ctx, app, *keep)
	})
}

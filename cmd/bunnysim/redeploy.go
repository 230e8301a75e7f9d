package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newRedeploy() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "redeploy [APP]",
		SuggestFor: []string{"restart"},
		Short:      "Roll out the images that an app's tags name now",
		Long: "Replace an app's pods by a rollout, on the images that its tags name now, and wait until\n" +
			"they serve. Like the platform, bunnysim otherwise keeps to the image that was deployed.\n" +
			"`bunnysim serve --follow-images` does this by itself after each build.",
		Example: "  docker build -t acme/api:dev . && bunnysim redeploy api",
		Args:    atMost(1),
	}
	var options deploy.Options
	rolloutFlags(cmd, &options)
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		return deploy.Deployer{Session: s, Options: options}.Redeploy(ctx, app)
	})
}

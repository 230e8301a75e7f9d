package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newRollback() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "rollback [APP]",
		SuggestFor: []string{"undo", "revert"},
		Short:      "Go back to an app's containers as they were before the last update",
		Long: "Roll out a Magic Containers app's containers as they were before the last update that changed\n" +
			"them, and wait until they serve. A second rollback undoes the first. The platform has no such command.",
		Example: "  bunnysim rollback api",
		Args:    atMost(1),
	}
	var options deploy.Options
	rolloutFlags(cmd, &options)
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		return deploy.Deployer{Session: s, Options: options}.Rollback(ctx, app)
	})
}

package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/clone"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newClone() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clone",
		Short: "Copy a bunny.net account into the server, with its IDs",
		Long: "Copy an account's apps, registries, pull zones, storage zones and DNS zones into the running\n" +
			"server, so that projects with IDs pasted in work. The source gets only GETs, with the key in\n" +
			clone.KeyVariable + ", which is not stored. Apps arrive undeployed. At the end it lists where\n" +
			"the source's answers differ in shape from bunnysim's.",
		Example:           "  " + clone.KeyVariable + "=$YOUR_API_KEY bunnysim clone",
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var options clone.Options
	cmd.Flags().StringVar(&options.From, "from", clone.DefaultSource, "URL of the API to copy from")
	cmd.Flags().BoolVar(&options.Secrets, "secrets", false, "also copy the values of variables, and zones' passwords and keys")
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error {
		options.Key = os.Getenv(clone.KeyVariable)
		return clone.Run(ctx, s.Sim, cmd.OutOrStdout(), options)
	})
}

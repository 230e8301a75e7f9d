package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newDescribe() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "describe [APP]",
		SuggestFor: []string{"inspect", "show"},
		Short:      "Show an app's pods, probes and recent events, and why it is not ready",
		Example:    "  bunnysim describe api\n  bunnysim describe api --json | jq '.status.pods[].ip'",
		Args:       atMost(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object")
	secrets := cmd.Flags().Bool("secrets", false, "show the values of variables")
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		return inspect.Describe(ctx, s, app, *secrets, *asJSON)
	})
}

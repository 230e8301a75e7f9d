package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newPs() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "ps [APP]",
		SuggestFor: []string{"status", "list", "apps"},
		Aliases:    []string{"ls"},
		Short:      "List the apps, or one app's pods",
		Example:    "  bunnysim ps\n  bunnysim ps api\n  bunnysim ps --json | jq -r '.[].name'",
		Args:       atMost(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		if len(args) == 0 {
			return inspect.Apps(ctx, s, *asJSON)
		}
		app, err := s.App(ctx, args)
		if err != nil {
			return err
		}
		return inspect.Pods(s, app, *asJSON)
	})
}

package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/session"
)

func newReset() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Delete all that the account has, data included",
		Long: "Delete all that the key's account has, and wait until its pods and volumes are gone.\n" +
			"Other accounts are left alone. In a terminal it asks first.",
		Example: "  bunnysim reset --yes\n  bunnysim reset --access-key test-checkout",
		Args:    atMost(0),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error {
		if !*yes && session.Interactive() {
			if agreed, err := s.Confirm(ctx, "Delete all apps, zones and data of this account at %s?", s.Sim.URL()); !agreed {
				return cmp.Or(err, errors.New("nothing was deleted"))
			}
		}
		return s.Sim.Reset(ctx)
	})
}

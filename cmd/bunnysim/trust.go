package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/trust"
)

func newTrust() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Have this machine trust https://APP.localhost",
		Long: "Install the running server's certificate authority in the system's trust store and the\n" +
			"browsers'. It can vouch only for local names and the emulated vendors' domains. The system\n" +
			"may ask for your password.",
		Example:           "  bunnysim trust\n  bunnysim trust --remove",
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	remove := cmd.Flags().Bool("remove", false, "take the authority out again")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error {
		if *remove {
			return trust.Remove(ctx, s)
		}
		return trust.Install(ctx, s, *yes)
	})
}

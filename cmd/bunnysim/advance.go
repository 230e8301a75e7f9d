package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/session"
)

func newAdvance() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "advance DURATION",
		Short:   "Move the platform's clock ahead, for all accounts",
		Example: "  bunnysim advance 10m   # past a rollout's deadline",
		Args:    exactly(1),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		by, err := time.ParseDuration(args[0])
		if err != nil || by <= 0 {
			return fmt.Errorf("%q must be a duration with its unit, such as 90s, 10m or 2h", args[0])
		}
		return s.Sim.Advance(ctx, by)
	})
}

package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func newWait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait [APP]",
		Short: "Wait until an app is active, or has another status",
		Long: "Wait until an app is active, or has the status that --for names. It prints nothing. The exit\n" +
			"code is 1, with the cause, after --timeout or as soon as an app that should become active is failing.",
		Example: "  terraform apply && bunnysim wait api\n  bunnysim wait api --for gone --timeout 30s",
		Args:    atMost(1),
	}
	status := cmd.Flags().String("for", string(workload.Active), "active, progressing, inactive, failing or gone")
	timeout := cmd.Flags().Duration("timeout", defaultTimeout, "how long to wait")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		return inspect.Wait(ctx, s, args, workload.Phase(strings.ToLower(*status)), *timeout)
	})
}

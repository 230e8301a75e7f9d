package main

import (
	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/doctor"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newDoctor() *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check Docker, the state file and the port, and say what to do",
		Long: "Check all that `bunnysim serve` needs, and say what to do about anything that is wrong.\n" +
			"It starts one empty pod, and removes it. The exit code is 1 if there is a fault.",
		Example: "  bunnysim doctor\n  bunnysim doctor --health   # as a container's health check",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !doctor.Run(cmd.Context(), cmd.OutOrStdout(), options) {
				return session.Failed
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&options.Addr, "addr", server.DefaultAddr, "address that the server listens on, or is to")
	cmd.Flags().StringVar(&options.DataDir, "data-dir", defaultDataDir(), "folder of the state file")
	cmd.Flags().BoolVar(&options.HealthOnly, "health", false, "check only that a server answers at --addr and reaches its runtime")
	return cmd
}

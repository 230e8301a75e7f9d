package main

import (
	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/run"
)

func newAz() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "az [flags] [--] ARGUMENT...",
		Short: "Run the Azure CLI against a server",
		Long: "Run your az against a running server. It is logged in already, knows no real cloud, and\n" +
			"has a configuration folder of its own: ~/.azure is neither read nor written.\n\n" +
			"For a script with plain az in it, use `bunnysim run -- ./deploy.sh`.",
		Example: "  bunnysim az group create -n shop -l westeurope\n" +
			"  bunnysim az containerapp logs show -g shop -n web --follow\n" +
			"  bunnysim az -- --version",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().SetInterspersed(false)
	conn, options := connectionFlags(cmd.Flags()), run.AzOptions{CADir: defaultDataDir()}
	cmd.Flags().StringVar(&options.DataDir, "data-dir", defaultDataDir(), "folder that keeps az's configuration, below az")
	cmd.Flags().BoolVar(&options.Quiet, "quiet", false, "print none of the server's warnings about apps")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Connection = *conn
		return run.Az(cmd.Context(), options, args)
	}
	return cmd
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/run"
)

func newEnv() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the variables that point clients at a server",
		Long: "Print the variables that point Terraform, Pulumi, az and the bunny CLI at a running server:\n" +
			"its addresses, its CA, and a key in place of any real one.\n\n" +
			"It sets no proxy, so a program with https://api.bunny.net written in still\n" +
			"calls the real service. Start such a program with `bunnysim run`.",
		Example: "  eval \"$(bunnysim env)\"\n" +
			"  bunnysim env --shell fish | source\n" +
			"  bunnysim env --shell powershell | Out-String | Invoke-Expression",
		Args: atMost(0),
	}
	conn := connectionFlags(cmd.Flags())
	var options run.ShellOptions
	cmd.Flags().StringVar(&options.Shell, "shell", run.UsersShell(), "sh (for bash and zsh too), fish or powershell")
	vendorFlag(cmd, &options.Vendor)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Connection, options.DataDir = *conn, defaultDataDir()
		return run.PrintVariables(cmd.Context(), cmd.OutOrStdout(), options, report)
	}
	return cmd
}

func vendorFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "vendor", "", "set only this vendor's variables, and leave the others' real")
	_ = cmd.RegisterFlagCompletionFunc("vendor", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return run.VendorNames(), cobra.ShellCompDirectiveNoFileComp
	})
}

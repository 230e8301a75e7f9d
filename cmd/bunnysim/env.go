package main

import (
	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/run"
)

func newEnv() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the variables that point clients at a server",
		Long: "Print the variables that point Terraform, Pulumi and the bunny CLI at a running server:\n" +
			"its addresses, its CA, and a key in place of any real one.\n\n" +
			"It sets no proxy, so a program with https://api.bunny.net written in still\n" +
			"calls the real service. Start such a program with `bunnysim run`.",
		Example: "  eval \"$(bunnysim env)\"\n" +
			"  bunnysim env --shell fish | source\n" +
			"  bunnysim env --shell powershell | Out-String | Invoke-Expression",
		Args: atMost(0),
	}
	conn := connectionFlags(cmd.Flags())
	shell := cmd.Flags().String("shell", run.UsersShell(), "sh (for bash and zsh too), fish or powershell")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options := run.ShellOptions{Connection: *conn, Shell: *shell, DataDir: defaultDataDir()}
		return run.PrintVariables(cmd.Context(), cmd.OutOrStdout(), options, report)
	}
	return cmd
}

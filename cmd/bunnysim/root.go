package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "bunnysim",
		Short: "A local emulator of bunny.net's Magic Containers",
		Long: "bunnysim answers the APIs of bunny.net's Magic Containers, Azure Container Apps and\n" +
			"GameLift container groups. It really runs the declared containers in local Docker,\n" +
			"probes them, and sends traffic only to ready pods.",
		Example: "  bunnysim demo    # see it work\n" +
			"  bunnysim check   # what would break in production?\n" +
			"  bunnysim serve   # point your own clients at it\n" +
			"  bunnysim up      # or deploy this folder's app file to it",
		Version:                    versionLine(),
		Args:                       noUnknownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
		PersistentPreRunE:          func(cmd *cobra.Command, _ []string) error { return readVariables(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd == root && cmd.Flags().NArg() > 0 {
			return noUnknownCommand(root, cmd.Flags().Args())
		}
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	cobra.EnableCommandSorting = false
	group("Server Commands:", stopWhenOutputCloses(newDemo()), stopWhenOutputCloses(newServe()), newRun(), newEnv(), newAz(), newClone())
	group("Project Commands:", workCommands()...)
	group("App Commands:", newUp(), newRedeploy(), newRollback(), newPs(), newDescribe(), newLogs(), newEvents(), newVisits(), newPurge(), newExec(), newPortForward(), newDown())
	group("Commands for Tests:", newWait(), newURL(), newFault(), newAdvance(), newReset())
	root.AddCommand(newDoctor(), newPrune(), newVersion())
	return root
}

func noUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("there is no command %q; did you mean `%s`?", args[0], strings.Join(near, "` or `"))
	}
	return fmt.Errorf("there is no command %q; `%s --help` lists them", args[0], root.CommandPath())
}

// atMost names the first argument that is too many, and shows the command's usage.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("the argument %q is one too many: the usage is `%s`", args[n], cmd.UseLine())
		}
		return nil
	}
}

// exactly is atMost, and also refuses too few.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return fmt.Errorf("an argument is missing: the usage is `%s`", cmd.UseLine())
		}
		return atMost(n)(cmd, args)
	}
}

// readVariables gives each setting that was left out the value of its BUNNYSIM_* variable.
// Settings describe a server, and mean the same to every command. Other flags say
// what one command is to do, such as `prune --volumes`, and must be typed.
func readVariables(flags *pflag.FlagSet) (err error) {
	ofServer := newServe().Flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		if ofServer.Lookup(flag.Name) == nil && flag.Name != "url" && flag.Name != "ca-dir" {
			return
		}
		name := "BUNNYSIM_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if problem := flags.Set(flag.Name, value); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, problem))
			}
		}
	})
	return err
}

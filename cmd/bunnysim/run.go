package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bunnysim/bunnysim/internal/run"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newRun() *cobra.Command {
	options := run.Options{Server: server.Defaults()}
	options.Server.Version = ownVersion()
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a command against the emulator, with no edit to it",
		Long: "Run a command against a throwaway server, or the one at --url. The command gets the\n" +
			"clients' variables, a made-up key in place of any real one, and a proxy that leads\n" +
			"https://api.bunny.net and the endpoints' names to the emulator. Refused requests are\n" +
			"printed with their reasons, and the exit code is the command's.\n\n" +
			"A program that ignores proxy variables still reaches the real service.",
		Example: "  bunnysim run -- ./deploy.sh\n" +
			"  bunnysim run --runtime sim --time-scale 60 -- terraform test\n" +
			"  bunnysim run --url " + session.DefaultURL + " -- python3 deploy.py",
	}
	flags, platform := cmd.Flags(), pflag.NewFlagSet("platform", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	conn := connectionFlags(flags)
	conn.URL = ""
	flags.Lookup("url").DefValue, flags.Lookup("url").Usage = "", "use the server at this URL, and start none"
	flags.StringVar(&options.Server.CADir, "ca-dir", defaultDataDir(), "folder of the local CA")
	platformFlags(platform, &options.Server)
	platform.BoolVarP(&options.Verbose, "verbose", "v", false, "print all of the server's log, not only its warnings")
	flags.AddFlagSet(platform)

	// This comes before the variables are read: those may be meant for other commands.
	var typed []string
	cmd.Args = func(_ *cobra.Command, args []string) error {
		platform.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				typed = append(typed, flag.Name)
			}
		})
		if len(args) == 0 {
			return errors.New("name a command to run, as in `bunnysim run -- ./deploy.sh`")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if conn.URL != "" && len(typed) > 0 {
			return fmt.Errorf("--%s is for a throwaway server, but --url or BUNNYSIM_URL names the one at %s", typed[0], conn.URL)
		}
		options.Connection = *conn
		return run.Command(cmd.Context(), options, args)
	}
	return cmd
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a command to run, as in `bunnysim run -- ./deploy.sh`")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	conn := throwawayFlags(cmd, &options.Server)
	flags.StringVar(&options.Server.CADir, "ca-dir", defaultDataDir(), "folder of the local CA")
	flags.BoolVarP(&options.Verbose, "verbose", "v", false, "print all of a throwaway server's log, not only its warnings")
	vendorFlag(cmd, &options.Vendor)
	strictFlags(cmd, &options.FindingPolicy)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Connection = *conn
		return run.Command(cmd.Context(), options, args)
	}
	return cmd
}

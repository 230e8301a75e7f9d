package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/check"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// checkTimeScale shortens the default probes' ten seconds to one. A starting process still gets its time in full.
const checkTimeScale = 10

func newCheck() *cobra.Command {
	var (
		options  check.Options
		envFiles []string
		config   = server.Defaults()
	)
	cmd := &cobra.Command{
		Use:        "check [FILE]",
		SuggestFor: []string{"lint", "test", "validate", "verify"},
		Short:      "Rehearse an app, and say what would break in production",
		Long: "Rehearse an app file on a throwaway server or, with --app, an app that is running. It reads\n" +
			"the configuration, starts the app, visits it through the CDN as two visitors, rolls it out\n" +
			"under traffic, and stops it. It sends only GET requests, to / and to each --path.\n\n" +
			"The exit code is 1 if a step fails or a finding is an error.",
		Example: "  bunnysim check\n" +
			"  bunnysim check --path /login --ignore separate-volumes --junit report.xml\n" +
			"  bunnysim check --app api --json | jq '.findings[].code'",
		Args:              atMost(1),
		ValidArgsFunction: completeAppFile,
	}
	flags := cmd.Flags()
	app := flags.String("app", "", "check this running app, however it was deployed, and leave it running")
	flags.BoolVarP(&options.Yes, "yes", "y", false, "with --app, replace the app's pods without asking")
	flags.StringArrayVar(&options.Paths, "path", nil, "visit this path too")
	ignoreFlag(cmd, &options.FindingPolicy)
	flags.BoolVar(&options.JSON, "json", false, "print the report as JSON")
	flags.StringVar(&options.JUnit, "junit", "", "also write the report to this `FILE`, as JUnit XML")
	flags.DurationVar(&options.Timeout, "timeout", defaultTimeout, "how long each step may wait for the pods; 0 is for ever")
	verbose := flags.BoolP("verbose", "v", false, "print the app's events too")
	envFileFlag(flags, &envFiles)
	config.TimeScale, config.Version = checkTimeScale, ownVersion()
	conn := throwawayFlags(cmd, &config)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Quiet, options.Platform = !*verbose, config.Platform
		if err := options.Validate(); err != nil {
			return err
		}
		if !flags.Changed("app") {
			file, err := deploy.Load(append(args, ".")[0], envFiles, display.On(cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			return onServerOrThrowaway(cmd, conn, config, func(ctx context.Context, s session.Session) error {
				return check.File(ctx, s, file, options)
			})
		}
		if len(args)+len(envFiles) > 0 {
			return errors.New("--app checks an app as it runs, so it takes no file")
		}
		conn.URL = cmp.Or(conn.URL, session.DefaultURL)
		return onServer(cmd, conn, func(ctx context.Context, s session.Session) error {
			running, err := s.App(ctx, []string{*app})
			if err != nil {
				return err
			}
			return check.App(ctx, s, running, options)
		})
	}
	return cmd
}

// strictFlags let a finding fail a command other than check.
func strictFlags(cmd *cobra.Command, policy *session.FindingPolicy) {
	cmd.Flags().BoolVar(&policy.Strict, "strict", false, "exit with 1 if a finding is an error")
	ignoreFlag(cmd, policy)
}

func ignoreFlag(cmd *cobra.Command, policy *session.FindingPolicy) {
	cmd.Flags().Var(&policy.Ignore, "ignore", "accept the findings with this code")
	_ = cmd.RegisterFlagCompletionFunc("ignore", func(*cobra.Command, []string, string) (codes []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, code := range workload.FindingCodes() {
			codes = append(codes, cobra.CompletionWithDesc(string(code), string(code.Severity())))
		}
		return codes, cobra.ShellCompDirectiveNoFileComp
	})
}

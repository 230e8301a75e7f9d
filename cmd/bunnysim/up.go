package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

const defaultTimeout = 5 * time.Minute

func newUp() *cobra.Command {
	var (
		envFiles []string
		dryRun   bool
		options  deploy.Options
	)
	cmd := &cobra.Command{
		Use:        "up [FILE]",
		SuggestFor: []string{"deploy", "apply", "create"},
		Short:      "Create or update an app from a file, and wait until it serves",
		Long: "Create or update a Magic Containers app, and wait until it serves. FILE is the official\n" +
			"CLI's bunny.jsonc, a template's bunny.json, or the API's request in JSON or YAML; by\n" +
			"default, the one in this folder. Dockerfiles are built first. The file is never changed.",
		Example: "  bunnysim up\n" +
			"  bunnysim up deploy/app.yaml --env-file .env --env-file db=db.env\n" +
			"  bunnysim up --json | jq -r '.urls[0]'",
		Args:              atMost(1),
		ValidArgsFunction: completeAppFile,
	}
	envFileFlag(cmd.Flags(), &envFiles)
	cmd.Flags().StringVar(&options.Platform, "platform", "", "build Dockerfiles for this platform; bunny.net runs only linux/amd64")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the file as the API's request; needs no server, so the API checks nothing")
	cmd.Flags().BoolVar(&options.DeleteVolumes, "delete-volumes", false, "delete the volumes that the file no longer has, with their data")
	rolloutFlags(cmd, &options)
	load := func(args []string) (*appfile.File, error) {
		return deploy.Load(append(args, ".")[0], envFiles, display.On(cmd.ErrOrStderr()))
	}
	up := withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		file, err := load(args)
		if err != nil {
			return err
		}
		return deploy.Deployer{Session: s, Options: options}.Up(ctx, file)
	}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !dryRun {
			return up(cmd, args)
		}
		file, err := load(args)
		if err != nil {
			return err
		}
		return display.On(cmd.OutOrStdout()).JSON(file.Request(), true)
	}
	return cmd
}

// rolloutFlags are those of a command that starts a rollout.
func rolloutFlags(cmd *cobra.Command, options *deploy.Options) {
	flags := cmd.Flags()
	flags.DurationVar(&options.Timeout, "timeout", defaultTimeout, "how long to wait for the pods; 0 is for ever")
	flags.BoolVar(&options.JSON, "json", false, "print the app as JSON at the end")
	strictFlags(cmd, &options.FindingPolicy)
}

func envFileFlag(flags *pflag.FlagSet, envFiles *[]string) {
	flags.StringArrayVar(envFiles, "env-file", nil, "set the variables in `[CONTAINER=]FILE`, by default in the first container")
}

func completeAppFile(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"json", "jsonc", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}

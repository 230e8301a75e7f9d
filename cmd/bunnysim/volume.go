package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/transfer"
)

func newVolume() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "volume",
		SuggestFor: []string{"volumes", "backup", "restore"},
		Short:      "Reset, export or import a volume's data",
		Long:       "Reset, export or import a volume's data. The app is stopped meanwhile, and started again.",
		Example: "  bunnysim volume export notes seeded.tar\n  bunnysim volume reset notes --yes\n" +
			"  bunnysim volume import notes seeded.tar --yes",
		Args: noUnknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var yes, live bool
	reset := volumeCommand("reset [APP]", "Delete a volume's data", 0,
		func(ctx context.Context, v transfer.Volume, _ []string) error { return v.Reset(ctx, yes) })
	export := volumeCommand("export [APP] FILE", "Write a volume's data to a new tar file, or with - to the output", 1,
		func(ctx context.Context, v transfer.Volume, file []string) error { return v.Export(ctx, file[0], live) })
	restore := volumeCommand("import [APP] FILE", "Replace a volume's data with a tar file, or with - from the input", 1,
		func(ctx context.Context, v transfer.Volume, file []string) error { return v.Import(ctx, file[0], yes) })
	reset.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	restore.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	export.Flags().BoolVar(&live, "live", false, "leave the app running; a database's files may then not fit together")
	cmd.AddCommand(reset, export, restore)
	return cmd
}

// volumeCommand takes an app, which may be left out, and then so many files.
func volumeCommand(use, short string, files int, run func(ctx context.Context, v transfer.Volume, files []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: func(cmd *cobra.Command, args []string) error {
		if len(args) == files {
			return nil
		}
		return exactly(files+1)(cmd, args)
	}}
	name := cmd.Flags().String("volume", "", "the volume's name (default: the only one)")
	instance := cmd.Flags().String("instance", "", "one pod's instance of it, by the start of its ID")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		app, err := s.App(ctx, args[:len(args)-files])
		if err != nil {
			return err
		}
		volume, err := transfer.FindVolume(s, app, *name, *instance)
		if err != nil {
			return err
		}
		return run(ctx, volume, args[len(args)-files:])
	})
}

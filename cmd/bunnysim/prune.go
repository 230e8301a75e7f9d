package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/doctor"
)

func newPrune() *cobra.Command {
	var options doctor.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove what dead instances left in Docker and on disk",
		Long: "Remove the containers and networks of instances whose process is known to have ended.\n" +
			"An instance that is live, or may be, is left alone. No state file is changed, so the\n" +
			"next start of a pruned instance builds its pods again. The temporary folder of a killed\n" +
			"`run`, `check` or `demo` goes too.",
		Example: "  bunnysim prune --dry-run\n  bunnysim prune --volumes --instance 0a1b2c3d4e5f",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("instance") && options.Instance == "" {
				return errors.New("--instance is empty: name one, or leave the flag out to prune all")
			}
			return doctor.Prune(cmd.Context(), cmd.OutOrStdout(), options)
		},
	}
	cmd.Flags().StringVar(&options.Instance, "instance", "", "look only at the instance with this ID")
	cmd.Flags().BoolVar(&options.Volumes, "volumes", false, "also delete apps' volumes and their data, even of an instance that was only stopped")
	cmd.Flags().BoolVar(&options.Files, "files", false, "also delete the Storage files, databases and pushed images of the stopped server in --data-dir")
	cmd.Flags().StringVar(&options.DataDir, "data-dir", defaultDataDir(), "folder of the state file, for --files")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be removed, and remove nothing")
	return cmd
}

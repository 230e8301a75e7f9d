package main

import (
	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/scaffold"
)

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a bunny.jsonc from a Compose file or a Dockerfile",
		Long: "Write the official CLI's bunny.jsonc beside a Compose file or a Dockerfile; by default, the\n" +
			"one in this folder. Values from .env stay there. No file is overwritten.",
		Example: "  bunnysim init\n  bunnysim init api/Dockerfile",
		Args:    atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			written, notes, err := scaffold.Write(append(args, ".")[0])
			if err != nil {
				return err
			}
			screen := display.On(cmd.ErrOrStderr())
			for _, note := range notes {
				screen.Note("%s", note)
			}
			screen.Done("Wrote %s; `bunnysim check` tries it", written)
			return nil
		},
	}
}

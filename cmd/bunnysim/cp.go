package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/transfer"
)

func newCp() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "cp SOURCE DESTINATION",
		SuggestFor: []string{"copy"},
		Short:      "Copy files into or out of a container",
		Long: "Copy a file or folder into or out of a container, whose path is written [APP]:/PATH.\n" +
			"It needs no tool in the image, and also reads a container that has crashed.",
		Example:           "  bunnysim cp seed.sql notes:/tmp -c db\n  bunnysim cp :/app/report.pdf .   # the app of this folder",
		Args:              exactly(2),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	pod := cmd.Flags().String("pod", "", "the pod, by the start of its ID (default: the oldest ready one)")
	container := cmd.Flags().StringP("container", "c", "", "the container (default: the first)")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		remote, local := args[0], args[1]
		if inContainer(remote) == inContainer(local) {
			return errors.New("exactly one of the two must be [APP]:/PATH, as in `bunnysim cp seed.sql notes:/tmp`")
		} else if inContainer(local) {
			remote, local = local, remote
		}
		name, path, _ := strings.Cut(remote, ":")
		app, err := s.App(ctx, slices.DeleteFunc([]string{name}, func(name string) bool { return name == "" }))
		if err != nil {
			return err
		}
		place := client.Place{App: app.ID, Container: *container, Path: path}
		if place.Pod, err = session.PodID(app, *pod); err != nil {
			return err
		}
		if remote == args[0] {
			return transfer.CopyOut(ctx, s.Sim, place, local)
		}
		return transfer.CopyIn(ctx, s.Sim, local, place)
	})
}

// inContainer tells APP:/PATH from ./a:/b, and on Windows from C:/a.
func inContainer(argument string) bool {
	app, _, ok := strings.Cut(argument, ":/")
	return ok && !strings.ContainsAny(app, `/\:`) && filepath.VolumeName(argument) == ""
}

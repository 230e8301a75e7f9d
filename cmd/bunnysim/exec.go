package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newExec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [APP] -- COMMAND [ARG...]",
		Short: "Run a command in one of an app's containers",
		Long: "Run a command in one of an app's containers, with this one's input and output, and exit\n" +
			"with its code. In a terminal, the command gets one too, of the same size.",
		Example: "  bunnysim exec api -- sh\n" +
			"  bunnysim exec api -c redis -- redis-cli dbsize\n" +
			"  bunnysim exec api --fresh -- npm run migrate\n" +
			"  bunnysim exec api -c db -- psql < dump.sql",
	}
	var named []string
	var command inspect.Command
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		start := cmd.ArgsLenAtDash()
		if start != 0 {
			start = min(1, len(args))
		}
		if named, command.Args = args[:start], args[start:]; len(command.Args) == 0 {
			return errors.New("name a command, as in `bunnysim exec api -- sh`")
		}
		return nil
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before a command that has flags, as in `bunnysim exec api -- ls -l`", err)
	})
	flags := cmd.Flags()
	flags.StringVar(&command.Pod, "pod", "", "the pod, by the start of its ID (default: the oldest ready one)")
	flags.StringVarP(&command.Container, "container", "c", "", "the container (default: the first)")
	flags.BoolVarP(&command.NoTTY, "no-tty", "T", false, "give the command no terminal")
	flags.BoolVar(&command.Fresh, "fresh", false, "run it in a new container with that one's image, variables and volumes, even while it crashes")
	// Docker's -i and -t are accepted, since they ask for what happens anyway.
	flags.BoolP("interactive", "i", false, "")
	flags.BoolP("tty", "t", false, "")
	flags.Lookup("interactive").Hidden, flags.Lookup("tty").Hidden = true, true
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error {
		app, err := s.App(ctx, named)
		if err != nil {
			return err
		}
		return inspect.Exec(ctx, s, app, command)
	})
}

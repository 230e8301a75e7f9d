package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newPortForward() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "port-forward APP [LOCAL:]PORT...",
		Short: "Reach a pod's TCP ports from this machine",
		Long: "Listen on loopback until interrupted, and lead each connection to a port of one of an app's\n" +
			"pods. The port needs no endpoint, and may be open on the pod's loopback alone. New\n" +
			"connections find the new pods after a rollout.",
		Example: "  bunnysim port-forward api 6379\n" +
			"  bunnysim port-forward api 15432:5432\n" +
			"  bunnysim port-forward api :5432      # on any free port",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("name an app and a port, as in `bunnysim port-forward api 6379`")
			}
			return nil
		},
	}
	pod := cmd.Flags().String("pod", "", "the pod, by the start of its ID (default: the oldest ready one)")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		app, err := s.App(ctx, args)
		if err != nil {
			return err
		}
		return inspect.PortForward(ctx, s, app, *pod, args[1:])
	})
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newEvents() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "events [APP]",
		Short:   "Print what happened to one app, or to all",
		Example: "  bunnysim events -f\n  bunnysim events api --json | jq 'select(.warning)'",
		Args:    atMost(1),
	}
	o := feedFlags(cmd, "events")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		if len(args) == 0 {
			return inspect.Events(ctx, s, nil, *o)
		}
		app, err := s.App(ctx, args)
		if err != nil {
			return err
		}
		return inspect.Events(ctx, s, &app, *o)
	})
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newFault() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Make API requests, a region or a pod fail",
		Example: "  bunnysim fault add --method POST --path '/mc/apps*' --status 503 --count 2\n" +
			"  bunnysim fault region-down DE\n" +
			"  bunnysim fault kill api",
		Args:                       noUnknownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SuggestionsMinimumDistance: 2,
	}
	simple := func(use, short string, args int, do func(context.Context, *client.Client, []string) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: exactly(args), ValidArgsFunction: cobra.NoFileCompletions}
		return withSession(sub, func(ctx context.Context, s session.Session, args []string) error { return do(ctx, s.Sim, args) })
	}
	cmd.AddCommand(newFaultAdd(), newFaultList(),
		simple("remove ID", "Remove one fault of requests", 1, func(ctx context.Context, sim *client.Client, args []string) error {
			return sim.DeleteFault(ctx, args[0])
		}),
		simple("clear", "Remove all faults of requests", 0, func(ctx context.Context, sim *client.Client, _ []string) error {
			return sim.ClearFaults(ctx)
		}),
		simple("region-down REGION", "Fail a region for this account", 1, func(ctx context.Context, sim *client.Client, args []string) error {
			return sim.RegionDown(ctx, args[0])
		}),
		simple("region-up REGION", "Bring a region back", 1, func(ctx context.Context, sim *client.Client, args []string) error {
			return sim.RegionUp(ctx, args[0])
		}),
		newFaultKill())
	return cmd
}

func newFaultAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add",
		Short: "Make requests to a vendor's API fail or wait, and print the fault's ID",
		Example: "  bunnysim fault add --path '/mc/*' --status 429 --retry-after 2 --count 3\n" +
			"  bunnysim fault add --method POST --drop --after   # it takes effect, and the answer is lost",
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var fault api.Fault
	flags := cmd.Flags()
	flags.StringVar(&fault.Method, "method", "", "only requests with this method")
	flags.StringVar(&fault.Path, "path", "", "only requests to this path, in which * stands for any text")
	flags.IntVar(&fault.Status, "status", 0, "answer with this status, from 400 to 599")
	flags.StringVar(&fault.Message, "message", "", "the error's text")
	flags.IntVar(&fault.RetryAfter, "retry-after", 0, "send Retry-After with so many seconds")
	flags.BoolVar(&fault.Drop, "drop", false, "close the connection without an answer")
	delay := flags.Duration("delay", 0, "wait so long first")
	flags.BoolVar(&fault.After, "after", false, "let the request take effect before it fails")
	flags.IntVar(&fault.Count, "count", 0, "hit only so many requests (default: all)")
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error {
		if fault.DelayMs = int(delay.Milliseconds()); fault.Status == 0 && !fault.Drop && fault.DelayMs == 0 {
			return errors.New("say what is to happen, with --status, --drop or --delay")
		}
		added, err := s.Sim.AddFault(ctx, fault)
		if err == nil {
			s.Out.Say("%s", added.ID)
		}
		return err
	})
}

func newFaultList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the faults of requests, with their hits",
		Args: atMost(0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	return withSession(cmd, func(ctx context.Context, s session.Session, _ []string) error { return inspect.Faults(ctx, s, *asJSON) })
}

func newFaultKill() *cobra.Command {
	cmd := &cobra.Command{Use: "kill [APP]", Short: "Kill one of an app's pods, with no grace period, and print its ID", Args: atMost(1)}
	prefix := cmd.Flags().String("pod", "", "the pod, by the start of its ID (default: the oldest)")
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		if len(app.Status.Pods) == 0 {
			return fmt.Errorf("%s has no pods", app.Name)
		}
		pod, err := session.PodID(app, cmp.Or(*prefix, app.Status.Pods[0].ID))
		if err == nil {
			err = s.Sim.KillPod(ctx, app.ID, pod)
		}
		if err == nil {
			s.Out.Say("%s", pod)
		}
		return err
	})
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newLogs() *cobra.Command {
	var format display.LogFormat
	cmd := &cobra.Command{
		Use:   "logs [APP]",
		Short: "Print what an app's containers wrote, from all its pods",
		Example: "  bunnysim logs api -f\n" +
			"  bunnysim logs api --previous         # the run that crashed\n" +
			"  bunnysim logs api -c redis -n 20",
		Args: atMost(1),
	}
	o := feedFlags(cmd, "lines")
	cmd.Flags().BoolVarP(&o.Previous, "previous", "p", false, "only each container's last run that ended")
	cmd.Flags().BoolVarP(&format.Timestamps, "timestamps", "t", false, "show when each line was written")
	cmd.Flags().BoolVar(&format.Bare, "no-prefix", false, "leave out the region, pod and container")
	return withApp(cmd, func(ctx context.Context, s session.Session, app control.App) error {
		return inspect.Logs(ctx, s, app, *o, format)
	})
}

func feedFlags(cmd *cobra.Command, items string) *inspect.FeedOptions {
	o, flags := &inspect.FeedOptions{}, cmd.Flags()
	flags.BoolVarP(&o.Follow, "follow", "f", false, "go on with new "+items+" until interrupted")
	flags.IntVarP(&o.Tail, "tail", "n", -1, "start with only the last so many "+items)
	flags.Lookup("tail").DefValue = "all"
	flags.Var(&o.Since, "since", "only the "+items+" since this time, or of the last so long, such as 10m")
	flags.StringVar(&o.Pod, "pod", "", "only this pod's, by the start of its ID")
	flags.StringVarP(&o.Container, "container", "c", "", "only this container's")
	flags.StringVar(&o.Region, "region", "", "only this region's")
	flags.BoolVar(&o.JSON, "json", false, "print a JSON object a line")
	return o
}

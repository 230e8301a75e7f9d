package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/inspect"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newVisits() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "visits [APP | ZONE]",
		SuggestFor: []string{"cdn", "cache", "requests"},
		Short:      "Print what the CDN did with the latest requests, and why",
		Example:    "  bunnysim visits -f\n  bunnysim visits api --tail 1 --headers\n  bunnysim visits --json | jq 'select(.cache == \"HIT\")'",
		Args:       atMost(1),
	}
	var o inspect.VisitOptions
	cmd.Flags().BoolVarP(&o.Follow, "follow", "f", false, "go on printing new visits")
	cmd.Flags().IntVar(&o.Tail, "tail", 20, "print only the last so many of the kept visits; -1 prints all")
	cmd.Flags().BoolVar(&o.Headers, "headers", false, "also print the cache's key, and the headers on both sides")
	cmd.Flags().BoolVar(&o.JSON, "json", false, "print a JSON object a line")
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		return inspect.Visits(ctx, s, strings.Join(args, ""), o)
	})
}

func newPurge() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "purge [APP | ZONE]",
		Short:   "Empty the CDN's cache for one app or pull zone, or for all",
		Example: "  bunnysim purge\n  bunnysim purge api",
		Args:    atMost(1),
	}
	return withSession(cmd, func(ctx context.Context, s session.Session, args []string) error {
		return inspect.Purge(ctx, s, strings.Join(args, ""))
	})
}

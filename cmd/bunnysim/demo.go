package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bunnysim/bunnysim/internal/demo"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
)

func newDemo() *cobra.Command {
	config := server.Defaults()
	config.Throwaway = true
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Deploy a built-in app to three regions, and watch its probes act",
		Long: "Start a server, and deploy a built-in app to three regions. The app's page has buttons\n" +
			"that make a pod unready, unhealthy or crash. It needs Docker, and no account, network\n" +
			"or image. Nothing is kept when it stops.",
		Example: "  bunnysim demo",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.DataDir, err = os.MkdirTemp("", session.ThrowawayPrefix); err != nil {
				return err
			}
			defer os.RemoveAll(config.DataDir)
			if !cmd.Flags().Changed("addr") && !demo.IsFree(cmd.Context(), config.Addr) {
				config.Addr = "127.0.0.1:0"
			}
			return withServer(cmd, config, func(s *server.Server) error {
				return demo.Deploy(cmd.Context(), cmd.OutOrStdout(), s, config.AccessKey)
			})
		},
	}
	cmd.Flags().StringVar(&config.Addr, "addr", config.Addr, "address to listen on; a free port if the default is taken")
	cmd.Flags().StringVar(&config.AccessKey, "access-key", "", "the key that clients and the dashboard must send (default: any key)")
	cmd.Flags().StringVar(&config.Pull, "pull", config.Pull, "when to ask a registry for the images of apps that you add: missing, policy or never")
	return cmd
}

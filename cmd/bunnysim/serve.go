package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

func newServe() *cobra.Command {
	config := server.Defaults()
	cmd := &cobra.Command{
		Use:        "serve",
		SuggestFor: []string{"start"},
		Short:      "Run the emulator",
		Long: "Run the emulator until it is interrupted. A clean stop removes its containers and\n" +
			"keeps apps and volumes for the next start.\n\n" +
			"Each flag is also a variable: --time-scale is BUNNYSIM_TIME_SCALE.",
		Example: "  bunnysim serve\n  bunnysim serve --runtime sim --time-scale 60   # no Docker, a minute a second",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withServer(cmd, config, func(s *server.Server) error {
				greet(cmd, s, config)
				return nil
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Addr, "addr", config.Addr, "address to listen on; port 0 picks one")
	flags.StringVar(&config.TLSAddr, "tls-addr", "", "address to serve the same on over TLS (default: a free port, remembered)")
	flags.StringVar(&config.DataDir, "data-dir", defaultDataDir(), "folder of the state file")
	flags.StringVar(&config.Seed, "seed", "", "a snapshot to load, unless the state already has a configuration")
	flags.StringVar(&config.AccessKey, "access-key", "", "the key that clients must send (default: any key)")
	flags.StringSliceVar(&config.AllowHosts, "allow-host", nil, "a host name, besides loopback's, that clients may call the API by")
	flags.StringVar(&config.AnycastAddr, "anycast-addr", config.AnycastAddr, "IP address that Anycast endpoints listen on")
	flags.StringVar(&config.AnycastPorts, "anycast-ports", "", "range that Anycast endpoints listen in, such as 30000-30019")
	flags.BoolVar(&config.FollowImages, "follow-images", false, "redeploy an app whenever a build moves a tag that it uses")
	platformFlags(flags, &config)
	return cmd
}

// platformFlags say how the emulated platform behaves, for any command that starts one.
func platformFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringVar(&config.Runtime, "runtime", config.Runtime, "docker runs the containers; sim runs nothing")
	flags.Float64Var(&config.TimeScale, "time-scale", config.TimeScale, "divide the platform's waits by this")
	flags.StringVar(&config.Plan, "plan", config.Plan, "account limits: standard, trial or unlimited")
	flags.StringVar(&config.Pull, "pull", config.Pull, "when to ask a registry: missing, policy or never")
	flags.StringVar(&config.Dial, "dial", config.Dial, "how to reach pods: auto, direct or relay")
	flags.StringSliceVar((*[]string)(&config.Lenient), "lenient", nil, "be gentler than the platform in these ways: cdn, drain, limits, sdk, health, roles")
	flags.StringSliceVar(&config.AllowOrigins, "allow-origin", nil, "a host, with or without a port, that a pull zone may really fetch from")
	flags.StringVar(&config.OCIRuntime, "oci-runtime", "", "run apps' containers with this OCI runtime of Docker's, such as runsc for gVisor")
	flags.StringVar(&config.Platform, "platform", "", "run this variant of apps' images: linux/amd64 or linux/arm64 (default: the Docker engine's own)")
	flags.IntVar(&config.MaxPods, "max-pods", config.MaxPods, "most pods to run at once; 0 is no cap")
	flags.Lookup("max-pods").DefValue = "64, and none on sim"
	flags.IntVar(&config.WarmPods, "warm-pods", config.WarmPods, "sandboxes to build ahead, so that pods start faster; 0 is none")
	flags.Lookup("warm-pods").DefValue = "one, and up to 8 after a burst"
}

// withServer starts a server, calls started, and serves until the command is interrupted.
func withServer(cmd *cobra.Command, config server.Config, started func(*server.Server) error) error {
	config.Log = slog.New(telemetry.NewConsole(cmd.ErrOrStderr(), display.InColour(cmd.ErrOrStderr())))
	config.Version = ownVersion()
	s, err := server.Start(cmd.Context(), config)
	if err != nil {
		return err
	}
	if err = started(s); err == nil {
		select {
		case err = <-s.Failed():
		case <-cmd.Context().Done():
		}
	}
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	if err == nil {
		config.Log.Info("stopping; interrupt again to leave the containers running")
	}
	return errors.Join(err, s.Close())
}

func greet(cmd *cobra.Command, s *server.Server, config server.Config) {
	runs, key := "Apps run in Docker.", session.DefaultKey
	if config.Runtime == server.Sim {
		runs = "Apps are simulated: nothing really runs."
	}
	if config.AccessKey != "" {
		key = "<your --access-key>"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "bunnysim is listening on %s\nOpen that in a browser for the dashboard.\n%s Point a client here with:\n\n"+
		"  export BUNNYNET_API_URL=%[1]s\n  export BUNNYNET_API_KEY=%[3]s\n\n", s.URL(), runs, key)
}

// defaultDataDir is in the user's state folder, or empty if there is none.
func defaultDataDir() string {
	base := os.Getenv("XDG_STATE_HOME")
	switch home, err := os.UserHomeDir(); {
	case filepath.IsAbs(base):
	case err != nil:
		return ""
	case runtime.GOOS == "darwin":
		base = filepath.Join(home, "Library", "Application Support")
	case runtime.GOOS == "windows":
		base = filepath.Join(home, "AppData", "Local")
	default:
		base = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(base, "bunnysim")
}

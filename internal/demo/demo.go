// Package demo deploys the built-in app of `bunnysim demo`.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"path"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const port = 8080

// IsFree reports whether a server could listen on addr.
func IsFree(ctx context.Context, addr string) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	return err == nil && listener.Close() == nil
}

// Deploy creates the app on a server, waits until it serves, and says where.
func Deploy(ctx context.Context, out io.Writer, s *server.Server, accessKey string) error {
	c := client.New(s.URL(), cmp.Or(accessKey, session.DefaultKey))
	defer c.Close()
	fmt.Fprintf(out, "bunnysim is listening on %s\nDeploying the demo app to Frankfurt, New York and Singapore.\n\n", s.URL())
	image, err := s.AgentImage(ctx)
	if err != nil {
		return fmt.Errorf("the demo runs in Docker: %w\n`bunnysim doctor` says what to do", err)
	}
	id, err := c.CreateApp(ctx, request(image))
	if err != nil {
		return err
	}
	key := workload.Key{Account: state.DefaultAccount, ID: id}
	if err := s.Engine.Await(ctx, func() bool { return s.Engine.Status(key).Phase == workload.Active }); err != nil {
		return err
	}
	app, err := c.App(ctx, id)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe demo app is at http://%s\nThe dashboard is at %s/#/apps/%s\n", app.DisplayEndpoint.Address, s.URL(), id)
	if accessKey != "" {
		fmt.Fprintln(out, "It asks for the key that --access-key or BUNNYSIM_ACCESS_KEY gave.")
	}
	fmt.Fprint(out, "Press the app's buttons, and watch the probes act there and below. Ctrl-C removes it all.\n\n")
	return nil
}

func request(image workload.Image) mc.AppRequest {
	// The probes are quick, so that a button shows its effect within seconds.
	probe := func(path string, period, failures int) *mc.Probe {
		return &mc.Probe{
			InitialDelaySeconds: new(1),
			PeriodSeconds:       new(period),
			FailureThreshold:    new(failures),
			HTTPGet:             &mc.HTTPProbe{Request: mc.HTTPProbeRequest{Path: path, Port: port}},
		}
	}
	return mc.AppRequest{
		Name:           "demo",
		RuntimeType:    mc.RuntimeShared,
		AutoScaling:    &mc.AutoScaling{Min: 1, Max: 1},
		RegionSettings: mc.RegionSettingsRequest{Required: []string{"DE", "NY", "SG"}},
		Containers: []mc.ContainerRequest{{
			Name:            "web",
			ImageRegistryID: "1155",
			ImageNamespace:  path.Base(path.Dir(image.Repository)),
			ImageName:       path.Base(image.Repository),
			ImageTag:        image.Tag,
			ImagePullPolicy: mc.PullIfNotPresent,
			EntryPoint:      mc.EntryPoint{ArgumentsArray: []string{"demo"}},
			Probes: mc.Probes{
				Startup:   probe("/healthz/startup", 1, 30),
				Readiness: probe("/healthz/ready", 1, 2),
				Liveness:  probe("/healthz/live", 2, 3),
			},
			Endpoints: []mc.EndpointRequest{{
				DisplayName: "www",
				CDN:         &mc.CDNRequest{PortMappings: []mc.PortMapping{{ContainerPort: port}}},
			}},
		}},
	}
}

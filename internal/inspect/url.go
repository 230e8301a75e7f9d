package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/session"
)

// Address returns where one of an app's endpoints is reached: a URL, or the host
// and port of a TCP or UDP one. With no name, it is the first that speaks HTTP, or else the first.
func Address(ctx context.Context, s session.Session, app control.App, endpoint string) (string, error) {
	known, err := endpointNames(ctx, s, app)
	if err != nil {
		return "", err
	}
	var names, addresses []string
	for _, route := range app.Routes {
		if len(route.Hosts) > 0 {
			zone, _, _ := strings.Cut(route.Hosts[0], ".")
			names, addresses = append(names, cmp.Or(known[zone], route.Name)), append(addresses, app.URLs[len(addresses)])
		}
	}
	for _, port := range app.Ports {
		names, addresses = append(names, port.Name), append(addresses, port.Address)
	}
	switch i := slices.Index(names, endpoint); {
	case len(addresses) == 0:
		return "", fmt.Errorf("%s has no endpoint; `bunnysim port-forward` reaches a port without one", app.Name)
	case endpoint == "":
		return addresses[0], nil
	case i >= 0:
		return addresses[i], nil
	}
	return "", fmt.Errorf("%s has no endpoint %q; it has %s", app.Name, endpoint, strings.Join(names, ", "))
}

// endpointNames maps pull zones to their Magic Containers endpoints: a CDN endpoint's route has only its zone's name.
func endpointNames(ctx context.Context, s session.Session, app control.App) (map[string]string, error) {
	if app.Kind != mc.Kind {
		return nil, nil
	}
	stored, err := s.Sim.App(ctx, app.ID)
	names := map[string]string{}
	for _, c := range stored.Containers {
		for _, endpoint := range c.Endpoints {
			zone, _, _ := strings.Cut(endpoint.PublicHost, ".")
			names[zone] = endpoint.DisplayName
		}
	}
	return names, err
}

package docker_test

import (
	"context"
	"errors"
	"testing"

	"github.com/docker/docker/api/types/network"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
)

type networkWith map[string]network.EndpointResource

func (n networkWith) NetworkInspect(context.Context, string, network.InspectOptions) (network.Inspect, error) {
	return network.Inspect{Containers: n}, nil
}

func TestOnlyAnEmptyNetworkWithActiveEndpointsIsMiscounted(t *testing.T) {
	active := errors.New("error while removing network: network ours id 1 has active endpoints")
	if !docker.IsMiscounted(t.Context(), networkWith{}, "1", active) {
		t.Error("an empty network was believed to have endpoints")
	}
	if docker.IsMiscounted(t.Context(), networkWith{"pod": {}}, "1", active) {
		t.Error("a network with a container was taken for miscounted")
	}
	if docker.IsMiscounted(t.Context(), networkWith{}, "1", errors.New("permission denied")) {
		t.Error("another refusal was taken for a miscount")
	}
}

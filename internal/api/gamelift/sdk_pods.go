package gamelift

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// sdkHost is the name at which pods reach the server SDK's WebSocket.
const sdkHost = "gamelift.bunnysim.internal"

func sdkNames(caller workload.Key) []string {
	if isContainerFleet(caller.ID) {
		return []string{sdkHost}
	}
	return nil
}

// supervise gives each run of a game server container the server SDK's variables.
func (h *handlers) supervise(run workload.Run) (*workload.Supervision, error) {
	if run.Container != gameContainer {
		return nil, nil
	}
	var g *group
	err := h.config.Store.View(run.Workload.Account, func(tx *state.Tx) error {
		s, ok := scopeOf(tx, run.Workload.ID)
		if !ok {
			return nil
		}
		f, err := s.host(run.Workload.ID)
		g = f.computes[run.Revision].group
		return err
	})
	switch {
	case err != nil || g == nil:
		return nil, err
	case h.config.Simulated:
		return &workload.Supervision{}, nil
	}
	token, err := h.signer.token(bearer{run.Workload.Account, run.Workload.ID, g.name, run.Pod}, int64(run.Number))
	// GAMELIFT_REGION is left out, since an SDK may refuse it beside a token.
	// Without the token, an SDK would ask a link-local address for credentials.
	supervision := &workload.Supervision{Env: []workload.EnvVar{
		{Name: "GAMELIFT_SDK_WEBSOCKET_URL", Value: "wss://" + sdkHost},
		{Name: "GAMELIFT_SDK_FLEET_ID", Value: run.Workload.ID},
		{Name: "GAMELIFT_SDK_HOST_ID", Value: g.name},
		{Name: "GAMELIFT_SDK_PROCESS_ID", Value: "ManagedResource"},
		{Name: "GAMELIFT_SDK_AUTH_TOKEN", Value: token},
		{Name: "GAMELIFT_COMPUTE_TYPE", Value: "CONTAINER"},
	}}
	if h.awaitsSDK(g) {
		supervision.Awaits = "its game server to call InitSDK (--lenient sdk runs an image that has no server SDK)"
	}
	return supervision, err
}

// awaitsSDK reports whether a group is ready only once its process is active.
func (h *handlers) awaitsSDK(g *group) bool {
	return g != nil && g.awaitsSDK && !h.config.Simulated && !h.config.Lenient.Has(workload.LenientSDK)
}

const (
	// The SDKs send a heartbeat each minute of real time, give or take the jitter.
	heartbeatInterval = time.Minute
	heartbeatJitter   = 10 * time.Second
	// badHeartbeats in a row, missing or unhealthy, end a process.
	badHeartbeats = 3
)

// silenceLimit is the real time for which a compute's process may send no
// heartbeat. It follows the variable by which the Go SDK is given another interval.
func (c hostCompute) silenceLimit() time.Duration {
	interval := heartbeatInterval
	if c.group != nil {
		for _, v := range c.group.version.GameServer.EnvironmentOverride {
			if d, err := time.ParseDuration(v.Value); v.Name == "HEALTHCHECK_INTERVAL" && err == nil && d > 0 {
				interval = min(d, heartbeatInterval)
			}
		}
	}
	return badHeartbeats*interval + heartbeatJitter
}

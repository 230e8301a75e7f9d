package server

import (
	"context"
	"net"
	"net/netip"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (s *Server) newEdge() *edge.Edge {
	low, high, _ := s.config.anycastRange()
	return edge.New(edge.Config{
		Dial:        s.dialPod,
		Explain:     func(key workload.Key) string { return s.Engine.Explain(key) },
		Demand:      func(key workload.Key, region string) { s.Engine.Demand(key, region) },
		Arrive:      func(key workload.Key, revision string, http bool) { s.Engine.Arrive(key, revision, http) },
		Runs:        func(key workload.Key, revision string) bool { return s.Engine.Runs(key, revision) },
		Traffic:     s.Telemetry.Traffic,
		Report:      s.Telemetry.Report,
		Locate:      s.locate,
		Ports:       portBook{s.Store, s.config.Log},
		MainAccount: state.DefaultAccount,
		HTTPPort:    s.addr().Port,
		TLSPort:     int(netip.MustParseAddrPort(s.TLSAddr()).Port()),
		Addr:        s.config.AnycastAddr,
		MinPort:     low,
		MaxPort:     high,
		Log:         s.config.Log,
	})
}

func (s *Server) dialPod(ctx context.Context, pod, network string, port int) (net.Conn, error) {
	return runtime.Dial(ctx, s.Runtime, pod, network, port)
}

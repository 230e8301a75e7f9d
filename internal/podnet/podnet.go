// Package podnet is the one way for a pod to reach a service of ours by name.
//
// A runtime puts the names into each pod, and hands over the connections that
// pods make, with the pod that made each. This package decides which names a
// workload gets, ends TLS, and passes each request to the Service of its host,
// or else to the endpoints. No way leads from here to the API.
package podnet

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"slices"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The ports at which pods call a Service.
const (
	httpPort  = workload.PeerHTTPPort
	httpsPort = 443
)

// Service is something of ours that pods call by name: over HTTP at port 80,
// and perhaps over HTTPS at 443.
type Service struct {
	// Names returns the exact, lower-case names by which a workload's pods know
	// the service; none hides it. It is asked before a container starts, after
	// each change of the account, and once for each connection. It may read the
	// store. Many clients never look up a name under .localhost, so use none.
	Names func(caller workload.Key) []string
	// TLS serves HTTPS too. Containers that have one of the names then trust our CA.
	TLS bool
	// Claims may be nil. It picks the service's requests from those to our own ports on
	// the pod's loopback, so that one address works from this machine and from a pod.
	Claims func(*http.Request) bool
	// Handler gets the service's requests, with none of the API's checks before it.
	Handler http.Handler
}

// Caller is the pod that made a request, and its workload.
type Caller = runtime.Caller

// Endpoints is what pods can call of the workloads' own routes.
type Endpoints interface {
	// Hosts returns the host names of all HTTP routes.
	Hosts() []string
	// PeerNames and PeerPorts say where pods call the routes of their peers.
	PeerNames(caller workload.Key) []string
	PeerPorts() []int
	// HasPeerGroup reports whether the caller has peers, or may get some.
	HasPeerGroup(caller workload.Key) bool
	// ForwardPeer serves a TCP connection, unless the caller has no peer with that port.
	ForwardPeer(ctx context.Context, caller workload.Key, port int, conn net.Conn) bool
	ServePod(caller workload.Key, w http.ResponseWriter, r *http.Request)
}

// Authority is the CA that vouches for the names of services and peers.
type Authority interface {
	PEM() ([]byte, error)
	TLSConfig() *tls.Config
}

// Config describes a Network. Every field but Services is needed.
type Config struct {
	Endpoints Endpoints
	// Port and TLSPort are where this machine calls us. Pods call the same on their loopback, or by name.
	Port, TLSPort int
	Services      []Service
	Authority     Authority
	Log           *slog.Logger
}

// Network is a runtime.Services, and the http.Handler to serve its Listener with.
type Network struct {
	config   Config
	listener *listener
}

var _ runtime.Services = (*Network)(nil)

// New returns a Network. It starts nothing.
func New(config Config) *Network {
	return &Network{config: config, listener: newListener(config.Port)}
}

// Listener returns the connections on which pods speak HTTP.
func (n *Network) Listener() net.Listener { return n.listener }

// Names returns the names of a workload's peers, and of the services that it can see.
func (n *Network) Names(caller workload.Key) runtime.Names {
	names := runtime.Names{Hosts: n.config.Endpoints.PeerNames(caller)}
	// A process reads its roots once, so it must trust the CA before its first peer is there.
	needsCA := n.config.Endpoints.HasPeerGroup(caller)
	if needsCA {
		names.TLSPort = n.config.TLSPort
	}
	for _, service := range n.servicesOf(caller) {
		names.Hosts = append(names.Hosts, service.names...)
		needsCA = needsCA || service.TLS
		if service.TLS && service.Claims != nil {
			names.TLSPort = n.config.TLSPort
		}
	}
	slices.Sort(names.Hosts)
	if needsCA {
		var err error
		if names.CA, err = n.config.Authority.PEM(); err != nil {
			n.config.Log.Warn("this app's pods cannot call bunnysim's services over https", "app", caller.ID, "error", err)
		}
	}
	return names
}

// Ports returns every port at which some pod may call a name.
func (n *Network) Ports() []int {
	ports := append(n.config.Endpoints.PeerPorts(), httpPort, httpsPort, n.config.Port, n.config.TLSPort)
	slices.Sort(ports)
	return slices.Compact(ports)
}

// Loopback returns the endpoints' port and their local names. Any other name keeps its real meaning.
func (n *Network) Loopback() (port int, names []string) {
	return n.config.Port, slices.DeleteFunc(n.config.Endpoints.Hosts(), func(host string) bool { return !isLocalName(host) })
}

// Serve passes a connection to the peer that has its port, or else to the Listener.
func (n *Network) Serve(ctx context.Context, call runtime.Call, conn net.Conn) {
	if call.Port > 0 && call.Port != httpPort && n.config.Endpoints.ForwardPeer(ctx, call.Workload, call.Port, conn) {
		return
	}
	conn = podConn{conn, &origin{conn.LocalAddr(), call, n.servicesOf(call.Workload)}}
	switch call.Port {
	case httpPort, n.config.Port, runtime.LoopbackPort:
		n.listener.offer(ctx, conn)
	case httpsPort, n.config.TLSPort, runtime.LoopbackTLSPort:
		n.listener.offer(ctx, tls.Server(conn, n.config.Authority.TLSConfig()))
	default:
		conn.Close()
	}
}

// visibleService is a service, and the names that one workload has for it.
type visibleService struct {
	Service
	names []string
}

func (n *Network) servicesOf(caller workload.Key) (visible []visibleService) {
	if caller == (workload.Key{}) {
		return nil // The pod is a spare, or is yet to be adopted.
	}
	for _, service := range n.config.Services {
		if names := service.Names(caller); len(names) > 0 {
			visible = append(visible, visibleService{service, names})
		}
	}
	return visible
}

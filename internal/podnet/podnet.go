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
	// Handler gets the requests for those names, with none of the API's checks before it.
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
	// ForwardPeer serves a TCP connection, unless the caller has no peer with that port.
	ForwardPeer(ctx context.Context, caller workload.Key, port int, conn net.Conn) bool
	ServePod(caller workload.Key, w http.ResponseWriter, r *http.Request)
}

// Authority is the CA that vouches for the names of services.
type Authority interface {
	PEM() ([]byte, error)
	TLSConfig() *tls.Config
}

// Config describes a Network. Every field but Services is needed.
type Config struct {
	Endpoints Endpoints
	// Port is where endpoints are called from this machine. Pods call the same port.
	Port      int
	Services  []Service
	Authority Authority
	Log       *slog.Logger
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
	needsCA := false
	for name, service := range n.servicesOf(caller) {
		names.Hosts = append(names.Hosts, name)
		needsCA = needsCA || service.TLS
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
	ports := append(n.config.Endpoints.PeerPorts(), httpPort, httpsPort, n.config.Port)
	slices.Sort(ports)
	return slices.Compact(ports)
}

// Loopback returns the endpoints' port and their local names. Any other name keeps its real meaning.
func (n *Network) Loopback() (port int, names []string) {
	return n.config.Port, slices.DeleteFunc(n.config.Endpoints.Hosts(), func(host string) bool { return !isLocalName(host) })
}

// Serve passes a connection to the peer that has its port, or else to the Listener.
func (n *Network) Serve(ctx context.Context, call runtime.Call, conn net.Conn) {
	switch {
	case call.Loopback:
		n.listener.offer(ctx, newPodConn(conn, call.Caller, nil))
	case call.Port == httpPort:
		n.listener.offer(ctx, newPodConn(conn, call.Caller, n.servicesOf(call.Workload)))
	case n.config.Endpoints.ForwardPeer(ctx, call.Workload, call.Port, conn):
	case call.Port == httpsPort:
		plain := newPodConn(conn, call.Caller, n.servicesOf(call.Workload))
		n.listener.offer(ctx, tls.Server(plain, n.config.Authority.TLSConfig()))
	case call.Port == n.config.Port:
		n.listener.offer(ctx, newPodConn(conn, call.Caller, nil))
	default:
		conn.Close()
	}
}

// servicesOf returns the services that a workload can see, by name.
func (n *Network) servicesOf(caller workload.Key) map[string]Service {
	services := map[string]Service{}
	if caller == (workload.Key{}) {
		return services // The empty account must not pass for the shared one.
	}
	for _, service := range n.config.Services {
		for _, name := range service.Names(caller) {
			services[name] = service
		}
	}
	return services
}

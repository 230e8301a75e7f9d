package workload

import (
	"encoding/json"
	"net/netip"
	"time"
)

// Route leads visitors from host names or a port to pods. It is a record of
// its own because it can switch workloads, and outlive them.
type Route struct {
	Key
	// Name is what the user calls the route. It is shown in errors.
	Name string `json:"name,omitzero"`
	// Hosts are lower-case names without a port, served over HTTP. The first is
	// the one that is advertised. A route has either Hosts or Port.
	// "*.example.com" stands for the names under example.com that no route has.
	Hosts []string `json:"hosts,omitempty"`
	// Port is where the route would like to listen, for each of Networks ("tcp", "udp").
	Port     int      `json:"port,omitzero"`
	Networks []string `json:"networks,omitempty"`
	// Targets share the visitors by weight. Without any, the route leads nowhere.
	Targets []Target `json:"targets,omitempty"`
	Sticky  *Sticky  `json:"sticky,omitzero"`
	CORS    *CORS    `json:"cors,omitzero"`

	// Handler names the vendor's code that answers the route's HTTP requests, and
	// Config is what that code is given. Without one, requests go straight to the pods.
	Handler string          `json:"handler,omitzero"`
	Config  json.RawMessage `json:"config,omitempty"`

	// Hold is the real time for which a visitor waits for a ready pod. The
	// visitors of such a route count toward ScaleTargets.
	Hold time.Duration `json:"hold,omitzero"`
	// Timeout is the real time that a pod has to begin its answer to a request. Zero is no limit.
	Timeout time.Duration `json:"timeout,omitzero"`
	// Internal routes serve only pods: those of Peers, if that names any.
	Internal bool  `json:"internal,omitzero"`
	Peers    Peers `json:"peers,omitzero"`
	// RequireTLS redirects plain HTTP from outside to the TLS port.
	RequireTLS bool `json:"requireTls,omitzero"`
	// A visitor from outside must be in no network of Deny, and in one of Allow if it has any.
	Allow []netip.Prefix `json:"allow,omitempty"`
	Deny  []netip.Prefix `json:"deny,omitempty"`
}

// Peers lets the pods of some workloads call a route by names that no other pod
// knows: at PeerHTTPPort if it has Hosts, and else at its Port, over TCP.
type Peers struct {
	// Group joins routes of one account: each can be called by the Callers of
	// all. A route with nothing but Peers only adds its Callers to the group.
	Group string `json:"group,omitzero"`
	// Callers are workloads in the route's account.
	Callers []string `json:"callers,omitempty"`
	// Names are lower-case host names.
	Names []string `json:"names,omitempty"`
}

// PeerHTTPPort is where pods call their peers over HTTP.
const PeerHTTPPort = 80

// LatestRevision stands for a workload's last revision that has been ready.
const LatestRevision = "*latest"

// Target is a port on the ready pods of a workload in the route's account.
type Target struct {
	Workload string `json:"workload"`
	// Revision narrows the pods to one revision, or to LatestRevision. Empty means all.
	Revision string `json:"revision,omitzero"`
	Port     int    `json:"port"`
	// UDPPort takes the place of Port for datagrams, if it is set.
	UDPPort int `json:"udpPort,omitzero"`
	// TLS makes the edge speak TLS to the pod, without checking its certificate.
	TLS bool `json:"tls,omitzero"`
	// HTTP2 makes it speak HTTP/2, which gRPC needs, and not HTTP/1.1.
	HTTP2  bool `json:"http2,omitzero"`
	Weight int  `json:"weight"`
}

// Sticky sends requests that agree in these headers or this cookie to one pod.
type Sticky struct {
	Headers []string `json:"headers,omitempty"`
	Cookie  string   `json:"cookie,omitzero"`
	// Issue makes the cookie the edge's own, in which it names the pod that answered.
	Issue bool `json:"issue,omitzero"`
}

// CORS lets the pages of other origins call a route. "*" in a list stands for anything.
type CORS struct {
	Origins []string `json:"origins,omitempty"`
	Methods []string `json:"methods,omitempty"`
	Headers []string `json:"headers,omitempty"`
	// Expose names the headers of an answer that such a page may read.
	Expose      []string      `json:"expose,omitempty"`
	MaxAge      time.Duration `json:"maxAge,omitzero"`
	Credentials bool          `json:"credentials,omitzero"`
}

// Backend is a ready pod, as the edge knows it.
type Backend struct {
	Pod      string
	Revision string
	Region   string
	// Latest is set for the pods of LatestRevision.
	Latest bool
}

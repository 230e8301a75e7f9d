package bunnysimtest

import (
	"net/netip"
	"time"
)

// Route leads visitors from host names or a port to pods.
type Route struct {
	Key
	// Name is what the user calls the route. It is shown in errors.
	Name string `json:"name,omitzero"`
	// Hosts are lower-case names without a port, served over HTTP. The first is
	// the one that is advertised. A route has either Hosts or Port.
	Hosts []string `json:"hosts,omitempty"`
	// Port is where the route would like to listen, for each of Networks ("tcp", "udp").
	Port     int      `json:"port,omitzero"`
	Networks []string `json:"networks,omitempty"`
	// Targets share the visitors by weight. Without any, the route leads nowhere.
	Targets []Target `json:"targets,omitempty"`
	Sticky  *Sticky  `json:"sticky,omitzero"`
	CORS    *CORS    `json:"cors,omitzero"`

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

// Peers lets the pods of some apps call a route by names that no other pod
// knows: at port 80 if it has Hosts, and else at its Port, over TCP.
type Peers struct {
	// Callers are apps in the route's account.
	Callers []string `json:"callers,omitempty"`
	// Names are lower-case host names.
	Names []string `json:"names,omitempty"`
}

// Target is a port on the ready pods of an app in the route's account.
type Target struct {
	Workload string `json:"workload"`
	// Revision narrows the pods to one revision, or with "*latest" to the last that has been ready. Empty means all.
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

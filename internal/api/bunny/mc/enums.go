package mc

// RuntimeType is the class of machine that an app runs on. It is only stored.
type RuntimeType string

// The runtime types.
const (
	RuntimeShared   RuntimeType = "shared"
	RuntimeReserved RuntimeType = "reserved"
)

// Values implements api.Enum.
func (RuntimeType) Values() []string { return []string{string(RuntimeShared), string(RuntimeReserved)} }

// FailurePolicy says what becomes of a rolling update that misses its deadline in a region.
type FailurePolicy string

// The failure policies.
const (
	FailureRollback FailurePolicy = "rollback"
	FailureComplete FailurePolicy = "complete"
)

// Values implements api.Enum.
func (FailurePolicy) Values() []string {
	return []string{string(FailureRollback), string(FailureComplete)}
}

// PullPolicy says when an image is fetched.
type PullPolicy string

// The pull policies.
const (
	PullAlways       PullPolicy = "always"
	PullIfNotPresent PullPolicy = "ifNotPresent"
)

// Values implements api.Enum.
func (PullPolicy) Values() []string { return []string{string(PullAlways), string(PullIfNotPresent)} }

// Protocol is a transport of a port.
type Protocol string

// The protocols.
const (
	TCP  Protocol = "tcp"
	UDP  Protocol = "udp"
	SCTP Protocol = "sctp"
)

// Values implements api.Enum.
func (Protocol) Values() []string { return []string{string(TCP), string(UDP), string(SCTP)} }

// IPVersion is the kind of an Anycast address.
type IPVersion string

// IPv4 is the only version, in the platform's spelling.
const IPv4 IPVersion = "iPv4"

// Values implements api.Enum.
func (IPVersion) Values() []string { return []string{string(IPv4)} }

// EndpointType is the kind of an endpoint.
type EndpointType string

// The kinds of endpoint.
const (
	EndpointCDN     EndpointType = "cdn"
	EndpointAnycast EndpointType = "anycast"
	// EndpointInternalIP has another name in answers than in requests.
	EndpointInternalIP EndpointType = "publicIp"
)

// AppStatus sums up an app.
type AppStatus string

// The statuses of an app.
const (
	AppUnknown     AppStatus = "unknown"
	AppProgressing AppStatus = "progressing"
	AppActive      AppStatus = "active"
	AppInactive    AppStatus = "inactive"
	AppFailing     AppStatus = "failing"
)

package azure

import (
	"strconv"
	"strings"
)

// appBody is a container app on the wire. What a client leaves out or sends
// empty stays out, but for the defaults that Azure fills in: azurerm shows a
// difference for anything more.
type appBody struct {
	resource
	Identity         identity      `json:"identity"`
	Kind             string        `json:"kind,omitzero"`
	ManagedBy        string        `json:"managedBy,omitzero"`
	ExtendedLocation opaque        `json:"extendedLocation,omitzero"`
	Properties       appProperties `json:"properties"`
}

type appProperties struct {
	EnvironmentID        string        `json:"environmentId,omitzero"`
	ManagedEnvironmentID string        `json:"managedEnvironmentId,omitzero"`
	Profile              string        `json:"workloadProfileName,omitzero"`
	Configuration        configuration `json:"configuration"`
	Template             template      `json:"template"`
	readOnlyProperties
}

// readOnlyProperties are set by the server. Clients send back what they read, and it is ignored.
type readOnlyProperties struct {
	ProvisioningState   string   `json:"provisioningState,omitzero"`
	RunningStatus       string   `json:"runningStatus,omitzero"`
	LatestRevision      *string  `json:"latestRevisionName"`
	LatestReadyRevision string   `json:"latestReadyRevisionName"`
	LatestRevisionFQDN  *string  `json:"latestRevisionFqdn"`
	OutboundIPs         []string `json:"outboundIpAddresses,omitempty"`
	VerificationID      string   `json:"customDomainVerificationId,omitzero"`
	EventStream         string   `json:"eventStreamEndpoint,omitzero"`
}

// configuration applies to all revisions, and a change of it makes none.
type configuration struct {
	Mode        revisionMode `json:"activeRevisionsMode"`
	MaxInactive int          `json:"maxInactiveRevisions,omitzero"`
	Secrets     []secret     `json:"secrets,omitempty"`
	Registries  []registry   `json:"registries,omitempty"`
	Ingress     *ingress     `json:"ingress,omitzero"`

	Dapr             opaque `json:"dapr,omitzero"`
	IdentitySettings opaque `json:"identitySettings,omitzero"`
	Runtime          opaque `json:"runtime,omitzero"`
	Service          opaque `json:"service,omitzero"`
}

type revisionMode string

const single revisionMode = "Single"

// Values implements api.Enum.
func (revisionMode) Values() []string { return []string{"Single", "Multiple"} }

// secret has a Value only in a request, and in the answer of listSecrets.
type secret struct {
	Name        string  `json:"name"`
	Value       *string `json:"value,omitzero"`
	KeyVaultURL string  `json:"keyVaultUrl,omitzero"`
	Identity    string  `json:"identity,omitzero"`
}

type registry struct {
	Server   string `json:"server"`
	User     string `json:"username,omitzero"`
	Password string `json:"passwordSecretRef,omitzero"`
	Identity string `json:"identity,omitzero"`
}

type ingress struct {
	portMapping
	FQDN          string          `json:"fqdn,omitzero"`
	Transport     transport       `json:"transport"`
	AllowInsecure bool            `json:"allowInsecure"`
	Traffic       []trafficWeight `json:"traffic"`
	Restrictions  []restriction   `json:"ipSecurityRestrictions,omitempty"`
	MorePorts     []portMapping   `json:"additionalPortMappings,omitempty"`

	Sticky *struct {
		Affinity string `json:"affinity,omitzero"`
	} `json:"stickySessions,omitzero"`
	// CORS is a corsPolicy, stored as sent.
	CORS opaque `json:"corsPolicy,omitzero"`

	CustomDomains     opaque `json:"customDomains,omitzero"`
	ClientCertificate string `json:"clientCertificateMode,omitzero"`
}

func (in ingress) isSticky() bool {
	return in.Sticky != nil && strings.EqualFold(in.Sticky.Affinity, "sticky")
}

type portMapping struct {
	External    bool `json:"external"`
	TargetPort  int  `json:"targetPort"`
	ExposedPort int  `json:"exposedPort"`
}

// exposed is the port that visitors of a TCP mapping call.
func (p portMapping) exposed() int {
	if p.ExposedPort == 0 {
		return p.TargetPort
	}
	return p.ExposedPort
}

func (p portMapping) exposedText() string { return strconv.Itoa(p.exposed()) }

type transport string

const (
	autoTransport  transport = "Auto"
	http2Transport transport = "Http2"
	tcpTransport   transport = "Tcp"
)

// Values implements api.Enum.
func (transport) Values() []string { return []string{"Auto", "Http", "Http2", "Tcp"} }

// trafficWeight leaves out a Latest that is false: az labels no entry that has the key.
type trafficWeight struct {
	Revision string `json:"revisionName,omitzero"`
	Latest   bool   `json:"latestRevision,omitzero"`
	Weight   int    `json:"weight"`
	Label    string `json:"label,omitzero"`
}

type restriction struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Range       string `json:"ipAddressRange"`
	Action      action `json:"action"`
}

type action string

const allow action = "Allow"

// Values implements api.Enum.
func (action) Values() []string { return []string{"Allow", "Deny"} }

func (c *configuration) fillDefaults() {
	if c.Mode == "" {
		c.Mode = single
	}
	if in := c.Ingress; in != nil {
		in.FQDN = ""
		if in.Transport == "" {
			in.Transport = autoTransport
		}
		if len(in.Traffic) == 0 {
			in.Traffic = []trafficWeight{{Latest: true, Weight: 100}}
		}
	}
}

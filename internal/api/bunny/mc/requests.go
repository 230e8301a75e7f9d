package mc

import "github.com/bunnysim/bunnysim/internal/api"

// AppRequest is the body that creates or replaces an app. It leaves out its
// zero members, as do the types in it, so it is also the body of a PATCH.
//
// An app is stored as this request with its defaults filled in, so these tags
// are part of the state format.
type AppRequest struct {
	ID                 api.ID                `json:"id,omitzero"`
	Name               string                `json:"name,omitzero"`
	RuntimeType        RuntimeType           `json:"runtimeType,omitzero"`
	GracePeriodSeconds *int                  `json:"terminationGracePeriodSeconds,omitzero"`
	RepositorySettings RepositorySettings    `json:"repositorySettings,omitzero"`
	AutoScaling        *AutoScaling          `json:"autoScaling,omitzero"`
	RegionSettings     RegionSettingsRequest `json:"regionSettings,omitzero"`
	Containers         []ContainerRequest    `json:"containerTemplates,omitzero"`
	Volumes            []Volume              `json:"volumes,omitzero"`
	// FailurePolicy is stored as it was sent. Empty means FailureRollback.
	FailurePolicy FailurePolicy `json:"rollingUpdateFailurePolicy,omitzero"`
	GPU           *GPU          `json:"gpu,omitzero"`
	// Deploy is false to leave a new or an undeployed app undeployed. It is not stored.
	Deploy *bool `json:"deploy,omitzero"`
}

func (r *AppRequest) declinesDeploy() bool { return r.Deploy != nil && !*r.Deploy }

// GPU is what each pod asks for. It is only stored, and no answer has it.
type GPU struct {
	Type  string `json:"type"`
	Count *int   `json:"count,omitzero"`
}

// RepositorySettings name the source repository of an app. They are only stored.
type RepositorySettings struct {
	TemplateRepository *string `json:"templateRepository"`
	RepositoryName     *string `json:"repositoryName"`
	Owner              *string `json:"owner"`
}

// AutoScaling bounds the number of pods in each region.
type AutoScaling struct {
	Min int `json:"min,omitzero"`
	Max int `json:"max,omitzero"`
}

// RegionSettingsRequest says where an app runs.
type RegionSettingsRequest struct {
	// Allowed defaults to Required.
	Allowed    []string `json:"allowedRegionIds,omitzero"`
	Required   []string `json:"requiredRegionIds,omitzero"`
	MaxAllowed *int     `json:"maxAllowedRegions,omitzero"`
	// NodeSelectors are only stored.
	NodeSelectors map[string]string `json:"nodeSelectors,omitzero"`
}

// most is the number of regions that the app can run in at once.
func (s RegionSettingsRequest) most() int {
	if s.MaxAllowed != nil {
		return min(len(s.Allowed), *s.MaxAllowed)
	}
	return len(s.Allowed)
}

// Volume is storage of which each pod has an instance.
type Volume struct {
	Name   string `json:"name,omitzero"`
	SizeGB int    `json:"size,omitzero"`
}

// ContainerRequest is a container of an app's pods.
type ContainerRequest struct {
	// ID says which of the app's containers this is. Without a known one it is new.
	ID        api.ID  `json:"id,omitzero"`
	Name      string  `json:"name,omitzero"`
	PackageID *string `json:"packageId,omitzero"`
	// Image is accepted and ignored: the members after it name the image.
	Image           string                `json:"image,omitzero"`
	ImageRegistryID api.ID                `json:"imageRegistryId,omitzero"`
	ImageNamespace  string                `json:"imageNamespace,omitzero"`
	ImageName       string                `json:"imageName,omitzero"`
	ImageTag        string                `json:"imageTag,omitzero"`
	ImageDigest     string                `json:"imageDigest,omitzero"`
	ImagePullPolicy PullPolicy            `json:"imagePullPolicy,omitzero"`
	EntryPoint      EntryPoint            `json:"entryPoint,omitzero"`
	Probes          Probes                `json:"probes,omitzero"`
	Variables       []EnvironmentVariable `json:"environmentVariables,omitzero"`
	Endpoints       []EndpointRequest     `json:"endpoints,omitzero"`
	VolumeMounts    []VolumeMount         `json:"volumeMounts,omitzero"`
}

// image names the container's image as answers do: without its registry.
func (c ContainerRequest) image() string {
	return c.ImageNamespace + "/" + c.ImageName + ":" + c.ImageTag
}

// EntryPoint replaces what the image would run. An array that is not empty beats its string.
type EntryPoint struct {
	Command          string   `json:"command"`
	CommandArray     []string `json:"commandArray"`
	Arguments        string   `json:"arguments"`
	ArgumentsArray   []string `json:"argumentsArray"`
	WorkingDirectory string   `json:"workingDirectory"`
}

// EnvironmentVariable is a variable of a container.
type EnvironmentVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// VolumeMount puts one of the app's volumes into a container.
type VolumeMount struct {
	Name      string `json:"name"`
	MountPath string `json:"mountPath"`
}

// EndpointRequest is a way to reach a container. Exactly one kind is set.
type EndpointRequest struct {
	DisplayName string             `json:"displayName"`
	CDN         *CDNRequest        `json:"cdn,omitzero"`
	Anycast     *AnycastRequest    `json:"anycast,omitzero"`
	InternalIP  *InternalIPRequest `json:"internalIp,omitzero"`
}

// CDNRequest is an HTTP endpoint with one port.
type CDNRequest struct {
	// SSLEnabled says that the container's port speaks TLS.
	SSLEnabled     bool            `json:"isSslEnabled"`
	StickySessions *StickySessions `json:"stickySessions,omitzero"`
	// PullZoneID is accepted and ignored: each endpoint gets a zone of its own.
	PullZoneID   int64         `json:"pullZoneId,omitzero"`
	PortMappings []PortMapping `json:"portMappings"`
}

// AnycastRequest is an endpoint that forwards TCP and UDP ports.
type AnycastRequest struct {
	Type         IPVersion     `json:"type"`
	PortMappings []PortMapping `json:"portMappings"`
}

// InternalIPRequest is an endpoint that lists the pods' own addresses.
type InternalIPRequest struct {
	PortMappings []PortMapping `json:"portMappings"`
}

// StickySessions keep a visitor with one pod.
type StickySessions struct {
	Enabled        bool     `json:"enabled"`
	SessionHeaders []string `json:"sessionHeaders"`
	CookieName     string   `json:"cookieName"`
}

// PortMapping leads from an endpoint's port to a container's.
type PortMapping struct {
	ContainerPort int        `json:"containerPort"`
	ExposedPort   *int       `json:"exposedPort"`
	Protocols     []Protocol `json:"protocols"`
}

// transports returns the port's protocols. An empty list reads back as it was sent, and forwards TCP.
func (p PortMapping) transports() []Protocol {
	if len(p.Protocols) == 0 {
		return []Protocol{TCP}
	}
	return p.Protocols
}

// kind returns the type and the ports of a checked endpoint.
func (e EndpointRequest) kind() (EndpointType, []PortMapping) {
	switch {
	case e.CDN != nil:
		return EndpointCDN, e.CDN.PortMappings
	case e.Anycast != nil:
		return EndpointAnycast, e.Anycast.PortMappings
	case e.InternalIP != nil:
		return EndpointInternalIP, e.InternalIP.PortMappings
	}
	return "", nil
}

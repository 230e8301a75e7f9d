package mc

import "github.com/bunnysim/bunnysim/internal/api/bunny"

// Saved is the answer that names what was made, changed or deleted.
type Saved struct {
	ID string `json:"id"`
}

// App is an app as it is read.
type App struct {
	ID                 string              `json:"id"`
	Name               string              `json:"name"`
	DisplayEndpoint    *DisplayEndpoint    `json:"displayEndpoint"`
	Status             AppStatus           `json:"status"`
	RuntimeType        RuntimeType         `json:"runtimeType"`
	RegionSettings     RegionSettings      `json:"regionSettings"`
	Containers         []Container         `json:"containerTemplates"`
	ContainerInstances []ContainerInstance `json:"containerInstances"`
	Volumes            []Volume            `json:"volumes"`
	AutoScaling        AutoScaling         `json:"autoScaling"`
	NetworkSettings    NetworkSettings     `json:"networkSettings"`
	RepositorySettings RepositorySettings  `json:"repositorySettings"`
	GracePeriodSeconds int                 `json:"terminationGracePeriodSeconds"`
	FailurePolicy      FailurePolicy       `json:"rollingUpdateFailurePolicy"`
}

// AppListItem is an app in a list.
type AppListItem struct {
	ID              string           `json:"id"`
	Name            string           `json:"name"`
	Description     string           `json:"description"`
	DisplayEndpoint *DisplayEndpoint `json:"displayEndpoint"`
	Status          AppStatus        `json:"status"`
}

// DisplayEndpoint is the endpoint that stands for an app.
type DisplayEndpoint struct {
	ID      string       `json:"id"`
	Address string       `json:"address"`
	Type    EndpointType `json:"type"`
}

// RegionSettings say where an app runs.
type RegionSettings struct {
	Allowed    []string `json:"allowedRegionIds"`
	Required   []string `json:"requiredRegionIds"`
	MaxAllowed *int     `json:"maxAllowedRegions"`
	// ProvisioningType is "static" or "dynamic".
	ProvisioningType string `json:"provisioningType"`
}

// NetworkSettings are the platform's caps on bandwidth. They are not enforced.
type NetworkSettings struct {
	IngressBandwidthLimit int64 `json:"ingressBandwidthLimit"`
	EgressBandwidthLimit  int64 `json:"egressBandwidthLimit"`
}

// Container is a container template as it is read.
type Container struct {
	ID              string                `json:"id"`
	Name            string                `json:"name"`
	PackageID       string                `json:"packageId"`
	Image           string                `json:"image"`
	ImageName       string                `json:"imageName"`
	ImageNamespace  string                `json:"imageNamespace"`
	ImageTag        string                `json:"imageTag"`
	ImageRegistryID string                `json:"imageRegistryId"`
	ImageDigest     string                `json:"imageDigest"`
	ImagePullPolicy PullPolicy            `json:"imagePullPolicy"`
	EntryPoint      EntryPoint            `json:"entryPoint"`
	Probes          Probes                `json:"probes"`
	Variables       []EnvironmentVariable `json:"environmentVariables"`
	Endpoints       []Endpoint            `json:"endpoints"`
	VolumeMounts    []VolumeMount         `json:"volumeMounts"`
}

// ContainerInstance is a container that has been started in a pod.
type ContainerInstance struct {
	ID            string `json:"id"`
	TemplateID    string `json:"templateId"`
	PodID         string `json:"podId"`
	NodeIPAddress string `json:"nodeIpAddress"`
}

// Endpoint is an endpoint as it is read.
type Endpoint struct {
	ID          string       `json:"id"`
	DisplayName string       `json:"displayName"`
	PublicHost  string       `json:"publicHost"`
	Type        EndpointType `json:"type"`
	SSLEnabled  bool         `json:"isSslEnabled"`
	// PullZoneID is a number, which is 0 unless Type is EndpointCDN.
	PullZoneID          string          `json:"pullZoneId"`
	PortMappings        []PortMapping   `json:"portMappings"`
	StickySessions      *StickySessions `json:"stickySessions"`
	InternalIPAddresses []IPAddress     `json:"internalIpAddresses"`
	PublicIPAddresses   []IPAddress     `json:"publicIpAddresses"`
}

// EndpointListItem is an endpoint in the list of an app's.
type EndpointListItem struct {
	Endpoint
	ContainerName string `json:"containerName"`
	ContainerID   string `json:"containerId"`
}

// IPAddress is an address in a region.
type IPAddress struct {
	Address string `json:"address"`
	Region  string `json:"region"`
}

// VolumeList is an app's volumes.
type VolumeList struct {
	bunny.List[VolumeListItem]
	Summary VolumeSummary `json:"summary"`
}

// VolumeSummary counts the pods and containers that hold any volume, and the
// size of all instances.
type VolumeSummary struct {
	TotalPods       int `json:"totalPods"`
	TotalContainers int `json:"totalContainers"`
	TotalStorageGB  int `json:"totalStorage"`
}

// VolumeListItem is a volume with its instances.
type VolumeListItem struct {
	ID                string           `json:"id"`
	Name              string           `json:"name"`
	SizeGB            int              `json:"size"`
	TotalUsageGB      float64          `json:"totalUsage"`
	TotalInstances    int              `json:"totalInstancesCount"`
	AttachedInstances int              `json:"attachedInstancesCount"`
	Containers        int              `json:"containersCount"`
	Instances         []VolumeInstance `json:"volumeInstances"`
	Mounts            []MountListItem  `json:"mounts"`
}

// MountListItem is where a container template mounts a volume. Its pods may have yet to follow.
type MountListItem struct {
	ContainerID   string `json:"containerId"`
	ContainerName string `json:"containerName"`
	MountPath     string `json:"mountPath"`
}

// MountList is all the mounts of the volume that it names.
type MountList struct {
	Name   string          `json:"name"`
	Mounts []MountListItem `json:"mounts"`
}

// VolumeInstance is one pod's data of a volume.
type VolumeInstance struct {
	ID                 string   `json:"id"`
	AttachedPods       []string `json:"attachedPods"`
	AttachedContainers []string `json:"attachedContainers"`
	Region             string   `json:"region"`
	// Status is "attached" or "detached".
	Status  string  `json:"status"`
	SizeGB  int     `json:"size"`
	UsageGB float64 `json:"usage"`
	Set     string  `json:"set"`
}

// DetachedVolume names the volume that was taken out of all containers.
type DetachedVolume struct {
	Name string `json:"name"`
}

// DeletedInstances names the volume instances that were deleted.
type DeletedInstances struct {
	IDs []string `json:"ids"`
}

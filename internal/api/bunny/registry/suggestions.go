package registry

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/images"
)

// imageConfig holds an endpoint for each port that an image exposes, and a volume for each that it declares.
type imageConfig struct {
	Endpoints []endpointSuggestion `json:"endpointSuggestions"`
	Volumes   []volumeSuggestion   `json:"volumeSuggestions"`
}

// endpointSuggestion can be sent as it is in an app's request.
type endpointSuggestion struct {
	DisplayName string             `json:"displayName"`
	CDN         *cdnSuggestion     `json:"cdn,omitempty"`
	Anycast     *anycastSuggestion `json:"anycast,omitempty"`
}

type cdnSuggestion struct {
	SSL   bool          `json:"isSslEnabled"`
	Ports []portMapping `json:"portMappings"`
}

type anycastSuggestion struct {
	Type  string        `json:"type"`
	Ports []portMapping `json:"portMappings"`
}

type portMapping struct {
	Container int      `json:"containerPort"`
	Exposed   int      `json:"exposedPort,omitzero"`
	Protocols []string `json:"protocols,omitempty"`
}

type volumeSuggestion struct {
	Path string `json:"containerPath"`
	Name string `json:"suggestedVolumeName"`
}

type suggestions struct {
	imageConfig
	Variables        []variableSuggestion `json:"environmentVariablesSuggestions"`
	AppName          string               `json:"appName"`
	Description      *string              `json:"description"`
	Instructions     *string              `json:"instructions"`
	RegistryURL      *string              `json:"registryUrl"`
	Digest           string               `json:"digest"`
	SourceURL        *string              `json:"sourceUrl"`
	DocumentationURL *string              `json:"documentationUrl"`
	// DocumentationPending is never set, as nothing is generated here.
	DocumentationPending bool `json:"documentationPending"`
}

type variableSuggestion struct {
	Name        string  `json:"name"`
	Default     string  `json:"defaultValue"`
	Description *string `json:"description"`
	Required    bool    `json:"required"`
	Source      string  `json:"source"`
}

func configOf(image images.Image) imageConfig {
	config := imageConfig{Endpoints: []endpointSuggestion{}, Volumes: []volumeSuggestion{}}
	for _, exposed := range image.Ports {
		number, protocol, _ := strings.Cut(exposed, "/")
		if port, err := strconv.Atoi(number); err == nil {
			config.Endpoints = append(config.Endpoints, endpointFor(port, cmp.Or(protocol, "tcp")))
		}
	}
	for i, dir := range image.Volumes {
		name := path.Base(dir)
		if slices.ContainsFunc(config.Volumes, func(v volumeSuggestion) bool { return v.Name == name }) {
			name += "-" + strconv.Itoa(i+1)
		}
		config.Volumes = append(config.Volumes, volumeSuggestion{Path: dir, Name: name})
	}
	return config
}

// endpointFor takes a TCP port for HTTP, unless it is well known for something else.
func endpointFor(port int, protocol string) endpointSuggestion {
	endpoint := endpointSuggestion{DisplayName: protocol + "-" + strconv.Itoa(port)}
	notHTTP := []int{22, 25, 53, 1433, 1883, 3306, 5432, 5672, 6379, 9092, 11211, 25565, 27017}
	if protocol == "tcp" && !slices.Contains(notHTTP, port) {
		endpoint.CDN = &cdnSuggestion{SSL: port == 443 || port == 8443, Ports: []portMapping{{Container: port}}}
	} else {
		endpoint.Anycast = &anycastSuggestion{Type: "iPv4", Ports: []portMapping{{Container: port, Exposed: port, Protocols: []string{protocol}}}}
	}
	return endpoint
}

func suggestionsFor(name string, image images.Image) suggestions {
	label := func(key string) *string {
		if value, ok := image.Labels["org.opencontainers.image."+key]; ok {
			return &value
		}
		return nil
	}
	all := suggestions{
		imageConfig:      configOf(image),
		Variables:        []variableSuggestion{},
		AppName:          path.Base(name),
		Description:      label("description"),
		RegistryURL:      label("url"),
		Digest:           image.Digest,
		SourceURL:        label("source"),
		DocumentationURL: label("documentation"),
	}
	for _, variable := range image.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "PATH" {
			all.Variables = append(all.Variables, variableSuggestion{Name: name, Default: value, Source: "image"})
		}
	}
	return all
}

package registry

import (
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry/oci"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// globalAccount owns the public built-in registries.
const globalAccount = "global"

// hostPattern wants a dot, a port or localhost. Docker takes any other word for
// a namespace on Docker Hub, and would send the password there.
var hostPattern = api.Pattern(`^(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+|([a-z0-9.-]+|\[[0-9a-f:]+\]):\d{1,5})$`)

// canonicalHost gives a registry's host the one spelling that it is stored with.
func canonicalHost(host string) string {
	if host = strings.ToLower(host); host == "index.docker.io" || host == "registry-1.docker.io" {
		return dockerHubHost
	}
	return host
}

type registryType string

func (registryType) Values() []string { return []string{"dockerHub", "gitHub", "bunnyRegistry", "oci"} }

// host is empty for a type that can be anywhere.
func (t registryType) host() string {
	return map[registryType]string{"dockerHub": dockerHubHost, "gitHub": gitHubHost, "bunnyRegistry": oci.Host}[t]
}

type registryRequest struct {
	DisplayName string       `json:"displayName"`
	Type        registryType `json:"type"`
	HostName    string       `json:"hostName"`
	Credentials *struct {
		UserName string `json:"userName"`
		Password string `json:"password"`
	} `json:"passwordCredentials"`
}

// apply stores registry as the request changes it, unless the report has a problem.
func (req registryRequest) apply(tx *state.Tx, registry Registry, report *api.Report) error {
	report.Text("displayName", req.DisplayName, 50)
	host := req.host(registry.Host, report)
	if login := req.Credentials; login != nil {
		report.Text("passwordCredentials.userName", login.UserName, 256)
		report.Text("passwordCredentials.password", login.Password, 16<<10)
	} else if registry.Login != "" && host != registry.Host {
		report.Add("passwordCredentials", "is required when the host changes, so that no password goes to a host that it was not meant for")
	}
	if err := report.Err(); err != nil {
		return err
	}

	registry.DisplayName, registry.Host = req.DisplayName, host
	if login := req.Credentials; login != nil {
		registry.UserName, registry.Login = login.UserName, "registry-"+registry.key()
		if err := state.Secrets.Put(tx, registry.Login, workload.Secret{User: login.UserName, Value: login.Password}); err != nil {
			return err
		}
	}
	return registries.Put(tx, registry.key(), registry)
}

// host drops "https://" and a path, and returns current if the request names none.
// A problem does not repeat hostName, since a URL may hold a password.
func (req registryRequest) host(current string, report *api.Report) string {
	address := strings.ToLower(req.HostName)
	host, _, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
	host = canonicalHost(host)
	switch fixed := req.Type.host(); {
	case len(req.HostName) > 2048:
		report.Add("hostName", "must have at most 2048 characters")
	case fixed != "":
		return fixed
	case req.Type == "" && address == "":
		return current
	case strings.HasPrefix(address, "http://"):
		report.Add("hostName", "must not start with http://: give the host alone, such as localhost:5000")
	case len(host) > 255 || !hostPattern().MatchString(host):
		report.Add("hostName", "must be a host, such as registry.example.com or localhost:5000")
	}
	return host
}

type registryAnswer struct {
	ID          int64   `json:"id"`
	AccountID   string  `json:"accountId"`
	UserID      *string `json:"userId"`
	NamespaceID string  `json:"namespaceId"`
	DisplayName string  `json:"displayName"`
	HostName    string  `json:"hostName"`
	UserName    *string `json:"userName"`
	// The platform shows a password's ends here. They stay null: a short one is all ends.
	FirstPasswordSymbols *string    `json:"firstPasswordSymbols"`
	LastPasswordSymbols  *string    `json:"lastPasswordSymbols"`
	CreatedAt            time.Time  `json:"createdAt"`
	IsPublic             bool       `json:"isPublic"`
	IsPlatformManaged    bool       `json:"isPlatformManaged"`
	LastUpdatedAt        *time.Time `json:"lastUpdatedAt"`
}

func (r Registry) answer(account string) registryAnswer {
	answer := registryAnswer{
		ID:          r.ID,
		AccountID:   account,
		NamespaceID: "default",
		DisplayName: r.DisplayName,
		HostName:    r.Host,
		CreatedAt:   r.Created,
		IsPublic:    r.Login == "",
	}
	if r.Login != "" {
		answer.UserName = &r.UserName
	}
	if !r.Updated.IsZero() {
		answer.LastUpdatedAt = &r.Updated
	}
	return answer
}

type saveResult struct {
	ID     int64   `json:"id"`
	Error  *string `json:"error"`
	Status string  `json:"status"`
}

type removeResult struct {
	Status       string   `json:"status"`
	Applications []string `json:"applications"`
}

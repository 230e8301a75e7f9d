package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"

	"github.com/docker/cli/cli/connhelper"
	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"
)

// Location is where a daemon listens.
type Location struct {
	// Host is an address as in DOCKER_HOST.
	Host string
	// Source says how Host was found.
	Source string

	// tlsDir holds ca.pem, cert.pem and key.pem, or some of them.
	tlsDir     string
	skipVerify bool
}

// Find locates the daemon without contacting it: host if that is set, then as
// the Docker CLI does, then at the first of the usual sockets that exists.
func Find(host string) (Location, error) {
	home, _ := os.UserHomeDir()
	configDir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	if host != "" {
		return withTLSFromEnv(Location{Host: host, Source: "the configuration"}, configDir), nil
	}
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return withTLSFromEnv(Location{Host: host, Source: "DOCKER_HOST"}, configDir), nil
	}
	if name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), currentContext(configDir)); name != "" && name != "default" {
		return readContext(configDir, name)
	}
	for _, socket := range usualSockets(home) {
		if _, err := os.Stat(socket); err == nil {
			return Location{Host: "unix://" + socket, Source: "a usual socket"}, nil
		}
	}
	return Location{Host: client.DefaultDockerHost, Source: "the default"}, nil
}

func withTLSFromEnv(l Location, configDir string) Location {
	verify := os.Getenv("DOCKER_TLS_VERIFY") != ""
	if verify || os.Getenv("DOCKER_TLS") != "" {
		l.tlsDir, l.skipVerify = cmp.Or(os.Getenv("DOCKER_CERT_PATH"), configDir), !verify
	}
	return l
}

// currentContext ignores a file that it cannot read, as the CLI does.
func currentContext(configDir string) string {
	var config struct{ CurrentContext string }
	_ = readJSON(filepath.Join(configDir, "config.json"), &config)
	return config.CurrentContext
}

func readContext(configDir, name string) (Location, error) {
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	if err := readJSON(filepath.Join(configDir, "contexts", "meta", id, "meta.json"), &meta); err != nil {
		return Location{}, fmt.Errorf("read the Docker context %q (see `docker context ls`): %w", name, err)
	}
	endpoint := meta.Endpoints.Docker
	l := Location{Host: endpoint.Host, Source: fmt.Sprintf("the Docker context %q", name), skipVerify: endpoint.SkipTLSVerify}
	if dir := filepath.Join(configDir, "contexts", "tls", id, "docker"); l.skipVerify || existing(dir) != "" {
		l.tlsDir = dir
	}
	return l, nil
}

func usualSockets(home string) []string {
	if goruntime.GOOS == "windows" {
		return nil
	}
	session := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid()))
	return []string{
		"/var/run/docker.sock",
		filepath.Join(home, ".docker/run/docker.sock"),
		filepath.Join(home, ".docker/desktop/docker.sock"),
		filepath.Join(home, ".colima/default/docker.sock"),
		filepath.Join(home, ".config/colima/default/docker.sock"),
		filepath.Join(home, ".orbstack/run/docker.sock"),
		filepath.Join(home, ".rd/docker.sock"),
		filepath.Join(session, "docker.sock"),
		filepath.Join(session, "podman/podman.sock"),
		filepath.Join(home, ".local/share/containers/podman/machine/podman.sock"),
		"/run/podman/podman.sock",
	}
}

// Client returns a client that negotiates its API version at its first call.
func (l Location) Client() (*client.Client, error) {
	options, err := l.options()
	if err != nil {
		return nil, fmt.Errorf("%s, from %s: %w", l.Host, l.Source, err)
	}
	c, err := client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
	if err != nil {
		return nil, fmt.Errorf("%s, from %s: %w", l.Host, l.Source, err)
	}
	return c, nil
}

func (l Location) options() ([]client.Opt, error) {
	switch {
	case strings.HasPrefix(l.Host, "ssh://"):
		ssh, err := connhelper.GetConnectionHelper(l.Host)
		if err != nil {
			return nil, err
		}
		direct := &http.Client{Transport: &http.Transport{}}
		return []client.Opt{client.WithHost(ssh.Host), client.WithHTTPClient(direct), client.WithDialContext(ssh.Dialer)}, nil
	case strings.HasPrefix(l.Host, "tcp://") && l.tlsDir != "":
		config, err := tlsconfig.Client(tlsconfig.Options{
			CAFile:             existing(filepath.Join(l.tlsDir, "ca.pem")),
			CertFile:           existing(filepath.Join(l.tlsDir, "cert.pem")),
			KeyFile:            existing(filepath.Join(l.tlsDir, "key.pem")),
			InsecureSkipVerify: l.skipVerify,
			ExclusiveRootPools: true,
		})
		secure := &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
		return []client.Opt{client.WithHTTPClient(secure), client.WithHost(l.Host)}, err
	}
	return []client.Opt{client.WithHost(l.Host)}, nil
}

// existing returns path, or "" if nothing is there.
func existing(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

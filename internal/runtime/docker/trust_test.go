package docker_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// authorities vouch for one name each. Pods are given the one for ours.example.
type authorities map[string]*intercept.Authority

func (a authorities) PEM() ([]byte, error) { return a["ours.example"].PEM() }

func (a authorities) TLSConfig() *tls.Config {
	return &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		config := a[hello.ServerName].TLSConfig()
		config.NextProtos = nil
		return config, nil
	}}
}

type noEndpoints struct{ podnet.Endpoints }

func (noEndpoints) Hosts() []string                                               { return nil }
func (noEndpoints) PeerNames(workload.Key) []string                               { return nil }
func (noEndpoints) PeerPorts() []int                                              { return nil }
func (noEndpoints) HasPeerGroup(workload.Key) bool                                { return false }
func (noEndpoints) ForwardPeer(context.Context, workload.Key, int, net.Conn) bool { return false }

// serveTLS answers three names while visible is set. It returns the root of theirs.example; nobody has that of strange.example.
func (r rig) serveTLS(t *testing.T, visible *atomic.Bool) (theirRoot string) {
	names, cas := []string{"ours.example", "theirs.example", "strange.example"}, authorities{}
	for _, name := range names {
		cas[name] = intercept.NewAuthority(t.TempDir())
	}
	network := podnet.New(podnet.Config{
		Endpoints: noEndpoints{}, Port: 28669, Authority: cas, Log: slog.Default(),
		Services: []podnet.Service{{
			TLS:     true,
			Names:   func(workload.Key) []string { return map[bool][]string{true: names}[visible.Load()] },
			Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "trusted") }),
		}},
	})
	server := http.Server{Handler: network, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(network.Listener()) }()
	t.Cleanup(func() { server.Close() })
	r.SetServices(network)
	return string(testkit.Value(cas["theirs.example"].PEM())(t))
}

func TestProgramsTrustOurCABesideTheirOwnRoots(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	var visible atomic.Bool
	visible.Store(true)
	// The image's own root is put where its distribution keeps them, or where its variable says.
	theirRoot := r.serveTLS(t, &visible)
	inBundle := map[string]string{"/etc/ssl/certs/ca-certificates.crt": theirRoot}
	python := r.startWith(t, runtime.ContainerConfig{Container: idle(t, "python", testimage.Python), Files: inBundle})
	node := r.start(t, idle(t, "node", testimage.Node))
	withExtra := runtime.ContainerConfig{Container: idle(t, "extra", testimage.Node), Files: map[string]string{"/own.pem": theirRoot}}
	withExtra.Env = []workload.EnvVar{{Name: "NODE_EXTRA_CA_CERTS", Value: "own.pem"}}
	extra := r.startWith(t, withExtra)
	r.startWith(t, runtime.ContainerConfig{Files: inBundle})
	r.await(t, "/", "version")

	const fetch = "fetch(process.argv[1]).then(r => r.text()).then(console.log, e => console.log(e.cause.code))"
	clients := map[string]func(host string) string{
		"Go": func(host string) string {
			answer, _ := r.request(t.Context(), http.MethodGet, "/fetch?url=https://"+host, "")
			return answer
		},
		"OpenSSL": func(host string) string {
			return r.output(t, python, "sh", "-c", "openssl s_client -verify_return_error -verify_hostname $0 -connect $0:443 </dev/null >/dev/null 2>&1 && echo trusted", host)
		},
		"Python": func(host string) string {
			return r.output(t, python, "python3", "-c", "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())", "https://"+host)
		},
		"Node with a root of its own": func(host string) string { return r.output(t, extra, "node", "-e", fetch, "https://"+host) },
	}
	for client, get := range clients {
		for host, trusted := range map[string]bool{"ours.example": true, "theirs.example": true, "strange.example": false} {
			if got := get(host); (got == "trusted") != trusted {
				t.Errorf("%s at %s: %.300s", client, host, got)
			}
		}
	}
	if got := r.output(t, node, "node", "-e", fetch, "https://ours.example"); got != "trusted" {
		t.Errorf("Node: %s", got)
	}
	if got := r.output(t, node, "sh", "-c", `cat "$REQUESTS_CA_BUNDLE"`); strings.Count(got, "BEGIN CERTIFICATE") < 50 {
		t.Errorf("the file that stands in for the roots of Python's requests has %d bytes", len(got))
	}
	if _, set := r.report(t).Env["REQUESTS_CA_BUNDLE"]; set {
		t.Error("in an image without roots, ours alone would replace those of Python's requests")
	}
}

func TestAPodIsLeftAloneUntilItsAccountNeedsTheCA(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	var visible atomic.Bool
	r.serveTLS(t, &visible)
	r.serve(t, workload.Container{})
	if names := slices.Sorted(maps.Keys(r.report(t).Env)); strings.Contains(fmt.Sprint(names), "CERT") {
		t.Errorf("the variables are %v", names)
	}
	if _, err := r.request(t.Context(), http.MethodGet, "/files/etc/ssl/certs/ca-certificates.crt", ""); err == nil {
		t.Error("the container was given roots")
	}

	visible.Store(true)
	r.RefreshNames(r.pod.Workload.Account)
	r.await(t, "/files/etc/hosts", "ours.example")
	if got := r.get(t, "/fetch?url=https://ours.example"); got != "trusted" {
		t.Errorf("the first call got %q", got)
	}
}

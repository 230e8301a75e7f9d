package run_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

type info struct{ TLSAddr, CAPath string }

func infoOf(c servertest.Client) info {
	return servertest.JSON[info](c.Call(http.MethodGet, "/_sim", "").Want(http.StatusOK))
}

func TestTheTLSPortServesTheAPIAndEndpointsOverHTTP2(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	if _, err := os.Stat(s.CA.Path()); err == nil {
		t.Error("the CA was made before it was needed")
	}
	told := infoOf(s.Client)
	file, err := os.ReadFile(told.CAPath)
	testkit.Must(t, err)
	roots := x509.NewCertPool()
	if served := s.Visit(http.MethodGet, "", "/_sim/ca.pem").Want(http.StatusOK).Body; served != string(file) || !roots.AppendCertsFromPEM(file) {
		t.Fatalf("the route gives %q, and the file holds %q", served, file)
	}

	secure := servertest.NewClient(t, "https://"+told.TLSAddr)
	secure.HTTP = &http.Client{Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, told.TLSAddr)
		},
	}}
	defer secure.HTTP.CloseIdleConnections()
	body, err := os.ReadFile("testdata/app.json")
	testkit.Must(t, err)
	app := secure.Create(string(body))
	app.WaitStatus("active")
	page, err := secure.HTTP.Get("https://" + app.Endpoints()[0].PublicHost)
	testkit.Must(t, err)
	defer page.Body.Close()
	if page.StatusCode != http.StatusOK || page.ProtoMajor != 2 || page.Header.Get("X-Bunnysim-Pod") == "" {
		t.Errorf("the endpoint answered %s %s with %v", page.Proto, page.Status, page.Header)
	}
}

func TestTheTLSPortIsRememberedUnlessTaken(t *testing.T) {
	s := servertest.Sim(t)
	first := infoOf(s.Client).TLSAddr
	s.Stop()
	s.Start()
	if again := infoOf(s.Client).TLSAddr; again != first {
		t.Errorf("the port moved from %s to %s", first, again)
	}
	s.Stop()
	taken, err := net.Listen("tcp", first)
	testkit.Must(t, err)
	defer taken.Close()
	s.Start()
	if other := infoOf(s.Client).TLSAddr; other == first || !strings.HasPrefix(other, "127.0.0.1:") {
		t.Errorf("with %s taken, the port is %s", first, other)
	}
}

func TestATLSPortBeyondLoopbackNeedsAKey(t *testing.T) {
	config := server.Defaults()
	config.Addr, config.TLSAddr, config.Runtime, config.DataDir = "127.0.0.1:0", "0.0.0.0:0", server.Sim, t.TempDir()
	s, err := server.Start(t.Context(), config)
	if err == nil {
		testkit.Must(t, s.Close())
	}
	if err == nil || !strings.Contains(err.Error(), "--tls-addr 0.0.0.0:0 can be reached from other machines") {
		t.Errorf("got %v", err)
	}
}

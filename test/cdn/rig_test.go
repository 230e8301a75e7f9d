package cdn_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// simApp creates an app on the simulated runtime, and waits for it.
func simApp(s servertest.Client) servertest.App {
	image := workload.Image{Repository: "docker.io/library/httpd", Tag: "2"}
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", image, servertest.CDN)}, `"name": "Shop"`))
	app.WaitStatus("active")
	return app
}

// handMadeZone puts a zone with the defaults in front of an app, and returns its path in the API.
func handMadeZone(s servertest.Client, app servertest.App, name string) string {
	body := fmt.Sprintf(`{"Name": %q, "OriginType": 5, "MagicContainersAppId": %q, "MagicContainersEndpointId": %q}`, name, app.ID, app.Endpoints()[0].ID)
	return fmt.Sprint("/pullzone/", servertest.JSON[struct{ ID int }](s.Call(http.MethodPost, "/pullzone", body).Want(http.StatusCreated)).ID)
}

// browserOf returns a function that GETs any URL from the server's main port. It trusts the server's CA alone, and follows no redirect.
func browserOf(t *testing.T, s servertest.Client) func(url string) servertest.Answer {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.Call(http.MethodGet, "/_sim/ca.pem", "").Want(http.StatusOK).Body))
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.BaseURL, "http://"))
		},
	}
	t.Cleanup(transport.CloseIdleConnections)
	visitor := servertest.NewClient(t, "")
	visitor.HTTP = &http.Client{Transport: transport, Timeout: testkit.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(url string) servertest.Answer { return visitor.Visit(http.MethodGet, "", url) }
}

// wantHeaders takes names and values in turn.
func wantHeaders(t *testing.T, answer servertest.Answer, headers ...string) {
	t.Helper()
	for i := 0; i < len(headers); i += 2 {
		if got := answer.Header.Get(headers[i]); got != headers[i+1] {
			t.Errorf("%s is %q, want %q", headers[i], got, headers[i+1])
		}
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

package storage_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// fromPod starts a simulated pod in the client's account, and returns a client whose calls to a URL come from it.
func fromPod(t *testing.T, s *servertest.Server, client servertest.Client, url string) servertest.Client {
	app := client.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "acme/web", Tag: "1"})}))
	app.WaitStatus("active")
	type status struct{ Pods []struct{ ID string } }
	pod := servertest.JSON[struct{ Status status }](client.Call("GET", "/_sim/apps/"+app.ID, "")).Status.Pods[0].ID
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Value(s.CA.PEM())(t))
	client.BaseURL, client.HTTP = url, &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return s.Simulator().Call(ctx, pod, addr) },
	}}
	return client
}

func TestPodsKnowTheProductionNamesOnlyIfTheirAccountHasAZone(t *testing.T) {
	s := servertest.Sim(t)
	z := newZone(t, s.Client, "files")
	z.client = fromPod(t, s, s.Client, "https://storage.bunnycdn.com")
	z.put("a.txt", "a")
	z.client.BaseURL = "https://" + z.StorageHostname
	equal(t, "by the address in answers", "a", z.get("a.txt"))

	other := otherAccount(s.Client, "other")
	z.client = fromPod(t, s, other, "https://storage.bunnycdn.com")
	reaches := func() bool {
		response, err := z.try("GET", "a.txt", nil)
		return err == nil && response.Body.Close() == nil
	}
	if reaches() {
		t.Error("a pod of an account without zones was led to bunnysim")
	}
	newZone(t, other, "theirs")
	testkit.Eventually(t, "the running pod to learn the name", reaches)
	z.want(http.StatusUnauthorized, "GET a.txt", "")
}

func TestPodsReadTheRegistryAndCannotPush(t *testing.T) {
	s := servertest.Sim(t)
	s.Push("default/web:1", someImage(t))
	r := registry{fromPod(t, s, s.Client, "https://registry.bunny.net"), t}
	contains(t, r.want(http.StatusOK, "GET /v2/_catalog", "").body, "default/web")
	r.want(http.StatusForbidden, "POST /v2/default/web/blobs/uploads/", "")
	r.Key = "test-other"
	r.want(http.StatusForbidden, "GET /v2/_catalog", "")
}

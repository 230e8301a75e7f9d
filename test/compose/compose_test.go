package compose

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// stubborn ignores SIGTERM, and asks for longer than Compose would wait.
func stubborn(t *testing.T) string {
	return servertest.AppJSON([]string{servertest.ContainerJSON("web", testimage.App(t),
		servertest.Args("-version", "stubborn", "-sigterm", "ignore"), `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`, `"endpoints": [
		{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}},
		{"displayName": "raw", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 8080, "exposedPort": 80, "protocols": ["tcp"]}]}}]`)},
		`"terminationGracePeriodSeconds": 120`, `"volumes": [{"name": "data", "size": 1}]`)
}

// fetch is the path at which the test app calls a URL, with headers as pairs of name and value.
func fetch(target string, headers ...string) string {
	query := url.Values{"url": {target}}
	for i := 0; i < len(headers); i += 2 {
		query.Add("header", headers[i]+": "+headers[i+1])
	}
	return "/fetch?" + query.Encode()
}

func wantApp(t *testing.T, from string, answer servertest.Answer) {
	t.Helper()
	if answer.Status != http.StatusOK || !strings.Contains(answer.Body, `"version":"stubborn"`) {
		t.Errorf("%s gets %d %s", from, answer.Status, answer.Body)
	}
}

func TestComposeServesHostAndSiblingsAndLeavesNothing(t *testing.T) {
	p, instance := newProject(t), ""
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs", "--no-color"))
		}
		p.compose("down", "--volumes", "--rmi", "local")
		if instance != "" {
			servertest.CheckAndClear(t, instance)
		}
	})
	server := p.up()
	instance = p.instance(server)
	prune := func(want string) {
		t.Helper()
		if output := run(t, servertest.Command(t, "prune", "--instance="+instance)); !strings.Contains(output, want) {
			t.Errorf("prune says %q, want %q", output, want)
		}
	}
	prune("live: its container")

	host := servertest.NewClient(t, fmt.Sprint("http://127.0.0.1:", p.port))
	host.Call("GET", "/mc/apps", "").Want(http.StatusUnauthorized)
	host.Key = "local"
	app := host.Create(stubborn(t))
	app.WaitStatus("active")
	www, raw := app.Endpoints()[0].PublicHost, app.Endpoints()[1].PublicHost
	wantApp(t, "the host, by the URL,", servertest.NewClient(t, "http://"+www).Visit("GET", "", "/"))
	secure, roots := servertest.NewClient(t, "https://"+www), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(host.Call("GET", "/_sim/ca.pem", "").Want(http.StatusOK).Body))
	secure.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	wantApp(t, "the host, by https,", secure.Visit("GET", "", "/"))
	wantApp(t, "the host, by the Anycast port,", servertest.NewClient(t, "http://"+raw).Visit("GET", "", "/"))
	app.Visit("POST", "/control?write=/data/note=kept").Want(http.StatusNoContent)

	sibling := servertest.NewClient(t, fmt.Sprint("http://127.0.0.1:", p.port+1))
	wantApp(t, "a sibling", sibling.Visit("GET", "", fetch("http://bunnysim:28669/", "Host", www)))
	sibling.Visit("GET", "", fetch("http://bunnysim:28669/mc/apps", "AccessKey", "local")).Want(http.StatusOK)

	name, _, _ := strings.Cut(www, ":")
	wantApp(t, "a pod", app.Visit("GET", fetch("http://"+name+":28669/")))
	for _, address := range []string{"127.0.0.1", podSide(server)} {
		page := app.Visit("GET", fetch("http://"+address+":28669/mc/apps", "Host", "bunnysim", "AccessKey", "local"))
		if page.Status != http.StatusNotFound || !strings.Contains(page.Body, "endpoint") {
			t.Errorf("a pod that calls the API at %s with the key gets %d %s", address, page.Status, page.Body)
		}
	}

	p.compose("kill", "bunnysim")
	testkit.Eventually(t, "the relay to go", func() bool {
		return len(servertest.DockerObjects(t, instance, "bunnysim.role=relay").Containers) == 0
	})
	prune("dead: its container")
	p.up()
	app.WaitStatus("active")
	if note := app.Visit("GET", "/files/data/note").Body; note != "kept" {
		t.Errorf("after a kill and a prune the volume holds %q", note)
	}

	p.compose("down")
	p.wantNothingLeft(instance)
}

// podSide returns the server's address on the pods' network.
func podSide(server container.InspectResponse) string {
	for name, joined := range server.NetworkSettings.Networks {
		if strings.HasPrefix(name, "bunnysim-") {
			return joined.IPAddress
		}
	}
	return ""
}

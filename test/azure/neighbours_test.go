package azure

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/agent/tunnel"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// neighbour provisions an app beside the shop, which reports its name as its version, and returns its host.
func (c cloud) neighbour(name, configuration string) string {
	c.t.Helper()
	return c.provision(http.MethodPut, appsPath+"/"+name, appJSON(configuration, c.version(name))).text("properties.configuration.ingress.fqdn")
}

func tcpIngress(members string) string {
	return `"ingress": {"transport": "tcp", "targetPort": 8080, ` + members + `}`
}

func TestAppsOfOneEnvironmentCallEachOtherByName(t *testing.T) {
	c := onDocker(t)
	api := c.neighbour("api", `"ingress": {"targetPort": 8080}`)
	shop := c.deploy(ingress, c.version("v1"))
	withPort := strings.Replace(c.BaseURL, "127.0.0.1", api, 1)
	for _, url := range []string{"http://api", "http://" + api, withPort} {
		c.visit(shop, "/fetch?url="+url).want(http.StatusOK).has("version", "api")
	}

	c.neighbour("cache", tcpIngress(`"exposedPort": 6379`))
	testkit.Eventually(t, "a running app to reach a new one over TCP", func() bool {
		return c.visit(shop, "/fetch?url=http://cache:6379").text("version") == "cache"
	})

	const otherEnvironment = environmentPath + "2"
	c.provision(http.MethodPut, otherEnvironment, `{"location": "westeurope"}`)
	stranger := c.provision(http.MethodPut, appsPath+"/stranger", strings.Replace(appJSON(ingress, c.version("v1")), environmentPath, otherEnvironment, 1)).
		text("properties.configuration.ingress.fqdn")
	c.visit(stranger, "/fetch?url="+withPort).want(http.StatusNotFound, "is internal")
	knows := func(host, name string) bool {
		return strings.Contains(c.visit(host, "/files/etc/hosts").want(http.StatusOK).body, "\t"+name+"\t")
	}
	if knows(stranger, "api") || !knows(shop, "api") {
		t.Error("the name api is not the first environment's alone")
	}

	c.call(http.MethodDelete, appsPath+"/api", "").want(http.StatusOK)
	testkit.Eventually(t, "the name to go with its app", func() bool { return !knows(shop, "api") })
}

func TestOnlyAnExternalTCPPortListensOnThisMachineAndNoTwoAreTheSame(t *testing.T) {
	c := simulated(t).withNetwork()
	c.neighbour("cache", tcpIngress(`"exposedPort": 28702`))
	c.own(http.MethodGet, "/apps/cache", "").has("ports.0", "<nil>")

	c.deploy(tcpIngress(`"exposedPort": 28702, "external": true`), c.version("v1"))
	c.own(http.MethodGet, "/apps/shop", "").has("ports.0.name", "shop")
	c.own(http.MethodGet, "/events?app=shop", "").want(http.StatusOK, "cache exposes the TCP port 28702 too")

	for members, cause := range map[string]string{`"exposedPort": 28702, "external": true`: "the app shop", `"exposedPort": 443`: "neither 80 nor 443"} {
		c.call(http.MethodPut, appsPath+"/cache", appJSON(tcpIngress(members), c.web())).want(http.StatusBadRequest, cause)
	}
}

func TestTCPPortThatTheRelayHasGetsAWarning(t *testing.T) {
	c := simulated(t)
	for _, port := range []string{tunnel.SandboxPort, tunnel.LoopbackPort, tunnel.LoopbackTLSPort} {
		c.deploy(tcpIngress(`"exposedPort": `+port), c.version("v1"))
		c.own(http.MethodGet, "/events?app=shop", "").want(http.StatusOK, "cannot call the TCP port "+port)
	}
}

func TestSnapshotHasTheRoutesOfAppsWhoseNeighboursCameAndWent(t *testing.T) {
	c := simulated(t)
	load := func() {
		c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot", "").body).want(http.StatusOK).has("notes", "[]")
	}
	c.deploy(ingress, c.version("v1"))
	c.neighbour("worker", ``)
	load()
	c.call(http.MethodDelete, appsPath+"/worker", "").want(http.StatusOK)
	load()
}

func TestIngressTakesHTTP2WithoutTLS(t *testing.T) {
	c := simulated(t)
	host := c.deploy(`"ingress": {"external": true, "targetPort": 8080, "allowInsecure": true}`, c.version("v1"))
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.BaseURL, nil)
	testkit.Must(t, err)
	request.Host = host
	response, err := transport.RoundTrip(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		t.Errorf("got %s over %s", response.Status, response.Proto)
	}
}

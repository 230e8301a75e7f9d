package azure

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	groupPath       = "/subscriptions/sub/resourceGroups/rg"
	environmentPath = groupPath + "/providers/Microsoft.App/managedEnvironments/env"
	appsPath        = groupPath + "/providers/Microsoft.App/containerApps"
	appPath         = appsPath + "/shop"

	// ingress is the member of a configuration that leads to the test app.
	ingress = `"ingress": {"external": true, "targetPort": 8080}`
	// oneReplica is the member of a template that keeps it from scaling.
	oneReplica = `"scale": {"minReplicas": 1, "maxReplicas": 1}`
)

// cloud is a client that calls the TLS port, trusts only the server's CA, and reaches only loopback.
type cloud struct {
	*servertest.Server
	t     *testing.T
	token string
}

// simulated returns a client of a simulated server that has the group and the environment.
func simulated(t *testing.T, options ...servertest.Option) cloud {
	t.Helper()
	t.Parallel()
	return connect(t, servertest.Sim(t, append(options, servertest.TimeScale(100))...)).withEnvironment()
}

func connect(t *testing.T, s *servertest.Server) cloud {
	t.Helper()
	certificate, err := s.CA.PEM()
	testkit.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	s.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return cloud{Server: s, t: t}.as(s.Key)
}

// as logs in with a client secret.
func (c cloud) as(secret string) cloud {
	c.t.Helper()
	c.token = c.login(secret).want(http.StatusOK).text("access_token")
	return c
}

func (c cloud) login(secret string) answer {
	c.t.Helper()
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {"client"}, "client_secret": {secret}}
	return c.send(http.MethodPost, c.origin()+"/tenant/oauth2/v2.0/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (c cloud) withEnvironment() cloud {
	c.t.Helper()
	c.call(http.MethodPut, groupPath, `{"location": "westeurope"}`).want(http.StatusCreated)
	c.provision(http.MethodPut, environmentPath, `{"location": "West Europe"}`)
	return c
}

func (c cloud) origin() string { return "https://" + c.TLSAddr() }

func (c cloud) call(method, path, body string) answer {
	c.t.Helper()
	if !strings.Contains(path, "?") {
		path += "?api-version=2025-07-01"
	}
	return c.send(method, c.origin()+strings.TrimPrefix(path, c.origin()), body, "Authorization", "Bearer "+c.token)
}

func (c cloud) get(path string) answer {
	c.t.Helper()
	return c.call(http.MethodGet, path, "").want(http.StatusOK)
}

func (c cloud) post(path string) answer {
	c.t.Helper()
	return c.call(http.MethodPost, path, "")
}

// await polls the operation of a write until it has ended.
func (c cloud) await(write answer) (operation answer) {
	c.t.Helper()
	url := write.header.Get("Azure-AsyncOperation")
	if url == "" || write.header.Get("Retry-After") != "1" {
		c.t.Fatalf("%s: no operation to poll in %d %v %s", write.request, write.status, write.header, write.body)
	}
	testkit.Eventually(c.t, "the operation to end", func() bool {
		operation = c.get(url)
		return operation.text("status") != "InProgress"
	})
	return operation
}

// provision writes a resource, waits for that to succeed and for an app's latest revision to be ready, and reads it.
func (c cloud) provision(method, path, body string) answer {
	c.t.Helper()
	c.await(c.call(method, path, body)).has("status", "Succeeded")
	return c.awaitReady(path)
}

// awaitReady reads a resource, and an app until its latest revision has been ready.
func (c cloud) awaitReady(path string) (read answer) {
	c.t.Helper()
	testkit.Eventually(c.t, "the latest revision of "+path+" to be ready", func() bool {
		read = c.get(path)
		return read.at("properties.latestRevisionName") == read.at("properties.latestReadyRevisionName") || read.text("properties.runningStatus") == "Stopped"
	})
	return read
}

// awaitRevision polls a revision, as a pipeline does, until it has a runningState.
func (c cloud) awaitRevision(path, state string) (read answer) {
	c.t.Helper()
	testkit.Eventually(c.t, path+" to be "+state, func() bool {
		read = c.get(path)
		return read.text("properties.runningState") == state
	})
	return read
}

// awaitGone waits until a host leads nowhere.
func (c cloud) awaitGone(host string) {
	c.t.Helper()
	testkit.Eventually(c.t, host+" to be gone", func() bool { return c.visit(host, "/").status == http.StatusNotFound })
}

// withNetwork gives the environment the network of its own that external TCP ingress needs.
func (c cloud) withNetwork() cloud {
	c.t.Helper()
	c.provision(http.MethodPatch, environmentPath, `{"properties": {"vnetConfiguration": {"infrastructureSubnetId": "subnet"}}}`)
	return c
}

// deploy provisions the app, and returns its host.
func (c cloud) deploy(configuration, template string) string {
	c.t.Helper()
	return c.provision(http.MethodPut, appPath, appJSON(configuration, template)).text("properties.configuration.ingress.fqdn")
}

func appJSON(configuration, template string) string {
	return fmt.Sprintf(`{"location": "westeurope", "properties": {"environmentId": %q, "configuration": {%s}, "template": {%s}}}`,
		environmentPath, configuration, template)
}

// image is the test app's. The simulated runtime takes any name.
func (c cloud) image() string {
	if c.Simulator() != nil {
		return "example/web:1"
	}
	return testimage.App(c.t).String()
}

// web is the member of a template with one container, which has these members too.
func (c cloud) web(members ...string) string {
	return fmt.Sprintf(`"containers": [{%s}]`, strings.Join(append(members, fmt.Sprintf(`"name": "web", "image": %q`, c.image())), ","))
}

// version is a template of one replica, whose suffix the test app reports.
func (c cloud) version(suffix string) string {
	return c.web(`"args": ["-version", "`+suffix+`"]`) + `, "revisionSuffix": "` + suffix + `",` + oneReplica
}

// visit calls an app over TLS.
func (c cloud) visit(host, path string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, c.urlOf(host)+path, "")
}

func (c cloud) urlOf(host string) string { return strings.Replace(c.origin(), "127.0.0.1", host, 1) }

// awaitReplicas waits until the number of a revision's replicas meets a condition.
func (c cloud) awaitReplicas(revision, what string, condition func(int) bool) {
	c.t.Helper()
	testkit.Eventually(c.t, revision+" to have "+what, func() bool {
		return condition(c.get(appPath + "/revisions/" + revision + "/replicas").count("value"))
	})
}

func none(replicas int) bool { return replicas == 0 }

func (c cloud) send(method, url, body string, headers ...string) answer {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	testkit.Must(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	testkit.Must(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.Must(c.t, err)
	return answer{c.t, method + " " + url, response.StatusCode, response.Header, string(text)}
}

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

func (a answer) want(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d %s, want %d", a.request, a.status, a.body, status)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.t.Errorf("%s: %q is not in %s", a.request, text, a.body)
		}
	}
	return a
}

// at returns the JSON value at a path such as "value.0.name", or nil.
func (a answer) at(path string) (value any) {
	_ = json.Unmarshal([]byte(a.body), &value)
	for step := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[step]
		for i, item := range list {
			if fmt.Sprint(i) == step {
				value = item
			}
		}
	}
	return value
}

func (a answer) text(path string) string { return fmt.Sprint(a.at(path)) }

func (a answer) count(path string) int {
	list, _ := a.at(path).([]any)
	return len(list)
}

// has takes pairs of a path and its value.
func (a answer) has(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.text(pairs[i]); got != pairs[i+1] {
			a.t.Fatalf("%s: %s is %s, want %s, in %s", a.request, pairs[i], got, pairs[i+1], a.body)
		}
	}
	return a
}

// own calls one of bunnysim's own routes.
func (c cloud) own(method, path, body string) answer {
	c.t.Helper()
	return c.send(method, c.BaseURL+"/_sim"+path, body, "AccessKey", c.Key)
}

package azure

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func onDocker(t *testing.T) cloud {
	t.Helper()
	t.Parallel()
	return connect(t, servertest.Docker(t, servertest.TimeScale(5))).withEnvironment()
}

func TestAppGetsItsInitContainersFileItsSecretsAndItsLimits(t *testing.T) {
	c := onDocker(t)
	const scratch = `{"volumeName": "scratch", "mountPath": "/scratch"}`
	secrets := func(value string) string { return ingress + `, "secrets": [{"name": "db", "value": "` + value + `"}]` }
	template := oneReplica + `, "revisionSuffix": "v1",
		"volumes": [{"name": "scratch"}, {"name": "keys", "storageType": "Secret", "secrets": [{"secretRef": "db", "path": "db/password"}]}],
		"initContainers": [{"name": "prepare", "image": "` + c.image() + `", "volumeMounts": [` + scratch + `],
			"args": ["-write", "/scratch/greeting=prepared", "-exit", "0"]}],` +
		c.web(`"env": [{"name": "DB", "secretRef": "db"}, {"name": "TESTAPP_HTTPS", "value": "8443"}], "resources": {"cpu": 0.25, "memory": "0.5Gi"}`,
			`"volumeMounts": [`+scratch+`, {"volumeName": "keys", "mountPath": "/keys"},
				{"volumeName": "keys", "mountPath": "/etc/db.conf", "subPath": "db/password"}, {"volumeName": "keys", "mountPath": "/none", "subPath": "d"}]`,
			`"probes": [{"type": "Readiness", "timeoutSeconds": 10, "httpGet": {"scheme": "HTTPS", "port": 8443, "path": "/healthz/ready"}}]`)
	host := c.deploy(secrets("first"), template)

	c.visit(host, "/files/scratch/greeting").want(http.StatusOK, "prepared")
	c.visit(host, "/files/keys/db/password").want(http.StatusOK, "first")
	c.visit(host, "/files/etc/db.conf").want(http.StatusOK, "first")
	c.visit(host, "/files/none/b/password").want(http.StatusNotFound)
	replica := c.get(appPath+"/revisions/shop--v1/replicas").has("value.0.properties.initContainers.0.runningState", "Terminated")
	c.visit(host, "/").has("env.DB", "first", "env.CONTAINER_APP_NAME", "shop", "env.CONTAINER_APP_REVISION", "shop--v1",
		"env.CONTAINER_APP_PORT", "8080", "env.CONTAINER_APP_HOSTNAME", revisionHost(host, "shop--v1"),
		"env.CONTAINER_APP_REPLICA_NAME", replica.text("value.0.name"), "headers.X-Forwarded-Proto", "[https]")
	running, err := testimage.Docker(t).ContainerInspect(t.Context(), replica.text("value.0.properties.containers.0.containerId"))
	testkit.Must(t, err)
	if running.HostConfig.Memory != 512<<20 {
		t.Errorf("the memory limit is %d", running.HostConfig.Memory)
	}
	testkit.Eventually(t, "the app's log", func() bool { return strings.Contains(c.own(http.MethodGet, "/logs?app=shop", "").body, "listening") })

	c.deploy(secrets("second"), template)
	c.visit(host, "/").has("env.DB", "first")
	c.post(appPath + "/revisions/shop--v1/restart").want(http.StatusOK)
	testkit.Eventually(t, "a restart to bring the new secret", func() bool { return c.visit(host, "/").text("env.DB") == "second" })
}

func TestTrafficIsSplitByWeightAndALabelBypassesIt(t *testing.T) {
	c := onDocker(t)
	c.deploy(multiple+ingress, c.version("v1"))
	host := c.deploy(multiple+`"ingress": {"external": true, "targetPort": 8080, "traffic": [
		{"revisionName": "shop--v1", "weight": 80}, {"revisionName": "shop--v2", "weight": 20, "label": "green"}]}`, c.version("v2"))
	served := map[string]int{}
	for range 100 {
		served[c.visit(host, "/").want(http.StatusOK).text("version")]++
	}
	if served["v1"] != 80 || served["v2"] != 20 {
		t.Errorf("of 100 requests, the revisions served %v", served)
	}
	for range 5 {
		c.visit(revisionHost(host, "shop---green"), "/").has("version", "v2")
	}
	c.post(appPath+"/revisions/shop--v1/deactivate").want(http.StatusBadRequest, "80%")
}

func TestBadRevisionInSingleModeLeavesTheOldOneServing(t *testing.T) {
	c := onDocker(t)
	host := c.deploy(ingress, c.version("v1"))
	c.await(c.call(http.MethodPut, appPath, appJSON(ingress, `"containers": [{"name": "web", "image": "bunnysim.test/missing:1"}]`))).
		has("status", "Failed").want(http.StatusOK, "is not on this machine")
	c.get(appPath).has("properties.provisioningState", "Failed", "properties.latestRevisionName", "shop--v1", "properties.runningStatus", "Running")
	c.visit(host, "/").has("version", "v1")

	c.await(c.call(http.MethodPut, appPath, appJSON(ingress, c.web(`"args": ["-exit", "3"]`)+`, "revisionSuffix": "bad"`))).has("status", "Succeeded")
	c.awaitRevision(appPath+"/revisions/shop--bad", "Failed").want(http.StatusOK, "code 3")
	c.visit(host, "/").has("version", "v1")

	c.deploy(ingress, c.version("v2"))
	c.visit(host, "/").has("version", "v2")
	c.awaitReplicas("shop--v1", "no replica", none)
}

func TestAppScalesOutUnderLoadAndToZeroAndOneRequestWakesIt(t *testing.T) {
	c := onDocker(t)
	host := c.deploy(ingress, c.web()+`, "revisionSuffix": "v1",
		"scale": {"maxReplicas": 2, "cooldownPeriod": 30, "rules": [{"name": "http", "http": {"metadata": {"concurrentRequests": "1"}}}]}`)

	// One request at a time, and at most 20 a second once the polling has slowed.
	replicas := map[string]bool{}
	testkit.Eventually(t, "two replicas to serve", func() bool {
		replicas[c.visit(host, "/").want(http.StatusOK).text("env.CONTAINER_APP_REPLICA_NAME")] = true
		return len(replicas) == 2 && c.own(http.MethodGet, "/apps/shop", "").text("ready") == "2"
	})
	c.awaitReplicas("shop--v1", "no replica", none)
	c.get(appPath).has("properties.provisioningState", "Succeeded", "properties.runningStatus", "Running")

	if woken := c.visit(host, "/").want(http.StatusOK).text("env.CONTAINER_APP_REPLICA_NAME"); replicas[woken] {
		t.Errorf("%s was there before", woken)
	}
}

func TestPrivateImageIsPulledOnceItsPasswordIsRight(t *testing.T) {
	t.Parallel()
	docker, store := testimage.Docker(t), registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "ci" && password == "right" {
			store.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(private.Close)
	host := private.Listener.Addr().String()
	tag, err := name.NewTag(host + "/shop/web:1")
	testkit.Must(t, err)
	content := testimage.Image(t, testimage.Config{Labels: map[string]string{"registry": host}})
	testkit.Must(t, remote.Write(tag, content, remote.WithAuth(&authn.Basic{Username: "ci", Password: "right"})))
	t.Cleanup(func() {
		_, _ = docker.ImageRemove(context.WithoutCancel(t.Context()), tag.String(), image.RemoveOptions{})
	})

	c := connect(t, servertest.Docker(t, func(c *server.Config) { c.Pull = "missing" })).withEnvironment()
	deploy := func(password string) answer {
		return c.await(c.call(http.MethodPut, appPath, appJSON(
			`"secrets": [{"name": "pull", "value": "`+password+`"}], "registries": [{"server": "`+host+`", "username": "ci", "passwordSecretRef": "pull"}]`,
			`"containers": [{"name": "web", "image": "`+tag.String()+`"}]`)))
	}
	if refused := deploy("wrong").has("status", "Failed"); strings.Contains(refused.body, "connection refused") {
		t.Skipf("the engine has a loopback of its own: %s", refused.body)
	}
	deploy("right").has("status", "Succeeded")
}

func TestShareOutlivesItsAppsAndInternalAndTCPIngressServe(t *testing.T) {
	c := onDocker(t).withNetwork()
	c.call(http.MethodPut, environmentPath+"/storages/files", `{"properties": {"azureFile": {"accountName": "a", "shareName": "b"}}}`).want(http.StatusOK)
	sharing := func(args string) string {
		return oneReplica + `, "volumes": [{"name": "files", "storageType": "AzureFile", "storageName": "files"}],` +
			c.web(`"args": [`+args+`], "volumeMounts": [{"volumeName": "files", "mountPath": "/share"}]`)
	}
	c.deploy(`"ingress": {"external": true, "transport": "tcp", "targetPort": 7000, "exposedPort": 28701}`, sharing(`"-tcp", "7000", "-write", "/share/note=kept"`))
	conn, err := net.Dial("tcp", c.own(http.MethodGet, "/apps/shop", "").text("ports.0.address"))
	testkit.Must(t, err)
	testkit.Must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	fmt.Fprintln(conn, "echo")
	if line, err := bufio.NewReader(conn).ReadString('\n'); line != "echo\n" {
		t.Errorf("the TCP ingress gave %q, %v", line, err)
	}
	conn.Close()
	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	testkit.Eventually(t, "only the environment to be left", func() bool { return len(c.Engine.Workloads("default")) == 1 })

	back := c.provision(http.MethodPut, appsPath+"/back", appJSON(`"ingress": {"targetPort": 8080}`, sharing(``))).text("properties.configuration.ingress.fqdn")
	front := c.deploy(ingress, c.version("v1"))
	c.visit(front, "/fetch?url="+strings.Replace(c.BaseURL, "127.0.0.1", back, 1)+"/files/share/note").want(http.StatusOK, "kept")
}

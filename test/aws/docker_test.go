package aws_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"
	dockerimage "github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/name"
	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// addressOf returns where a container's first port is mapped to.
func addressOf(t *testing.T, client *gamelift.Client, compute types.Compute, container string) string {
	t.Helper()
	mapped := must(t, client.DescribeContainerGroupPortMappings, gamelift.DescribeContainerGroupPortMappingsInput{
		FleetId: compute.FleetId, ContainerGroupType: types.ContainerGroupTypeGameServer, ComputeName: compute.ComputeName, ContainerName: &container,
	})
	return fmt.Sprintf("%s:%d", *compute.IpAddress, *mapped.ContainerGroupPortMappings[0].ContainerPortMappings[0].ConnectionPort)
}

func settings(pairs ...string) (env []types.ContainerEnvironment) {
	for i := 0; i < len(pairs); i += 2 {
		env = append(env, types.ContainerEnvironment{Name: new("TESTAPP_" + pairs[i]), Value: &pairs[i+1]})
	}
	return env
}

func echoes(address string) bool {
	conn, err := net.Dial("udp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "ping") // The read fails too.
	answer := make([]byte, 16)
	n, _ := conn.Read(answer)
	return string(answer[:n]) == "ping"
}

func TestAGroupRunsOnDockerInItsOrderAndRestartsByItsRoles(t *testing.T) {
	t.Parallel()
	// A health check is made each second.
	s := servertest.Docker(t, servertest.TimeScale(60), withoutSDK)
	app, client := testimage.App(t), gamelift.NewFromConfig(configFor(s))
	image, shared := new(app.String()), []types.ContainerMountPoint{{InstancePath: new("/etc"), ContainerPath: new("/shared")}}
	definition := arena(*image)
	definition.GameServerContainerDefinition.EnvironmentOverride = settings("HTTP", "0", "UDP", "7777", "READ", "/shared/map")
	definition.GameServerContainerDefinition.MountPoints = shared
	definition.GameServerContainerDefinition.DependsOn = after("store", "HEALTHY")
	definition.SupportContainerDefinitions = []types.SupportContainerDefinitionInput{{
		ContainerName: new("store"), ImageUri: image, Essential: new(true), MountPoints: shared, PortConfiguration: ports(types.IpProtocolTcp, 8080),
		HealthCheck: &types.ContainerHealthCheck{Command: []string{"CMD", testimage.Entrypoint, "-read", "/shared/map", "-exit", "0"}, Retries: new(int32(10)), StartPeriod: new(int32(300))},
	}, {
		ContainerName: new("metrics"), ImageUri: image, EnvironmentOverride: settings("HTTP", "8081"), PortConfiguration: ports(types.IpProtocolTcp, 8081),
	}}
	must(t, client.CreateContainerGroupDefinition, definition)
	version := copied(t, client, "arena")
	fleet := startFleet(t, client)

	var game, store, metrics workload.ContainerStatus
	await := func(what string, condition func() bool) {
		t.Helper()
		testkit.Eventually(t, what, func() bool {
			pods := servertest.JSON[struct{ Status workload.Status }](s.Call(http.MethodGet, "/_sim/apps/arena", "")).Status.Pods
			game, store, metrics = pods[0].Containers[0], pods[0].Containers[1], pods[0].Containers[2]
			return condition()
		})
	}
	await("a health check to fail", func() bool { return len(store.Probes[workload.Startup]) > 0 })
	if game.Run != 0 || store.Probes[workload.Startup][0].Passed {
		t.Fatalf("the game server did not wait: %+v, with %+v", game, store)
	}
	testkit.Eventually(t, "the map to be written", func() bool {
		code, err := s.Runtime.Exec(t.Context(), store.RunID, runtime.Command{
			Args: []string{testimage.Entrypoint, "-write", "/shared/map=dust", "-exit", "0"}, Stdout: io.Discard, Stderr: io.Discard,
		})
		await("the store to run", func() bool { return store.Running })
		return err == nil && code == 0
	})
	awaitActive(t, client, fleet)
	compute := must(t, client.ListCompute, gamelift.ListComputeInput{FleetId: fleet}).ComputeList[0]
	gameAddress := addressOf(t, client, compute, "game")
	testkit.Eventually(t, "the game server to answer", func() bool { return echoes(gameAddress) })
	await("all three to run", func() bool { return game.Running && store.Running && metrics.Running })
	if digest := *version.GameServerContainerDefinition.ResolvedImageDigest; game.Image.Digest != digest {
		t.Errorf("the game server runs %s, not %s", game.Image, digest)
	}
	testkit.Eventually(t, "the game server's log to show the map", func() bool {
		return strings.Contains(s.Call(http.MethodGet, "/_sim/logs?app=arena&container=game", "").Body, "dust")
	})
	// send calls the test app in a container through its mapped TCP port.
	send := func(container, method, path string) servertest.Answer {
		t.Helper()
		return servertest.NewClient(t, "http://"+addressOf(t, client, compute, container)).Call(method, path, "")
	}
	send("store", http.MethodGet, "/files/shared/passwd").Want(http.StatusNotFound) // The instance's /etc is not the host's.

	games, stores, meters := game.Run, store.Run, metrics.Run
	send("metrics", http.MethodPost, "/control?exit=1&exit-after=200ms").Want(http.StatusNoContent)
	await("metrics to run again", func() bool { return metrics.Run == meters+1 && metrics.Running })
	if game.Run != games || store.Run != stores || !game.Running || !store.Running {
		t.Errorf("a container that is not essential took others with it: %+v, %+v", game, store)
	}

	send("store", http.MethodPost, "/control?exit=1&exit-after=200ms").Want(http.StatusNoContent)
	await("the whole group to run again", func() bool { return game.Run == games+1 && store.Run == stores+1 && metrics.Run == meters+2 })
	testkit.Eventually(t, "the game server to answer again", func() bool { return echoes(gameAddress) })

	must(t, client.DeleteContainerFleet, gamelift.DeleteContainerFleetInput{FleetId: fleet})
	testkit.Eventually(t, "the fleet's volume to go", func() bool { return len(servertest.DockerObjects(t, s.Store.Instance()).Volumes) == 0 })
}

func TestCopyingPullsUnderThePolicyAndFailsWithTheRegistrysReason(t *testing.T) {
	t.Parallel()
	testimage.Require(t)
	registry := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	defer registry.Close()
	repository := strings.TrimPrefix(registry.URL, "http://") + "/studio/game"
	image := testimage.Image(t, testimage.Config{Labels: map[string]string{"bunnysim.test-image": repository}})
	digest, _ := image.Digest()
	tag, err := name.NewTag(repository + ":1")
	if err == nil {
		err = remote.Write(tag, image)
	}
	if err != nil {
		t.Fatal(err)
	}
	copyWith := func(pull, uri string) *types.ContainerGroupDefinition {
		client := gamelift.NewFromConfig(configFor(servertest.Docker(t, func(c *server.Config) { c.Pull = pull })))
		must(t, client.CreateContainerGroupDefinition, arena(uri))
		return copied(t, client, "arena")
	}
	fails := func(pull, uri, reason string) {
		t.Helper()
		if got := copyWith(pull, uri); got.Status != "FAILED" || !strings.Contains(aws.ToString(got.StatusReason), reason) {
			t.Errorf("--pull %s gave %s, %q; want FAILED, %q", pull, got.Status, aws.ToString(got.StatusReason), reason)
		}
	}

	fails("never", tag.String(), "--pull is never")
	fails("missing", repository+":2", repository+":2")
	defer func() { _, _ = testimage.Docker(t).ImageRemove(t.Context(), tag.String(), dockerimage.RemoveOptions{}) }()
	got := copyWith("missing", tag.String())
	if resolved := aws.ToString(got.GameServerContainerDefinition.ResolvedImageDigest); resolved != digest.String() {
		t.Errorf("resolved %q (%s), want the registry's %s", resolved, aws.ToString(got.StatusReason), digest)
	}
	registry.Close()
	fails("policy", tag.String(), repository)
	if got := copyWith("missing", tag.String()); got.Status != "READY" {
		t.Errorf("a local image needed its registry: %s", aws.ToString(got.StatusReason))
	}
}

package aws_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func withoutSDK(c *server.Config) { c.Lenient = workload.Lenient{string(workload.LenientSDK)} }

// caseStep is a request in a file of testdata.
type caseStep struct {
	CreateContainerGroupDefinition gamelift.CreateContainerGroupDefinitionInput
	CreateContainerFleet           gamelift.CreateContainerFleetInput
	CreateGameSession              gamelift.CreateGameSessionInput
}

// startCase takes a file's first two steps with the test app for its image, and returns the other steps.
func startCase(t *testing.T, client *gamelift.Client, name string, env []types.ContainerEnvironment) (fleet *string, rest []caseStep) {
	t.Helper()
	var file struct{ Steps []caseStep }
	testkit.Must(t, json.Unmarshal(testkit.Value(os.ReadFile("testdata/"+name+".json"))(t), &file))
	definition := file.Steps[0].CreateContainerGroupDefinition
	definition.GameServerContainerDefinition.ImageUri = new(testimage.App(t).String())
	definition.GameServerContainerDefinition.EnvironmentOverride = env
	must(t, client.CreateContainerGroupDefinition, definition)
	copied(t, client, *definition.Name)
	return must(t, client.CreateContainerFleet, file.Steps[1].CreateContainerFleet).ContainerFleet.FleetId, file.Steps[2:]
}

func TestAFleetWhoseServerNeverActivatesIsNotActiveAndSaysWhy(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t)
	client := gamelift.NewFromConfig(configFor(s))
	fleet, steps := startCase(t, client, "no-sdk-endpoint", nil)
	const cause = "waiting for its game server to call InitSDK (--lenient sdk"
	testkit.Eventually(t, "each pod to say: "+cause, func() bool {
		pods := podsOf(s.Client)
		return len(pods) > 0 && !slices.ContainsFunc(pods, func(p workload.PodStatus) bool { return !strings.Contains(p.Message, cause) })
	})
	steps[0].CreateGameSession.FleetId = fleet
	refused[*types.InvalidFleetStatusException](t, cause, client.CreateGameSession, steps[0].CreateGameSession)

	advance := func() { s.Call(http.MethodPost, "/_sim/clock/advance", `{"by": "30s"}`).Want(http.StatusNoContent) }
	testkit.Eventually(t, "InitSDK to be overdue", func() bool {
		advance()
		return hasFleetEvent(t, client, fleet, types.EventCodeServerProcessSdkInitializationTimeout)
	})
	s.WaitLog("it was stopped, as its game server did not call InitSDK within 5m0s")
	testkit.Eventually(t, "the fleet to be given up", func() bool {
		advance()
		status := must(t, client.DescribeContainerFleet, gamelift.DescribeContainerFleetInput{FleetId: fleet}).ContainerFleet.Status
		if status == types.ContainerFleetStatusActive {
			t.Fatal("the fleet is ACTIVE")
		}
		return status == types.ContainerFleetStatusCreated
	})
	events := must(t, client.DescribeFleetEvents, gamelift.DescribeFleetEventsInput{FleetId: fleet}).Events
	i := slices.IndexFunc(events, func(e types.Event) bool { return e.EventCode == types.EventCodeFleetActivationFailed })
	if i < 0 || !strings.Contains(*events[i].Message, "InitSDK") {
		t.Errorf("no FLEET_ACTIVATION_FAILED speaks of InitSDK:\n%s", s.Log())
	}
}

func TestAServerThatExitsWithZeroIsReplacedWithNoBackOff(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t, stillClock)
	startCase(t, gamelift.NewFromConfig(configFor(s)), "match-ends", settings("EXIT", "0", "EXIT_AFTER", "4s"))
	testkit.Eventually(t, "a third run", func() bool {
		pods := podsOf(s.Client)
		return len(pods) > 0 && pods[0].Containers[0].Run >= 3
	})
}

func TestEachGameServerHasTheSDKsVariablesAndATokenThatOpensOnlyItsOwnCompute(t *testing.T) {
	t.Parallel()
	s := servertest.Docker(t, withoutSDK)
	client := gamelift.NewFromConfig(configFor(s))
	definition := arena(testimage.App(t).String())
	definition.GameServerContainerDefinition.PortConfiguration = ports(types.IpProtocolTcp, 8080)
	must(t, client.CreateContainerGroupDefinition, definition)
	copied(t, client, "arena")
	fleet := must(t, client.CreateContainerFleet, gamelift.CreateContainerFleetInput{
		FleetRoleArn: new(fleetRole), GameServerContainerGroupDefinitionName: new("arena"), GameServerContainerGroupsPerInstance: new(int32(2)),
	}).ContainerFleet.FleetId
	awaitActive(t, client, fleet)
	refused[*types.FleetCapacityExceededException](t, "of the 0 that have called InitSDK", client.CreateGameSession,
		gamelift.CreateGameSessionInput{FleetId: fleet, MaximumPlayerSessionCount: new(int32(2))})

	var pods []servertest.Client
	var envs []map[string]string
	for _, compute := range must(t, client.ListCompute, gamelift.ListComputeInput{FleetId: fleet}).ComputeList {
		pod := servertest.NewClient(t, "http://"+addressOf(t, client, compute, "game"))
		env := servertest.JSON[struct{ Env map[string]string }](pod.Call(http.MethodGet, "/", "").Want(http.StatusOK)).Env
		for name, want := range map[string]string{
			"GAMELIFT_SDK_WEBSOCKET_URL": "wss://gamelift.bunnysim.internal", "GAMELIFT_SDK_FLEET_ID": *fleet, "GAMELIFT_SDK_HOST_ID": *compute.ComputeName,
			"GAMELIFT_SDK_PROCESS_ID": "ManagedResource", "GAMELIFT_COMPUTE_TYPE": "CONTAINER",
		} {
			if env[name] != want {
				t.Fatalf("%s is %q, want %q", name, env[name], want)
			}
		}
		pods, envs = append(pods, pod), append(envs, env)
	}

	query := func(compute, token int) string {
		return url.Values{
			"pID": {"p"}, "FleetId": {*fleet}, "ComputeId": {envs[compute]["GAMELIFT_SDK_HOST_ID"]}, "Authorization": {envs[token]["GAMELIFT_SDK_AUTH_TOKEN"]},
		}.Encode()
	}
	// A good token gets as far as the missing upgrade.
	for asked, status := range map[string]int{
		query(0, 0): http.StatusUpgradeRequired, query(1, 0): http.StatusForbidden, query(0, 1): http.StatusForbidden, query(1, 1): http.StatusForbidden,
	} {
		pods[0].Call(http.MethodGet, "/fetch?url="+url.QueryEscape("https://gamelift.bunnysim.internal/?"+asked), "").Want(status)
	}
	s.Call(http.MethodGet, "/gamelift-sdk/default?"+query(0, 0), "").Want(http.StatusForbidden)
	if kept := s.Log() + s.Call(http.MethodGet, "/_sim/requests", "").Body; strings.Contains(kept, envs[0]["GAMELIFT_SDK_AUTH_TOKEN"]) {
		t.Error("a token is in the log or the journal")
	}
}

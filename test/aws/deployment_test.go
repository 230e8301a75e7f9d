package aws_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// deployVersion deploys a version of arena whose game server answers "version" with a text.
func deployVersion(t *testing.T, client *gamelift.Client, fleet *string, version string, settings types.DeploymentConfiguration) {
	t.Helper()
	server := arena(testimage.GameServer(t).String()).GameServerContainerDefinition
	server.EnvironmentOverride = []types.ContainerEnvironment{{Name: new("GAME_VERSION"), Value: &version}}
	must(t, client.UpdateContainerGroupDefinition, gamelift.UpdateContainerGroupDefinitionInput{Name: new("arena"), GameServerContainerDefinition: server})
	copied(t, client, "arena")
	must(t, client.UpdateContainerFleet, gamelift.UpdateContainerFleetInput{
		FleetId: fleet, GameServerContainerGroupDefinitionName: new("arena"), DeploymentConfiguration: &settings,
	})
}

func TestADeploymentDuringAProtectedMatchLetsItFinish(t *testing.T) {
	t.Parallel()
	client := gamelift.NewFromConfig(configFor(servertest.Docker(t)))
	must(t, client.CreateContainerGroupDefinition, arena(testimage.GameServer(t).String()))
	copied(t, client, "arena")
	fleet := must(t, client.CreateContainerFleet, gamelift.CreateContainerFleetInput{
		FleetRoleArn: new(fleetRole), GameServerContainerGroupDefinitionName: new("arena"), NewGameSessionProtectionPolicy: types.ProtectionPolicyFullProtection,
	}).ContainerFleet.FleetId
	status := func() types.DeploymentStatus {
		return must(t, client.DescribeFleetDeployment, gamelift.DescribeFleetDeploymentInput{FleetId: fleet}).FleetDeployment.DeploymentStatus
	}
	awaitActive(t, client, fleet)
	match := startMatch(t, client, fleet)

	deployVersion(t, client, fleet, "two", types.DeploymentConfiguration{MinimumHealthyPercentage: new(int32(50))})
	testkit.Eventually(t, "the idle group to be replaced", func() bool {
		return slices.ContainsFunc(must(t, client.ListCompute, gamelift.ListComputeInput{FleetId: fleet}).ComputeList, func(c types.Compute) bool {
			return strings.HasSuffix(*c.GameServerContainerGroupDefinitionArn, ":2") && c.ComputeStatus == types.ComputeStatusActive
		})
	})
	next := startMatch(t, client, fleet)
	if got := ask(t, next, "version"); got != "two" {
		t.Errorf("a new match runs on the version %q", got)
	}
	if got := ask(t, match, "session"); got != *match.GameSessionId || status() != types.DeploymentStatusInProgress {
		t.Fatalf("the protected match answers %q, and the deployment is %s", got, status())
	}

	tell(t, match, "end")
	if ended := awaitSession(t, client, match, types.GameSessionStatusTerminated); ended.StatusReason != "" {
		t.Errorf("the match was ended: %s", ended.StatusReason)
	}
	testkit.Eventually(t, "the deployment to be complete", func() bool { return status() == types.DeploymentStatusComplete })

	// Neither does a scale-in end the other match, but IGNORE_PROTECTION does.
	must(t, client.UpdateFleetCapacity, gamelift.UpdateFleetCapacityInput{FleetId: fleet, DesiredInstances: new(int32(0))})
	counts := must(t, client.DescribeFleetCapacity, gamelift.DescribeFleetCapacityInput{}).FleetCapacity[0].InstanceCounts
	if got := ask(t, next, "session"); got != *next.GameSessionId || *counts.ACTIVE != 1 || *counts.IDLE != 0 {
		t.Fatalf("after a scale-in the match answers %q, and %d instances are active, %d idle", got, *counts.ACTIVE, *counts.IDLE)
	}
	must(t, client.UpdateFleetCapacity, gamelift.UpdateFleetCapacityInput{FleetId: fleet, DesiredInstances: new(int32(1))})
	deployVersion(t, client, fleet, "three", types.DeploymentConfiguration{
		MinimumHealthyPercentage: new(int32(50)), ProtectionStrategy: types.DeploymentProtectionStrategyIgnoreProtection,
	})
	awaitSession(t, client, next, types.GameSessionStatusTerminated)
}

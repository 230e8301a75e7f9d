package aws_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/gamelift"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const fixtures = "../../fixtures/terraform-aws"

// eachConfiguration runs a test that is to make two versions of a definition, and then destroy all that it made.
func eachConfiguration(t *testing.T, test func(t *testing.T, s *servertest.Server, name string)) {
	for _, name := range []string{"minimal", "everything", "fleet"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Sim(t)
			test(t, s, name)
			client := cloudcontrol.NewFromConfig(configFor(s))
			for _, typeName := range []string{definitionType, "AWS::GameLift::ContainerFleet", "AWS::IAM::Role"} {
				if left := must(t, client.ListResources, cloudcontrol.ListResourcesInput{TypeName: &typeName}).ResourceDescriptions; len(left) > 0 {
					t.Errorf("the %s %s is left", typeName, *left[0].Identifier)
				}
			}
		})
	}
}

func TestOpenTofuAppliesChangesImportsAndDestroys(t *testing.T) {
	tofu, provider := servertest.ToolPath(t, "BUNNYSIM_TOFU"), servertest.ToolPath(t, "BUNNYSIM_AWSCC")
	if *record {
		testkit.Must(t, os.Setenv(recordVariable, "1")) //nolint:usetesting // A parallel test cannot call t.Setenv.
	}
	testkit.Isolated(t, func() {
		eachConfiguration(t, func(t *testing.T, s *servertest.Server, name string) {
			endpoint := s.BaseURL
			if *record {
				endpoint = recordingProxy(t, s, name)
			}
			dir, settings := servertest.TofuFolder(t, filepath.Join(fixtures, name), "hashicorp/awscc", provider)
			env := append(append(environmentFor(t, s), "AWS_ENDPOINT_URL="+endpoint), settings...)
			run := func(says string, args ...string) {
				t.Helper()
				command := exec.CommandContext(t.Context(), tofu, args...)
				command.Dir, command.Env = dir, env
				if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), says) {
					t.Fatalf("tofu %s: %v, want %q in:\n%s", args, err, says, output)
				}
			}

			const definition, first, second = "awscc_gamelift_container_group_definition.this", "-var=step=1", "-var=step=2"
			count := "1"
			if name == "fleet" {
				count = "3"
			}
			run(count+" added, 0 changed, 0 destroyed", "apply", "-auto-approve", first)
			run("No changes.", "plan", first)
			run("0 added, "+count+" changed, 0 destroyed", "apply", "-auto-approve", second)
			run("No changes.", "plan", second)
			if name == "fleet" {
				wantSecondVersionRunning(t, s)
			}
			run("Successfully removed", "state", "rm", definition)
			run("Import successful", "import", second, definition, name)
			run("No changes.", "plan", second)
			run(count+" destroyed", "destroy", "-auto-approve", second)
		})
	})
}

// wantSecondVersionRunning asks GameLift what the second step of the configuration "fleet" has made.
func wantSecondVersionRunning(t *testing.T, s *servertest.Server) {
	t.Helper()
	client := gamelift.NewFromConfig(configFor(s))
	fleet := must(t, client.ListContainerFleets, gamelift.ListContainerFleetsInput{}).ContainerFleets[0]
	computes := must(t, client.ListCompute, gamelift.ListComputeInput{FleetId: fleet.FleetId}).ComputeList
	if len(computes) != 8 {
		t.Errorf("the fleet has %d computes, want two on each of two instances in two locations", len(computes))
	}
	for _, c := range computes {
		if !strings.HasSuffix(*c.GameServerContainerGroupDefinitionArn, ":2") || c.ComputeStatus != "ACTIVE" {
			t.Errorf("%s is %s, and runs %s", *c.ComputeName, c.ComputeStatus, *c.GameServerContainerGroupDefinitionArn)
		}
	}
}

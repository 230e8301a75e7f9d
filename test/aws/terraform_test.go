package aws_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const fixtures = "../../fixtures/terraform-aws"

// eachConfiguration runs a test that is to make two versions of a definition, and then destroy it.
func eachConfiguration(t *testing.T, test func(t *testing.T, s *servertest.Server, name string)) {
	for _, name := range []string{"minimal", "everything"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Sim(t)
			test(t, s, name)
			left := must(t, gamelift.NewFromConfig(configFor(s)).ListContainerGroupDefinitions, gamelift.ListContainerGroupDefinitionsInput{})
			if len(left.ContainerGroupDefinitions) > 0 {
				t.Errorf("a definition is left: %+v", left)
			}
		})
	}
}

func TestOpenTofuAppliesChangesImportsAndDestroys(t *testing.T) {
	t.Parallel()
	tofu, provider := servertest.ToolPath(t, "BUNNYSIM_TOFU"), servertest.ToolPath(t, "BUNNYSIM_AWSCC")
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

		const resource, first, second = "awscc_gamelift_container_group_definition.this", "-var=step=1", "-var=step=2"
		run("1 added, 0 changed, 0 destroyed", "apply", "-auto-approve", first)
		run("No changes.", "plan", first)
		run("0 added, 1 changed, 0 destroyed", "apply", "-auto-approve", second)
		run("No changes.", "plan", second)
		testkit.Must(t, os.Remove(filepath.Join(dir, "terraform.tfstate")))
		run("Import successful", "import", second, resource, name)
		run("No changes.", "plan", second)
		run("1 destroyed", "destroy", "-auto-approve", second)
	})
}

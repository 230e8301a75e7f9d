package azure

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestRealProviderAppliesUpdatesAndDestroys(t *testing.T) {
	for _, name := range []string{"basic", "everything"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := connect(t, servertest.Sim(t, guarded, servertest.TimeScale(100)))
			tofu := c.tofu(name)
			for step, want := range []string{"4 added, 0 changed, 0 destroyed", "Resources: 0 added"} {
				variable := fmt.Sprint("-var=step=", step+1)
				if output := tofu("apply", "-auto-approve", variable); !strings.Contains(output, want) {
					t.Errorf("%q is not in:\n%s", want, output)
				}
				tofu("plan", "-detailed-exitcode", variable)
				c.own(http.MethodGet, "/apps/"+name+"-app", "").want(http.StatusOK, fmt.Sprintf(`"tag":"%d"`, step+1))
			}
			tofu("destroy", "-auto-approve", "-var=step=2")
			c.own(http.MethodGet, "/apps", "").has("items", "[]")
		})
	}
}

// tofu returns a function that runs OpenTofu on a copy of a fixture. It sees only what `bunnysim env` sets.
func (c cloud) tofu(fixture string) func(args ...string) string {
	program, provider := servertest.ToolPath(c.t, "BUNNYSIM_TOFU"), servertest.ToolPath(c.t, "BUNNYSIM_AZURERM")
	dir, settings := servertest.TofuFolder(c.t, filepath.Join("../../fixtures/terraform-azure", fixture), "hashicorp/azurerm", provider)
	env, err := servertest.Command(c.t, "env", "--shell=sh", "--url", c.BaseURL, "--access-key", c.Key).Output()
	testkit.Must(c.t, err)

	return func(args ...string) string {
		c.t.Helper()
		cmd := exec.CommandContext(c.t.Context(), "sh", append([]string{"-c", string(env) + `exec "$0" "$@"`, program}, args...)...)
		cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, settings...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			c.t.Fatalf("tofu %s: %v\n%s", strings.Join(args, " "), err, output)
		}
		return string(output)
	}
}

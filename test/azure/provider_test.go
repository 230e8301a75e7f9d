package azure

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestRealProviderAppliesUpdatesAndDestroys(t *testing.T) {
	servertest.ToolPath(t, "BUNNYSIM_AZURERM")
	testkit.Isolated(t, func() {
		for name, resources := range map[string]int{"basic": 4, "everything": 4, "project": 17} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				c := connect(t, servertest.Sim(t, guarded, servertest.TimeScale(100)))
				tofu := c.tofu(name)
				for step, want := range []string{fmt.Sprintf("Resources: %d added, 0 changed, 0 destroyed", resources), "Resources: 0 added"} {
					variable := fmt.Sprint("-var=step=", step+1)
					if output := tofu("apply", "-auto-approve", variable); !strings.Contains(output, want) {
						t.Errorf("%q is not in:\n%s", want, output)
					}
					tofu("plan", "-detailed-exitcode", variable)
					c.own(http.MethodGet, "/apps/"+name+"-app", "").want(http.StatusOK, fmt.Sprintf(`"tag":"%d"`, step+1))
				}
				tofu("destroy", "-auto-approve", "-var=step=2")
				c.wantNothingLeft()
			})
		}
	})
}

func (c cloud) wantNothingLeft() {
	c.t.Helper()
	c.own(http.MethodGet, "/apps", "").has("items", "[]")
	c.own(http.MethodGet, "/snapshot", "").want(http.StatusOK, `"tables": {}`)
}

// tofu returns a function that runs OpenTofu on a copy of a fixture. It sees only what `bunnysim run` sets.
func (c cloud) tofu(fixture string) func(args ...string) string {
	program, provider := servertest.ToolPath(c.t, "BUNNYSIM_TOFU"), servertest.ToolPath(c.t, "BUNNYSIM_AZURERM")
	dir, settings := servertest.TofuFolder(c.t, filepath.Join("../../fixtures/terraform-azure", fixture), "hashicorp/azurerm", provider)
	return func(args ...string) string {
		c.t.Helper()
		cmd := servertest.Command(c.t, append([]string{"run", "--url", c.BaseURL, "--access-key", c.Key, "--", program}, args...)...)
		cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "CHECKPOINT_DISABLE=1"}, settings...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			c.t.Fatalf("tofu %s: %v\n%s", strings.Join(args, " "), err, output)
		}
		return string(output)
	}
}

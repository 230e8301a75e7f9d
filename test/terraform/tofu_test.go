package terraform_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// tofu runs a configuration with the real OpenTofu, or Terraform, and the provider.
type tofu struct {
	*tool
	server        *server
	configuration string
}

func newTofu(s *server, configuration string) client {
	program, provider := servertest.ToolPath(s.t, "BUNNYSIM_TOFU"), servertest.ToolPath(s.t, "BUNNYSIM_PROVIDER")
	dir, settings := servertest.TofuFolder(s.t, filepath.Join(fixtures, "terraform", configuration), "BunnyWay/bunnynet", provider)
	// The provider sends files to the TLS port, and Terraform would look for a newer version of itself.
	testkit.Value(s.CA.PEM())(s.t)
	settings = append(settings, "SSL_CERT_FILE="+s.CA.Path(), "CHECKPOINT_DISABLE=1")
	return tofu{new(s.tool(program, dir, settings...)), s, configuration}
}

func (t tofu) applyFirst() {
	switch t.configuration {
	case "import-zone":
		t.run("apply", "-auto-approve", "-target=bunnynet_compute_container_app.site")
	case "gallery":
		t.run("apply", "-auto-approve", "-target=bunnynet_database.captions")
		id := t.server.read("/database/v2/databases").children("databases")[0].text("id")
		t.env = append(t.env, "TF_VAR_database_token="+t.server.databaseToken(id))
	}
	// An imported zone that differs from the provider's defaults would count as changed.
	if output := t.apply("step=1"); !strings.Contains(output, " 0 changed") {
		t.t.Errorf("the first apply changed what was there:\n%s", output)
	}
}

func (t tofu) applySecond() { t.apply("step=2") }
func (t tofu) destroyAll()  { t.run("destroy", "-auto-approve", "-var", "step=2") }

// apply wants changes, and after them an empty plan.
func (t tofu) apply(step string) string {
	output := t.run("apply", "-auto-approve", "-var", step)
	if strings.Contains(output, "No changes.") {
		t.t.Errorf("%s changed nothing:\n%s", step, output)
	}
	t.run("plan", "-detailed-exitcode", "-var", step)
	return output
}

// tool is a client program that is pointed at a server.
type tool struct {
	t         *testing.T
	path, dir string
	env       []string
}

func (s *server) tool(path, dir string, env ...string) tool {
	env = append(env, "BUNNYNET_API_URL="+s.BaseURL, "BUNNYNET_STREAM_API_URL="+s.BaseURL, "BUNNYNET_API_KEY="+s.Key)
	return tool{s.t, path, dir, append(os.Environ(), env...)}
}

func (t tool) try(args ...string) (string, error) {
	cmd := exec.CommandContext(t.t.Context(), t.path, args...)
	cmd.Dir, cmd.Env = t.dir, t.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (t tool) run(args ...string) string {
	t.t.Helper()
	output, err := t.try(args...)
	if err != nil {
		t.t.Fatalf("%s %s: %v\n%s", filepath.Base(t.path), strings.Join(args, " "), err, output)
	}
	return output
}

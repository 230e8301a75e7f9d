package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestAWSClientsAreLeftNoWayToRealCredentialsOrEndpoints(t *testing.T) {
	t.Parallel()
	need(t, "sh")
	s := servertest.Sim(t)
	inherited := []string{
		"AWS_ACCESS_KEY_ID=real", "AWS_SECRET_ACCESS_KEY=real", "AWS_SESSION_TOKEN=real", "AWS_PROFILE=real",
		"AWS_ENDPOINT_URL_GAMELIFT=real", "AWS_DEFAULT_REGION=eu-west-1", "AWS_REGION=",
	}
	const show = `echo $AWS_ENDPOINT_URL $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $AWS_REGION $AWS_EC2_METADATA_DISABLED` +
		` ${AWS_SESSION_TOKEN-unset} ${AWS_PROFILE-unset} ${AWS_ENDPOINT_URL_GAMELIFT-unset}`
	want := s.BaseURL + " local made-up eu-west-1 true unset unset unset"

	if got := bunnysim(t, inherited, "run", "--url", s.BaseURL, "--", "sh", "-c", show).stdout; strings.TrimSpace(got) != want {
		t.Errorf("run gave %q, want %q", got, want)
	}
	shell := exec.Command("sh", "-c", bunnysim(t, inherited, "env", "--shell", "sh", "--url", s.BaseURL).stdout+show)
	shell.Env = inherited
	if got, err := shell.Output(); err != nil || strings.TrimSpace(string(got)) != want {
		t.Errorf("env gave %q (%v), want %q", got, err, want)
	}
}

func TestAUsersOwnAWSBundleGivesWayToOneWithTheLocalCA(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "config")
	testkit.Must(t, os.WriteFile(config, []byte("[default]\nca_bundle = /company.pem\n"), 0o600))
	for _, own := range []string{"AWS_CA_BUNDLE=/company.pem", "AWS_CONFIG_FILE=" + config} {
		script(t, []string{own}, `test "$AWS_CA_BUNDLE" = "$SSL_CERT_FILE"`).want(0)
	}
}

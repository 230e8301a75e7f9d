package aws_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// findCLI prefers Debian's package to whatever else is called aws.
func findCLI(t *testing.T) string {
	t.Helper()
	return testkit.Program(t, "/usr/bin/aws", "aws")
}

func TestTheCLIRunsTheWholeLifeCycleThroughCloudControl(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	cli, s := findCLI(t), servertest.Sim(t)
	env := environmentFor(t, s)
	// Debian's version is older than AWS_ENDPOINT_URL, so the endpoint is a flag.
	try := func(args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), cli, append([]string{"--endpoint-url", s.BaseURL, "--output", "text"}, args...)...)
		command.Env = env
		out, err := command.CombinedOutput()
		return string(bytes.TrimSpace(out)), err
	}
	run := func(args ...string) string {
		t.Helper()
		out, err := try(args...)
		if err != nil {
			t.Fatalf("aws %s: %v\n%s", args, err, out)
		}
		return out
	}
	change := func(args ...string) {
		t.Helper()
		token := run(append([]string{"cloudcontrol"}, append(args, "--type-name", definitionType, "--query", "ProgressEvent.RequestToken")...)...)
		run("cloudcontrol", "wait", "resource-request-success", "--request-token", token)
	}

	if account := run("sts", "get-caller-identity", "--query", "Account"); account != "123456789012" {
		t.Errorf("the account is %q", account)
	}
	change("create-resource", "--desired-state", arenaProperties)
	change("update-resource", "--identifier", "arena", "--patch-document", moreMemory)
	get := []string{"cloudcontrol", "get-resource", "--type-name", definitionType, "--identifier", "arena"}
	if got := run(get...); !strings.Contains(got, `"TotalMemoryLimitMebibytes":512`) || !strings.Contains(got, `"VersionNumber":2,"Status":"READY"`) {
		t.Errorf("the resource is %s", got)
	}
	if got := run("cloudcontrol", "list-resources", "--type-name", definitionType, "--query", "ResourceDescriptions[].Identifier"); got != "arena" {
		t.Errorf("the list is %q", got)
	}
	change("delete-resource", "--identifier", "arena")
	if got, err := try(get...); err == nil || !strings.Contains(got, "(ResourceNotFoundException)") {
		t.Errorf("after the deletion got %q, %v", got, err)
	}
}

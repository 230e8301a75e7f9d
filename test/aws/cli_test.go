package aws_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// cli runs the AWS CLI against a server. It prefers Debian's package to whatever else is called aws.
type cli struct {
	t      *testing.T
	path   string
	server *servertest.Server
}

func newCLI(t *testing.T) cli {
	return cli{t, testkit.Program(t, "/usr/bin/aws", "aws"), servertest.Sim(t)}
}

// try gives the endpoint as a flag, as Debian's version is older than AWS_ENDPOINT_URL.
func (c cli) try(args ...string) (string, error) {
	command := exec.CommandContext(c.t.Context(), c.path, append([]string{"--endpoint-url", c.server.BaseURL, "--output", "text"}, args...)...)
	command.Env = environmentFor(c.t, c.server)
	out, err := command.CombinedOutput()
	return string(bytes.TrimSpace(out)), err
}

func (c cli) run(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("aws %s: %v\n%s", args, err, out)
	}
	return out
}

func TestTheCLISetsUpAFleetsRole(t *testing.T) {
	testkit.Isolated(t, func() {
		aws := newCLI(t)
		const trust = `{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "gamelift.amazonaws.com"}}]}`
		if got, err := aws.try("iam", "get-role", "--role-name", "fleet"); err == nil || !strings.Contains(got, "(NoSuchEntity)") {
			t.Errorf("a missing role gave %q, %v", got, err)
		}
		aws.run("iam", "create-role", "--role-name", "fleet", "--assume-role-policy-document", trust, "--tags", "Key=team,Value=blue")
		aws.run("iam", "attach-role-policy", "--role-name", "fleet", "--policy-arn", "arn:aws:iam::aws:policy/GameLiftContainerFleetPolicy")
		got := aws.run("iam", "get-role", "--role-name", "fleet", "--query", "Role.[Arn, AssumeRolePolicyDocument.Statement[0].Action, Tags[0].Value]")
		if want := fleetRole + "\tsts:AssumeRole\tblue"; got != want {
			t.Errorf("the role is %q, want %q", got, want)
		}
	})
}

func TestTheCLIRunsTheWholeLifeCycleThroughCloudControl(t *testing.T) {
	testkit.Isolated(t, func() { runCloudControlLifeCycle(t, newCLI(t)) })
}

func runCloudControlLifeCycle(t *testing.T, aws cli) {
	change := func(args ...string) {
		t.Helper()
		token := aws.run(append([]string{"cloudcontrol"}, append(args, "--type-name", definitionType, "--query", "ProgressEvent.RequestToken")...)...)
		aws.run("cloudcontrol", "wait", "resource-request-success", "--request-token", token)
	}

	if account := aws.run("sts", "get-caller-identity", "--query", "Account"); account != "123456789012" {
		t.Errorf("the account is %q", account)
	}
	change("create-resource", "--desired-state", arenaProperties)
	change("update-resource", "--identifier", "arena", "--patch-document", moreMemory)
	get := []string{"cloudcontrol", "get-resource", "--type-name", definitionType, "--identifier", "arena"}
	if got := aws.run(get...); !strings.Contains(got, `"TotalMemoryLimitMebibytes":512`) || !strings.Contains(got, `"VersionNumber":2,"Status":"READY"`) {
		t.Errorf("the resource is %s", got)
	}
	if got := aws.run("cloudcontrol", "list-resources", "--type-name", definitionType, "--query", "ResourceDescriptions[].Identifier"); got != "arena" {
		t.Errorf("the list is %q", got)
	}
	change("delete-resource", "--identifier", "arena")
	if got, err := aws.try(get...); err == nil || !strings.Contains(got, "(ResourceNotFoundException)") {
		t.Errorf("after the deletion got %q, %v", got, err)
	}
}

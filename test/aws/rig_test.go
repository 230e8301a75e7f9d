package aws_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"
	"github.com/aws/smithy-go"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	definitionType = "AWS::GameLift::ContainerGroupDefinition"
	fleetRole      = "arn:aws:iam::123456789012:role/fleet"
	region         = "us-east-1"
)

// configFor is built by hand, so that the SDK reads no file or variable and asks
// nobody for credentials. The server's client dials only loopback.
func configFor(s *servertest.Server) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: &s.BaseURL,
		HTTPClient:   s.HTTP,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.Key, SecretAccessKey: "made-up"}, nil
		}),
	}
}

// environmentFor is that of a client program. Nothing of the developer's is inherited.
func environmentFor(t *testing.T, s *servertest.Server) []string {
	return []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_ACCESS_KEY_ID=" + s.Key, "AWS_SECRET_ACCESS_KEY=made-up", "AWS_DEFAULT_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true", "AWS_PAGER=",
	}
}

// must calls an operation of a client, and fails the test if that does.
func must[In, Out, Options any](t testing.TB, operation func(context.Context, *In, ...func(*Options)) (*Out, error), in In) *Out {
	t.Helper()
	out, err := operation(t.Context(), &in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// refused fails the test unless the client makes an error of type E of the answer, and that gives the cause.
func refused[E smithy.APIError, In, Out, Options any](t *testing.T, cause string, operation func(context.Context, *In, ...func(*Options)) (*Out, error), in In) {
	t.Helper()
	_, err := operation(t.Context(), &in)
	if refusal, ok := errors.AsType[E](err); !ok || !strings.Contains(refusal.ErrorMessage(), cause) {
		t.Errorf("got %v, want a %T with %q", err, refusal, cause)
	}
}

func ports(protocol types.IpProtocol, port int32) *types.ContainerPortConfiguration {
	return &types.ContainerPortConfiguration{ContainerPortRanges: []types.ContainerPortRange{{FromPort: &port, ToPort: &port, Protocol: protocol}}}
}

func after(name string, condition types.ContainerDependencyCondition) []types.ContainerDependency {
	return []types.ContainerDependency{{ContainerName: &name, Condition: condition}}
}

// arena is a valid definition: a game server on UDP port 7777.
func arena(image string) gamelift.CreateContainerGroupDefinitionInput {
	return gamelift.CreateContainerGroupDefinitionInput{
		Name:                      new("arena"),
		OperatingSystem:           types.ContainerOperatingSystemAmazonLinux2023,
		TotalMemoryLimitMebibytes: new(int32(256)),
		TotalVcpuLimit:            new(1.0),
		GameServerContainerDefinition: &types.GameServerContainerDefinitionInput{
			ContainerName: new("game"), ImageUri: &image, ServerSdkVersion: new("5.2.0"), PortConfiguration: ports(types.IpProtocolUdp, 7777),
		},
	}
}

// copied returns a definition's latest version once that is no longer COPYING.
func copied(t testing.TB, client *gamelift.Client, name string) (latest *types.ContainerGroupDefinition) {
	t.Helper()
	testkit.Eventually(t, name+" to be copied", func() bool {
		latest = must(t, client.DescribeContainerGroupDefinition, gamelift.DescribeContainerGroupDefinitionInput{Name: &name}).ContainerGroupDefinition
		return latest.Status != types.ContainerGroupDefinitionStatusCopying
	})
	return latest
}

// startFleet starts one group of arena, and returns the fleet's ID.
func startFleet(t *testing.T, client *gamelift.Client) *string {
	t.Helper()
	return must(t, client.CreateContainerFleet, gamelift.CreateContainerFleetInput{
		FleetRoleArn: new(fleetRole), GameServerContainerGroupDefinitionName: new("arena"), GameServerContainerGroupsPerInstance: new(int32(1)),
	}).ContainerFleet.FleetId
}

func awaitActive(t *testing.T, client *gamelift.Client, fleet *string) {
	t.Helper()
	testkit.Eventually(t, "the fleet to be ACTIVE", func() bool {
		return must(t, client.DescribeContainerFleet, gamelift.DescribeContainerFleetInput{FleetId: fleet}).ContainerFleet.Status == types.ContainerFleetStatusActive
	})
}

package aws_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	cctypes "github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"
	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestTheGameLiftClientRunsTheWholeLifeCycle(t *testing.T) {
	t.Parallel()
	client, name := gamelift.NewFromConfig(configFor(servertest.Sim(t))), new("arena")
	definition := arena("game:1")
	definition.SupportContainerDefinitions = []types.SupportContainerDefinitionInput{{ContainerName: new("side"), ImageUri: new("side:1")}}
	began := time.Now().Add(-time.Second)
	created := must(t, client.CreateContainerGroupDefinition, definition).ContainerGroupDefinition
	if created.Status != "COPYING" || created.CreationTime.Before(began) || created.CreationTime.After(time.Now().Add(time.Second)) {
		t.Errorf("created as %s at %v", created.Status, created.CreationTime)
	}

	kept := must(t, client.UpdateContainerGroupDefinition, gamelift.UpdateContainerGroupDefinitionInput{Name: name, TotalVcpuLimit: new(0.3)}).ContainerGroupDefinition
	emptied := must(t, client.UpdateContainerGroupDefinition, gamelift.UpdateContainerGroupDefinitionInput{
		Name: name, SupportContainerDefinitions: []types.SupportContainerDefinitionInput{},
	}).ContainerGroupDefinition
	if len(kept.SupportContainerDefinitions) != 1 || len(emptied.SupportContainerDefinitions) != 0 || *emptied.TotalVcpuLimit != 0.3 {
		t.Errorf("an absent list gave %+v, and an empty one %+v", kept, emptied)
	}
	var numbers []int32
	pages := gamelift.NewListContainerGroupDefinitionVersionsPaginator(client, &gamelift.ListContainerGroupDefinitionVersionsInput{Name: name, Limit: new(int32(2))})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, version := range page.ContainerGroupDefinitions {
			numbers = append(numbers, *version.VersionNumber)
		}
	}
	if !slices.Equal(numbers, []int32{3, 2, 1}) {
		t.Errorf("the versions are %v", numbers)
	}

	resource := created.ContainerGroupDefinitionArn
	must(t, client.TagResource, gamelift.TagResourceInput{ResourceARN: resource, Tags: []types.Tag{{Key: new("a"), Value: new("")}, {Key: new("b"), Value: new("2")}}})
	must(t, client.UntagResource, gamelift.UntagResourceInput{ResourceARN: resource, TagKeys: []string{"b"}})
	if tags := must(t, client.ListTagsForResource, gamelift.ListTagsForResourceInput{ResourceARN: resource}).Tags; len(tags) != 1 || *tags[0].Key != "a" {
		t.Errorf("the tags are %+v", tags)
	}

	copied(t, client, "arena")
	fleet := startFleet(t, client)
	awaitActive(t, client, fleet)
	must(t, client.UpdateFleetCapacity, gamelift.UpdateFleetCapacityInput{FleetId: fleet, DesiredInstances: new(int32(2)), MaxSize: new(int32(2))})
	testkit.Eventually(t, "two instances", func() bool {
		return *must(t, client.DescribeFleetCapacity, gamelift.DescribeFleetCapacityInput{FleetIds: []string{*fleet}}).FleetCapacity[0].InstanceCounts.ACTIVE == 2
	})
	computes := must(t, client.ListCompute, gamelift.ListComputeInput{FleetId: fleet}).ComputeList
	if len(computes) != 2 || addressOf(t, client, computes[0], "game") == addressOf(t, client, computes[1], "game") {
		t.Errorf("want two computes on ports of their own, got %+v", computes)
	}
	if fleets := must(t, client.ListContainerFleets, gamelift.ListContainerFleetsInput{}).ContainerFleets; len(fleets) != 1 || *fleets[0].FleetId != *fleet {
		t.Errorf("the fleets are %+v", fleets)
	}

	refused[*types.InvalidRequestException](t, "in use by the fleet "+*fleet, client.DeleteContainerGroupDefinition, gamelift.DeleteContainerGroupDefinitionInput{Name: name})
	must(t, client.DescribeContainerGroupDefinition, gamelift.DescribeContainerGroupDefinitionInput{Name: resource})
	must(t, client.DeleteContainerFleet, gamelift.DeleteContainerFleetInput{FleetId: fleet})
	must(t, client.DeleteContainerGroupDefinition, gamelift.DeleteContainerGroupDefinitionInput{Name: name})
	refused[*types.NotFoundException](t, "arena", client.DescribeContainerGroupDefinition, gamelift.DescribeContainerGroupDefinitionInput{Name: name})
}

func TestTheGameLiftClientGetsTypedErrorsWithTheirCauses(t *testing.T) {
	t.Parallel()
	client := gamelift.NewFromConfig(configFor(servertest.Sim(t)))
	for cause, side := range map[string]types.SupportContainerDefinitionInput{
		"cycle: game -> side -> game":    {DependsOn: after("game", "START")},
		`none named "ghost"`:             {DependsOn: after("ghost", "START")},
		"the containers' Vcpu, 2, not 1": {Vcpu: new(2.0)},
		"must have from 1 to 10 items":   {DependsOn: []types.ContainerDependency{}},
	} {
		definition := arena("game:1")
		side.ContainerName, side.ImageUri = new("side"), new("side:1")
		definition.GameServerContainerDefinition.DependsOn = after("side", "START")
		definition.SupportContainerDefinitions = []types.SupportContainerDefinitionInput{side}
		refused[*types.InvalidRequestException](t, cause, client.CreateContainerGroupDefinition, definition)
	}
	if listed := must(t, client.ListContainerGroupDefinitions, gamelift.ListContainerGroupDefinitionsInput{}); len(listed.ContainerGroupDefinitions) > 0 {
		t.Errorf("a refused definition was kept: %+v", listed)
	}
	must(t, client.CreateContainerGroupDefinition, arena("game:1"))
	refused[*types.ConflictException](t, "already exists", client.CreateContainerGroupDefinition, arena("game:1"))
}

func TestTheJournalShowsCBORAsJSONAndTheClientRetriesAFault(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	s.Call(http.MethodPost, "/_sim/faults", `{"path": "*/CreateContainerGroupDefinition", "status": 500, "count": 1}`).Want(http.StatusCreated)
	definition := arena("game:1")
	definition.GameServerContainerDefinition.EnvironmentOverride = []types.ContainerEnvironment{{Name: new("MODE"), Value: new("hush")}}
	must(t, gamelift.NewFromConfig(configFor(s)).CreateContainerGroupDefinition, definition)

	journal := servertest.JSON[struct {
		Items []struct{ RequestBody, ResponseBody string }
	}](s.Call(http.MethodGet, "/_sim/requests", "")).Items
	const masked = `"EnvironmentOverride":[{"Name":"MODE","Value":"***"}]`
	if len(journal) != 2 || !strings.Contains(journal[0].ResponseBody, `"__type":"InternalServiceException"`) ||
		!strings.Contains(journal[1].RequestBody, masked) || !strings.Contains(journal[1].ResponseBody, masked) {
		t.Errorf("the journal is %+v", journal)
	}
}

const arenaProperties = `{"Name": "arena", "OperatingSystem": "AMAZON_LINUX_2023", "TotalMemoryLimitMebibytes": 256, "TotalVcpuLimit": 1,
	"GameServerContainerDefinition": {"ContainerName": "game", "ImageUri": "game:1", "ServerSdkVersion": "5.2.0"}}`

const moreMemory = `[{"op": "replace", "path": "/TotalMemoryLimitMebibytes", "value": 512}]`

func TestTheCloudControlClientRunsTheWholeLifeCycle(t *testing.T) {
	t.Parallel()
	client, typeName, name := cloudcontrol.NewFromConfig(configFor(servertest.Sim(t))), new(definitionType), new("arena")
	await := func(event *cctypes.ProgressEvent) {
		t.Helper()
		waiter := cloudcontrol.NewResourceRequestSuccessWaiter(client, func(o *cloudcontrol.ResourceRequestSuccessWaiterOptions) { o.MinDelay = 20 * time.Millisecond })
		last, err := waiter.WaitForOutput(t.Context(), &cloudcontrol.GetResourceRequestStatusInput{RequestToken: event.RequestToken}, testkit.Timeout)
		if err != nil || *last.ProgressEvent.Identifier != "arena" {
			t.Fatalf("the request ended in %+v, %v", last, err)
		}
	}
	await(must(t, client.CreateResource, cloudcontrol.CreateResourceInput{TypeName: typeName, DesiredState: new(arenaProperties)}).ProgressEvent)
	await(must(t, client.UpdateResource, cloudcontrol.UpdateResourceInput{TypeName: typeName, Identifier: name, PatchDocument: new(moreMemory)}).ProgressEvent)
	properties := *must(t, client.GetResource, cloudcontrol.GetResourceInput{TypeName: typeName, Identifier: name}).ResourceDescription.Properties
	listed := must(t, client.ListResources, cloudcontrol.ListResourcesInput{TypeName: typeName}).ResourceDescriptions
	if !strings.Contains(properties, `"TotalMemoryLimitMebibytes":512`) || len(listed) != 1 || *listed[0].Properties != properties {
		t.Errorf("got %s, and the list %+v", properties, listed)
	}
	refused[*cctypes.NotUpdatableException](t, "Name", client.UpdateResource, cloudcontrol.UpdateResourceInput{
		TypeName: typeName, Identifier: name, PatchDocument: new(`[{"op": "replace", "path": "/Name", "value": "other"}]`),
	})
	await(must(t, client.DeleteResource, cloudcontrol.DeleteResourceInput{TypeName: typeName, Identifier: name}).ProgressEvent)
	refused[*cctypes.ResourceNotFoundException](t, "arena", client.GetResource, cloudcontrol.GetResourceInput{TypeName: typeName, Identifier: name})
}

func TestSTSNamesTheCallerAndTheAccessKeyGuardsAllThreeServices(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t, func(c *server.Config) { c.AccessKey = "right" })
	config := configFor(s)
	caller := must(t, sts.NewFromConfig(config).GetCallerIdentity, sts.GetCallerIdentityInput{})
	if parsed, err := arn.Parse(*caller.Arn); err != nil || parsed.AccountID != *caller.Account || *caller.UserId == "" {
		t.Errorf("the caller is %s in %s: %v", *caller.Arn, *caller.Account, err)
	}

	s.Key = "wrong"
	refused[*smithy.GenericAPIError](t, "access key", sts.NewFromConfig(config).GetCallerIdentity, sts.GetCallerIdentityInput{})
	refused[*types.UnauthorizedException](t, "access key", gamelift.NewFromConfig(config).ListContainerFleets, gamelift.ListContainerFleetsInput{})
	refused[*cctypes.InvalidCredentialsException](t, "access key", cloudcontrol.NewFromConfig(config).GetResource,
		cloudcontrol.GetResourceInput{TypeName: new(definitionType), Identifier: new("arena")})
}

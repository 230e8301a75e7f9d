package gamelift

import (
	"maps"

	"github.com/bunnysim/bunnysim/internal/api"
)

// fleetOperations are those that say what should run.
func (h *handlers) fleetOperations() map[target]operation {
	operations := map[target]operation{
		{gameLift, "CreateContainerGroupDefinition"}:       serve(writing(createDefinition)),
		{gameLift, "DescribeContainerGroupDefinition"}:     serve(reading(describeDefinition)),
		{gameLift, "UpdateContainerGroupDefinition"}:       serve(writing(updateDefinition)),
		{gameLift, "DeleteContainerGroupDefinition"}:       serve(writing(deleteDefinition)),
		{gameLift, "ListContainerGroupDefinitions"}:        serve(reading(listDefinitions)),
		{gameLift, "ListContainerGroupDefinitionVersions"}: serve(reading(listVersions)),

		{gameLift, "TagResource"}:         serve(writing(tagResource)),
		{gameLift, "UntagResource"}:       serve(writing(untagResource)),
		{gameLift, "ListTagsForResource"}: serve(reading(listTags)),

		{gameLift, "CreateContainerFleet"}:               serve(changing(h.config, createFleet)),
		{gameLift, "UpdateContainerFleet"}:               serve(changing(h.config, updateFleet)),
		{gameLift, "DescribeContainerFleet"}:             serve(h.describeFleet),
		{gameLift, "ListContainerFleets"}:                serve(reading(h.listFleets)),
		{gameLift, "DeleteContainerFleet"}:               serve(writing(deleteFleet)),
		{gameLift, "DescribeFleetEvents"}:                serve(reading(describeFleetEvents)),
		{gameLift, "UpdateFleetCapacity"}:                serve(changing(h.config, updateCapacity)),
		{gameLift, "DescribeFleetCapacity"}:              serve(reading(h.describeCapacity)),
		{gameLift, "DescribeFleetLocationCapacity"}:      serve(reading(h.describeLocationCapacity)),
		{gameLift, "DescribeContainerGroupPortMappings"}: serve(h.describePortMappings),

		{gameLift, "DescribeFleetDeployment"}: serve(reading(h.describeDeployment)),
		{gameLift, "ListFleetDeployments"}:    serve(reading(listDeployments)),
		{gameLift, "CreateFleetLocations"}:    serve(changing(h.config, createLocations)),
		{gameLift, "DeleteFleetLocations"}:    serve(changing(h.config, deleteLocations)),
		{gameLift, "PutScalingPolicy"}:        serve(changing(h.config, putScalingPolicy)),
		{gameLift, "DescribeScalingPolicies"}: serve(reading(describeScalingPolicies)),
		{gameLift, "DeleteScalingPolicy"}:     serve(writing(deleteScalingPolicy)),

		{cloudControl, "CreateResource"}:           serve(h.createResource),
		{cloudControl, "UpdateResource"}:           serve(h.updateResource),
		{cloudControl, "DeleteResource"}:           serve(h.deleteResource),
		{cloudControl, "GetResource"}:              serve(reading(h.getResource)),
		{cloudControl, "ListResources"}:            serve(reading(h.listResources)),
		{cloudControl, "GetResourceRequestStatus"}: serve(reading(getRequestStatus)),

		{sts, "GetCallerIdentity"}: getCallerIdentity,
	}
	maps.Copy(operations, roleOperations())
	return operations
}

func (h *handlers) fleetHooks() api.Hooks {
	return api.JoinHooks(api.Hooks{Reconcile: (&copier{config: h.config}).reconcile}, (&deployer{config: h.config}).hooks())
}

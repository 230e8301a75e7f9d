package gamelift

import "github.com/bunnysim/bunnysim/internal/api"

// fleetOperations are those that say what should run.
func (h *handlers) fleetOperations() map[target]operation {
	return map[target]operation{
		{gameLift, "CreateContainerGroupDefinition"}:       serve(writing(createDefinition)),
		{gameLift, "DescribeContainerGroupDefinition"}:     serve(reading(describeDefinition)),
		{gameLift, "UpdateContainerGroupDefinition"}:       serve(writing(updateDefinition)),
		{gameLift, "DeleteContainerGroupDefinition"}:       serve(writing(deleteDefinition)),
		{gameLift, "ListContainerGroupDefinitions"}:        serve(reading(listDefinitions)),
		{gameLift, "ListContainerGroupDefinitionVersions"}: serve(reading(listVersions)),

		{gameLift, "TagResource"}:         serve(writing(tagResource)),
		{gameLift, "UntagResource"}:       serve(writing(untagResource)),
		{gameLift, "ListTagsForResource"}: serve(reading(listTags)),

		{gameLift, "CreateContainerFleet"}:               serve(h.createFleet),
		{gameLift, "DescribeContainerFleet"}:             serve(h.describeFleet),
		{gameLift, "ListContainerFleets"}:                serve(h.listFleets),
		{gameLift, "DeleteContainerFleet"}:               serve(writing(deleteFleet)),
		{gameLift, "DescribeFleetEvents"}:                serve(reading(describeFleetEvents)),
		{gameLift, "UpdateFleetCapacity"}:                serve(writing(updateCapacity)),
		{gameLift, "DescribeFleetCapacity"}:              serve(h.describeCapacity),
		{gameLift, "DescribeFleetLocationCapacity"}:      serve(h.describeLocationCapacity),
		{gameLift, "DescribeContainerGroupPortMappings"}: serve(h.describePortMappings),

		{cloudControl, "CreateResource"}:           serve(createResource),
		{cloudControl, "UpdateResource"}:           serve(updateResource),
		{cloudControl, "DeleteResource"}:           serve(deleteResource),
		{cloudControl, "GetResource"}:              serve(reading(getResource)),
		{cloudControl, "ListResources"}:            serve(reading(listResources)),
		{cloudControl, "GetResourceRequestStatus"}: serve(reading(getRequestStatus)),

		{sts, "GetCallerIdentity"}: getCallerIdentity,
	}
}

func (h *handlers) fleetHooks() api.Hooks {
	return api.Hooks{Reconcile: (&copier{config: h.config}).reconcile}
}

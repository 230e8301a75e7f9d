package gamelift

import (
	"strings"

	"github.com/bunnysim/bunnysim/internal/snapshot"
)

// sessionOperations are those about game servers, and what is played on them.
func (h *handlers) sessionOperations() map[target]operation {
	return map[target]operation{
		{gameLift, "CreateGameSession"}:          serve(h.createSession),
		{gameLift, "DescribeGameSessions"}:       serve(reading(describeSessions)),
		{gameLift, "DescribeGameSessionDetails"}: serve(reading(describeSessionDetails)),
		{gameLift, "SearchGameSessions"}:         serve(reading(searchSessions)),
		{gameLift, "UpdateGameSession"}:          serve(h.updateSession),
		{gameLift, "TerminateGameSession"}:       serve(h.terminateSession),

		{gameLift, "CreatePlayerSession"}:    serve(h.createPlayer),
		{gameLift, "CreatePlayerSessions"}:   serve(h.createPlayers),
		{gameLift, "DescribePlayerSessions"}: serve(reading(describePlayers)),

		{gameLift, "CreateAlias"}:   serve(writing(createAlias)),
		{gameLift, "DescribeAlias"}: serve(reading(describeAlias)),
		{gameLift, "ResolveAlias"}:  serve(reading(resolveAlias)),
		{gameLift, "UpdateAlias"}:   serve(writing(updateAlias)),
		{gameLift, "DeleteAlias"}:   serve(writing(deleteAlias)),
		{gameLift, "ListAliases"}:   serve(reading(listAliases)),

		{gameLift, "CreateLocation"}:          serve(writing(createLocation)),
		{gameLift, "DeleteLocation"}:          serve(writing(deleteLocation)),
		{gameLift, "ListLocations"}:           serve(reading(listLocations)),
		{gameLift, "CreateFleet"}:             serve(writing(createAnywhere)),
		{gameLift, "DescribeFleetAttributes"}: serve(reading(describeAttributes)),
		{gameLift, "ListFleets"}:              serve(reading(listAnywhere)),
		{gameLift, "DeleteFleet"}:             serve(writing(deleteAnywhere)),

		{gameLift, "RegisterCompute"}:     serve(writing(h.registerCompute)),
		{gameLift, "DeregisterCompute"}:   serve(writing(deregisterCompute)),
		{gameLift, "GetComputeAuthToken"}: serve(h.getAuthToken),
		{gameLift, "ListCompute"}:         byFleetKind(h.listComputes, reading(h.listRegistered)),
		{gameLift, "DescribeCompute"}:     byFleetKind(h.describeCompute, reading(h.describeRegistered)),
	}
}

// namesFleet is an input with a fleetRef.
type namesFleet interface{ namesContainerFleet() bool }

func (in fleetRef) namesContainerFleet() bool { return isContainerFleet(in.FleetID) }

// byFleetKind makes an operation whose answer has another shape for an Anywhere fleet.
func byFleetKind[In namesFleet, A, B any](container func(caller, In) (A, error), anywhere func(caller, In) (B, error)) operation {
	return serve(func(from caller, in In) (any, error) {
		if in.namesContainerFleet() {
			return container(from, in)
		}
		return anywhere(from, in)
	})
}

// sessionSnapshotRules load what is configuration. Processes, sessions and players are in no snapshot.
func sessionSnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{
		snapshot.Source(customLocations, inRegion(scope.restoreLocation)),
		snapshot.Source(anywhereFleets, inRegion(scope.restoreAnywhere)),
		snapshot.Source(aliases, inRegion(scope.restoreAlias)),
	}
}

// otherTags is tagsOf for an alias, a custom location or an Anywhere fleet. It reports whether the ARN is of those kinds.
func (s scope) otherTags(resource string) (tags []tag, save func([]tag) error, ok bool, err error) {
	switch {
	case strings.Contains(resource, ":"+aliasKind+"/"):
		a, err := s.alias(resource)
		return a.Tags, func(tags []tag) error { return s.saveAlias(alias{a.aliasView, tags}) }, true, err
	case strings.Contains(resource, ":"+locationKind+"/"):
		l, err := s.customLocation(resource)
		return l.Tags, func(tags []tag) error { return s.saveLocation(customLocation{l.LocationName, tags}) }, true, err
	case strings.Contains(resource, ":"+anywhereKind+"/"):
		f, err := s.anywhereFleet(resource)
		return f.Tags, func(tags []tag) error {
			f.Tags = tags
			return s.saveAnywhere(f)
		}, true, err
	}
	return nil, nil, false, nil
}

package gamelift_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// simulatedFleet has so many groups, each with a stand-in for its game server.
func (r rig) simulatedFleet(groups int, members ...string) string {
	r.t.Helper()
	r.define(group(`"TotalMemoryLimitMebibytes": 64, "TotalVcpuLimit": 0.125`))
	return r.launch(append(members, fmt.Sprintf(`"GameServerContainerGroupsPerInstance": %d`, groups))...)
}

// play returns the GameSessionId of a new session as a member, once it is ACTIVE.
func (r rig) play(members ...string) string {
	r.t.Helper()
	var created doc
	testkit.Eventually(r.t, "a free game server", func() bool {
		_, created = r.try("CreateGameSession", object(append([]string{twoMax}, members...)...))
		return created.at("__type").String() != "FleetCapacityExceededException"
	})
	session := `"GameSessionId": ` + text(created.at("GameSession.GameSessionId").value)
	r.sessionIs(session, "ACTIVE")
	return session
}

// asServer takes GameSessionId and PlayerSessionId as the API spells them.
func (r rig) asServer(status int, action string, members ...string) {
	r.t.Helper()
	call := strings.NewReplacer("GameSessionId", "gameSessionId", "PlayerSessionId", "playerSessionId").Replace(object(append(members, `"action": `+text(action))...))
	r.Call(http.MethodPost, "/_sim/gamelift/server", call).Want(status)
}

func TestATestPlaysTheGameServerOfASimulatedFleet(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(1)
	for range 3 {
		session := r.play(fleet)
		r.refused("FleetCapacityExceeded", "1 host a game session", "CreateGameSession", fleet, twoMax)
		ada, bob := r.reserve(session, "ada"), r.reserve(session, "bob")
		r.asServer(http.StatusNoContent, "AcceptPlayerSession", session, ada)
		r.asServer(http.StatusBadRequest, "AcceptPlayerSession", session, ada)
		r.asServer(http.StatusNotFound, "RemovePlayerSession", session, `"PlayerSessionId": "psess-x"`)
		r.asServer(http.StatusBadRequest, "Dance", session)
		r.advance("61s")
		r.until("PlayerSessions.0.Status", "TIMEDOUT", "DescribePlayerSessions", bob)
		r.want(r.sim("/gamelift/fleets").at("items.0"), "servers.0.state", "hosting", "sessions.0.currentPlayers", "1", "sessions.0.players.0.player", "ada")

		r.asServer(http.StatusNoContent, "ProcessEnding", session)
		r.sessionIs(session, "TERMINATED")
		r.want(r.call("DescribePlayerSessions", ada), "PlayerSessions.0.Status", "COMPLETED")
		r.asServer(http.StatusConflict, "ProcessEnding", session)
	}
	r.want(r.call("DescribePlayerSessions", `"PlayerId": "bob", "PlayerSessionStatusFilter": "TIMEDOUT"`), "PlayerSessions.2.PlayerId", "bob", "PlayerSessions.3", "null")

	for mode, reason := range map[string]string{"FORCE_TERMINATE": "FORCE_TERMINATED", "TRIGGER_ON_PROCESS_TERMINATE": "TRIGGERED_ON_PROCESS_TERMINATE"} {
		session := r.play(fleet)
		r.want(r.call("TerminateGameSession", session, `"TerminationMode": `+text(mode)), "GameSession.Status", "TERMINATING")
		r.want(r.sessionIs(session, "TERMINATED"), "StatusReason", reason)
		r.refused("InvalidGameSessionStatus", "is TERMINATED", "UpdateGameSession", session, `"Name": "late"`)
	}
	if strings.Contains(r.Log(), "restarting in") {
		t.Error("the end of a match was followed by a back-off")
	}

	session := r.play(fleet)
	r.script(sim.Script{Crash: &sim.Crash{ExitCode: 3}})
	r.sessionIs(session, "TERMINATED")
	if events := r.call("DescribeFleetEvents", fleet).at("Events").each("EventCode"); !strings.Contains(events, "SERVER_PROCESS_CRASHED") {
		t.Errorf("the events are %s", events)
	}
	r.call("DeleteContainerFleet", fleet)
	r.refused("NotFound", "no game session", "DescribeGameSessions", session)
}

func TestACleanStopOfBunnysimEndsSessionsAndBlamesNoServer(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(1)
	session := r.play(fleet)
	r.Stop()
	r.Start()
	r.sessionIs(session, "TERMINATED")
	r.play(fleet)
	if events := r.call("DescribeFleetEvents", fleet).at("Events").each("EventCode"); strings.Contains(events, "CRASHED") {
		t.Errorf("the events are %s", events)
	}
}

func TestCreateGameSessionKeepsToItsLocationTokenAndLimit(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(2, `"Locations": [{"Location": "eu-west-1"}], "NewGameSessionProtectionPolicy": "FullProtection",
		"GameSessionCreationLimitPolicy": {"NewGameSessionsPerCreator": 1, "PolicyPeriodInMinutes": 5}`)
	r.refused("InvalidRequest", "CreatorId is required", "CreateGameSession", fleet, twoMax)
	r.refused("InvalidRequest", `no location "eu-north-1"`, "CreateGameSession", fleet, twoMax, `"Location": "eu-north-1"`)
	r.refused("InvalidRequest", "Either FleetId or AliasId", "CreateGameSession", twoMax)

	request := []string{fleet, `"CreatorId": "ada", "IdempotencyToken": "once", "Location": "eu-west-1", "GameProperties": [{"Key": "map", "Value": "dust"}]`}
	session := r.play(request...)
	if again := r.play(request...); again != session || !strings.HasSuffix(session, `/eu-west-1/once"`) {
		t.Errorf("the token made %s and %s", session, again)
	}
	r.refused("IdempotentParameterMismatch", "once", "CreateGameSession", append(request, `"MaximumPlayerSessionCount": 3`)...)
	r.refused("IdempotentParameterMismatch", "once", "CreateGameSession", append(request, twoMax, `"Location": null`)...)
	r.refused("LimitExceeded", `"ada" has made 1`, "CreateGameSession", fleet, twoMax, `"CreatorId": "ada"`)
	r.play(fleet, `"CreatorId": "bob"`)
	r.want(r.call("DescribeGameSessions", fleet, `"Location": "us-west-2"`), "GameSessions.0.CreatorId", "bob", "GameSessions.1", "null")
	r.want(r.call("DescribeGameSessions", fleet, `"StatusFilter": "TERMINATED"`), "GameSessions", "[]")
	r.want(r.call("DescribeGameSessionDetails", session), "GameSessionDetails.0.ProtectionPolicy", "FullProtection")

	r.call("UpdateGameSession", session, `"ProtectionPolicy": "NoProtection", "MaximumPlayerSessionCount": 3, "GameProperties": [{"Key": "mode", "Value": ""}]`)
	r.want(r.call("DescribeGameSessionDetails", session).at("GameSessionDetails.0"), "ProtectionPolicy", "NoProtection",
		"GameSession.GameProperties", `[{"Key":"map","Value":"dust"},{"Key":"mode","Value":""}]`)
	r.refused("GameSessionFull", "no room for 4", "CreatePlayerSessions", session, `"PlayerIds": ["a", "b", "c", "d"]`)
	r.want(r.call("CreatePlayerSessions", session, `"PlayerIds": ["a", "b", "c"], "PlayerDataMap": {"b": "red"}`), "PlayerSessions.1.PlayerData", "red")

	r.Key = "test-other"
	r.refused("NotFound", "no game session", "DescribeGameSessions", session)
}

func TestCallersAtOnceGetNoMoreServersOrPlacesThanThereAre(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(4)
	session := r.play(fleet, `"MaximumPlayerSessionCount": 5`)
	var sessions, players atomic.Int32
	var callers sync.WaitGroup
	for range 12 {
		callers.Go(func() {
			if status, _ := r.try("CreateGameSession", object(fleet, twoMax)); status == http.StatusOK {
				sessions.Add(1)
			}
			if status, _ := r.try("CreatePlayerSession", object(session, `"PlayerId": "p"`)); status == http.StatusOK {
				players.Add(1)
			}
		})
	}
	if callers.Wait(); sessions.Load() != 3 || players.Load() != 5 {
		t.Errorf("got %d more sessions and %d players", sessions.Load(), players.Load())
	}
}

func TestASessionsCountIsAlwaysThatOfItsOpenPlayerSessions(t *testing.T) {
	l := newRig(t).anywhere()
	p, random := l.start("p"), rand.New(rand.NewPCG(1, 2))
	session := l.host(p)
	l.call("UpdateGameSession", session, `"MaximumPlayerSessionCount": 4`)
	players := []string{l.reserve(session, "first")}
	for range 80 {
		switch player := players[random.IntN(len(players))]; random.IntN(6) {
		case 0, 1, 2:
			if status, answer := l.try("CreatePlayerSession", object(session, `"PlayerId": "p"`)); status == http.StatusOK {
				players = append(players, `"PlayerSessionId": `+text(answer.at("PlayerSession.PlayerSessionId").value))
			}
		case 3:
			p.ask("AcceptPlayerSession", session, player)
		case 4:
			p.ok("RemovePlayerSession", session, player)
		case 5:
			l.advance("40s")
		}
		summary := l.sim("/gamelift/fleets").at("items.0.sessions.0")
		statuses := summary.at("players").each("status")
		open := strings.Count(statuses, "RESERVED") + strings.Count(statuses, "ACTIVE")
		if summary.at("currentPlayers").String() != fmt.Sprint(open) || open > 4 {
			t.Fatalf("the session is %s", summary)
		}
	}
}

func TestSearchFiltersSortsAndPagesTheActiveSessions(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(4)
	r.play(fleet, `"Name": "Matt's game", "MaximumPlayerSessionCount": 10, "GameProperties": [{"Key": "map", "Value": "dust"}, {"Key": "a.b", "Value": "c"}]`)
	r.reserve(r.play(fleet, `"Name": "full", "MaximumPlayerSessionCount": 1, "GameProperties": [{"Key": "map", "Value": "ice"}]`), "ada")
	r.play(fleet, `"Name": "plain"`)
	r.asServer(http.StatusNoContent, "ProcessEnding", r.play(fleet, `"Name": "over"`))

	for filter, names := range map[string]string{
		"maximumSessions>=10 AND hasAvailablePlayerSessions=true": "Matt's game",
		`gameSessionName = 'Matt\'s game'`:                        "Matt's game",
		`gameSessionProperties.map = "ice"`:                       "full",
		"gameSessionProperties.map <> 'ice'":                      "Matt's game plain",
		"gameSessionProperties.a.b = 'c'":                         "",
		"creationTimeMillis > 0":                                  "Matt's game full plain",
		"maximumSessions <= 2 AND NOT playerSessionCount<1":       "full",

		"maximumSessions=1 OR maximumSessions=2 AND playerSessionCount=0":   "full plain",
		"(maximumSessions=1 OR maximumSessions=2) AND playerSessionCount=0": "plain",
		"NOT (maximumSessions=1 OR maximumSessions=2)":                      "Matt's game",
	} {
		if got := r.call("SearchGameSessions", fleet, `"FilterExpression": `+text(filter)).at("GameSessions").each("Name"); got != names {
			t.Errorf("%s finds %q, want %q", filter, got, names)
		}
	}
	for filter, cause := range map[string]string{
		"colour = 'red'": `names "colour"`, "gameSessionName > 'a'": "only by = and <>", "gameSessionName = a": "single quotes",
		"maximumSessions = NaN": "a number", "(maximumSessions=1": "closing parenthesis", "gameSessionName='a": "no closing quote",
		"maximumSessions=1 and maximumSessions=1": "AND, OR or the end", "NOT": "an attribute", "maximumSessions != 1": "one of =, <>",
	} {
		r.refused("InvalidRequest", cause, "SearchGameSessions", fleet, `"FilterExpression": `+text(filter))
	}
	r.refused("InvalidRequest", "ASC or DESC", "SearchGameSessions", fleet, `"SortExpression": "maximumSessions"`)

	sorted := `"SortExpression": "gameSessionProperties.map DESC", "Limit": 2`
	first := r.call("SearchGameSessions", fleet, sorted)
	rest := r.call("SearchGameSessions", fleet, sorted, `"NextToken": `+text(first.at("NextToken").value))
	if got := first.at("GameSessions").each("Name") + " | " + rest.at("GameSessions").each("Name"); got != "full Matt's game | plain" {
		t.Errorf("the pages are %s", got)
	}
}

func TestAnAliasLeadsToItsFleetOrEndsWithItsMessage(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(1)
	r.refused("InvalidRequest", "must have a FleetId", "CreateAlias", `"Name": "live", "RoutingStrategy": {"Type": "SIMPLE"}`)
	r.refused("InvalidRequest", "no fleet", "CreateAlias", `"Name": "live", "RoutingStrategy": {"Type": "SIMPLE", "FleetId": "fleet-1"}`)
	created := r.call("CreateAlias", `"Name": "live", "RoutingStrategy": {"Type": "SIMPLE", `+fleet+`}, "Tags": [{"Key": "k", "Value": "v"}]`).at("Alias")
	alias, byARN := `"AliasId": `+text(created.at("AliasId").value), `"AliasId": `+text(created.at("AliasArn").value)
	r.want(r.call("ListTagsForResource", `"ResourceARN": `+text(created.at("AliasArn").value)), "Tags.0.Value", "v")
	if got := `"FleetId": ` + text(r.call("ResolveAlias", byARN).at("FleetId").value); got != fleet {
		t.Errorf("it leads to %s", got)
	}
	r.play(alias, `"Name": "duel"`)
	r.want(r.call("SearchGameSessions", byARN), "GameSessions.0.Name", "duel")

	r.want(r.call("UpdateAlias", alias, `"RoutingStrategy": {"Type": "TERMINAL", "Message": "Update to 100%!"}`), "Alias.Name", "live")
	saved := r.Call(http.MethodGet, "/_sim/snapshot", "").Want(http.StatusOK).Body
	r.refused("TerminalRoutingStrategy", "Update to 100%!", "CreateGameSession", alias, twoMax)
	r.want(r.call("ListAliases", `"RoutingStrategyType": "SIMPLE"`), "Aliases", "[]")
	r.call("DeleteAlias", alias)
	r.refused("NotFound", "no alias", "DescribeAlias", alias)

	r.Call(http.MethodPut, "/_sim/snapshot", strings.Replace(saved, "TERMINAL", "SIMPLE", 1)).Want(http.StatusBadRequest)
	r.Call(http.MethodPut, "/_sim/snapshot", saved).Want(http.StatusOK)
	r.want(r.call("ListAliases", `"Name": "live"`), "Aliases.0.RoutingStrategy.Type", "TERMINAL")
}

func TestAnywhereFleetsTheirLocationsAndComputesAreChecked(t *testing.T) {
	r := newRig(t)
	r.refused("InvalidRequest", "does not emulate EC2 fleets", "CreateFleet", `"Name": "dev"`)
	r.refused("NotFound", "CreateLocation makes one", "CreateFleet", `"Name": "dev", "ComputeType": "ANYWHERE", "Locations": [{`+desk+`}]`)
	l := r.anywhere(`"AnywhereConfiguration": {"Cost": "0.2"}`)
	r.refused("Conflict", "already", "CreateLocation", `"LocationName": "custom-desk"`)
	r.refused("InvalidRequest", "Delete the fleet first", "DeleteLocation", `"LocationName": "custom-desk"`)
	r.refused("Conflict", "already", "RegisterCompute", l.fleet, l.compute(), `"DnsName": "localhost"`)
	r.refused("InvalidRequest", "IpAddress or DnsName", "RegisterCompute", l.fleet, `"ComputeName": "b"`)
	r.refused("InvalidRequest", "must be an address", "RegisterCompute", l.fleet, `"ComputeName": "b", "IpAddress": "1.2.3"`)
	r.refused("InvalidRequest", "is a container fleet", "GetComputeAuthToken", `"FleetId": "containerfleet-1"`, l.compute())

	r.want(r.call("DescribeFleetAttributes", `"FleetIds": [`+text(l.fleetID)+`]`).at("FleetAttributes.0"), "Status", "ACTIVE", "AnywhereConfiguration.Cost", "0.2")
	r.want(r.call("ListFleets"), "FleetIds.0", l.fleetID)
	r.want(r.call("ListLocations", `"Filters": ["CUSTOM"]`), "Locations.0.LocationName", "custom-desk", "Locations.1", "null")
	r.want(r.call("ListCompute", l.fleet), "ComputeList.0.GameLiftServiceSdkEndpoint", l.endpoint)
	r.want(r.call("DescribeCompute", l.fleet, l.compute()), "Compute.Location", "custom-desk")
	r.call("DeleteFleet", l.fleet)
	r.call("DeleteLocation", `"LocationName": "custom-desk"`)
	r.refused("NotFound", "no fleet", "DescribeFleetAttributes", `"FleetIds": [`+text(l.fleetID)+`]`)
}

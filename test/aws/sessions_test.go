package aws_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// stillClock would make the least back-off last for a quarter of an hour.
var stillClock = servertest.TimeScale(0.01)

// activeFleet runs one game server of an image.
func activeFleet(t *testing.T, client *gamelift.Client, image workload.Image, env ...types.ContainerEnvironment) *string {
	t.Helper()
	definition := arena(image.String())
	definition.GameServerContainerDefinition.EnvironmentOverride = env
	must(t, client.CreateContainerGroupDefinition, definition)
	copied(t, client, "arena")
	fleet := startFleet(t, client)
	awaitActive(t, client, fleet)
	return fleet
}

func join(t *testing.T, client *gamelift.Client, session types.GameSession, player string) (playerSessionID string) {
	t.Helper()
	reserved := must(t, client.CreatePlayerSession, gamelift.CreatePlayerSessionInput{GameSessionId: session.GameSessionId, PlayerId: &player}).PlayerSession
	if answer := ask(t, session, "join "+*reserved.PlayerSessionId); answer != "ok" || *reserved.Port != *session.Port {
		t.Fatalf("%s was sent to port %d, and got %q", player, *reserved.Port, answer)
	}
	return *reserved.PlayerSessionId
}

func wantPlayer(t *testing.T, client *gamelift.Client, id string, status types.PlayerSessionStatus) {
	t.Helper()
	if got := must(t, client.DescribePlayerSessions, gamelift.DescribePlayerSessionsInput{PlayerSessionId: &id}).PlayerSessions[0].Status; got != status {
		t.Errorf("the player session is %s, want %s", got, status)
	}
}

func hasFleetEvent(t *testing.T, client *gamelift.Client, fleet *string, code types.EventCode) bool {
	t.Helper()
	events := must(t, client.DescribeFleetEvents, gamelift.DescribeFleetEventsInput{FleetId: fleet}).Events
	return slices.ContainsFunc(events, func(e types.Event) bool { return e.EventCode == code })
}

func podsOf(s servertest.Client) []workload.PodStatus {
	return servertest.JSON[struct{ Status workload.Status }](s.Call(http.MethodGet, "/_sim/apps/arena", "").Want(http.StatusOK)).Status.Pods
}

func TestElevenMatchesArePlayedOnOneGroupWithNoBackOff(t *testing.T) {
	t.Parallel()
	image := testimage.GameServer(t)
	s := servertest.Docker(t, stillClock)
	client := gamelift.NewFromConfig(configFor(s))
	fleet := activeFleet(t, client, image)

	var waits []time.Duration
	for match, ended := 0, time.Now(); match < 11; match++ {
		session := startMatch(t, client, fleet)
		waits = append(waits, time.Since(ended).Round(time.Millisecond))
		refused[*types.FleetCapacityExceededException](t, "1 host a game session", client.CreateGameSession,
			gamelift.CreateGameSessionInput{FleetId: fleet, MaximumPlayerSessionCount: new(int32(2))})
		player := join(t, client, session, "ada")
		wantPlayer(t, client, player, types.PlayerSessionStatusActive)
		if move := fmt.Sprint("move ", match); ask(t, session, move) != move || ask(t, session, "session") != *session.GameSessionId {
			t.Fatalf("match %d is not played on its server", match)
		}
		ended = time.Now()
		tell(t, session, "end")
		awaitSession(t, client, session, types.GameSessionStatusTerminated)
		wantPlayer(t, client, player, types.PlayerSessionStatusCompleted)
	}
	t.Logf("from the end of a match until the next was ACTIVE: %v", waits[1:])
	if strings.Contains(s.Log(), "restarting in") || hasFleetEvent(t, client, fleet, types.EventCodeServerProcessCrashed) {
		t.Error("the end of a match was taken for a crash")
	}

	// The service can end a match too, and a scale-in asks the server before any signal.
	for _, mode := range []types.TerminationMode{types.TerminationModeTriggerOnProcessTerminate, types.TerminationModeForceTerminate} {
		session := startMatch(t, client, fleet)
		must(t, client.TerminateGameSession, gamelift.TerminateGameSessionInput{GameSessionId: session.GameSessionId, TerminationMode: mode})
		if reason := awaitSession(t, client, session, types.GameSessionStatusTerminated).StatusReason; reason[:5] != types.GameSessionStatusReason(mode[:5]) {
			t.Errorf("%s gave the reason %s", mode, reason)
		}
	}
	session := startMatch(t, client, fleet)
	tell(t, session, "crash")
	awaitSession(t, client, session, types.GameSessionStatusTerminated)
	if !hasFleetEvent(t, client, fleet, types.EventCodeServerProcessCrashed) {
		t.Error("a crash is not among the fleet's events")
	}
	session = startMatch(t, client, fleet)
	must(t, client.UpdateFleetCapacity, gamelift.UpdateFleetCapacityInput{FleetId: fleet, DesiredInstances: new(int32(0))})
	awaitSession(t, client, session, types.GameSessionStatusTerminated)
	testkit.Eventually(t, "the log to show both TerminateProcess", func() bool {
		return strings.Count(s.Call(http.MethodGet, "/_sim/logs?app=arena", "").Body, "got TerminateProcess") == 2
	})
}

func TestAServerThatStopsItsHeartbeatsIsReplaced(t *testing.T) {
	t.Parallel()
	image := testimage.GameServer(t)
	s := servertest.Docker(t, servertest.TimeScale(1000))
	client := gamelift.NewFromConfig(configFor(s))
	fleet := activeFleet(t, client, image, types.ContainerEnvironment{Name: new("HEALTHCHECK_INTERVAL"), Value: new("500ms")})
	session := startMatch(t, client, fleet)

	// Heartbeats are in real time, so no clock ends a server that sends them.
	s.Call(http.MethodPost, "/_sim/clock/advance", `{"by": "24h"}`).Want(http.StatusNoContent)
	player := join(t, client, session, "ada")
	if ask(t, session, "hang") != "ok" {
		t.Fatal("the server has gone early")
	}
	awaitSession(t, client, session, types.GameSessionStatusTerminated)
	wantPlayer(t, client, player, types.PlayerSessionStatusCompleted)
	if !hasFleetEvent(t, client, fleet, types.EventCodeServerProcessTerminatedUnhealthy) {
		t.Error("the fleet's events do not say why")
	}
	s.WaitLog("sent no heartbeat for 11.5s")
	if next := startMatch(t, client, fleet); ask(t, next, "session") != *next.GameSessionId {
		t.Error("no new server hosts the next match")
	}
}

func TestAServerThatMissesADeadlineIsReplaced(t *testing.T) {
	t.Parallel()
	for step, code := range map[string]types.EventCode{
		"ProcessReady":        types.EventCodeServerProcessProcessReadyTimeout,
		"ActivateGameSession": types.EventCodeGameSessionActivationTimeout,
		"exit":                types.EventCodeServerProcessProcessExitTimeout,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			definition := arena(testimage.GameServer(t).String())
			definition.GameServerContainerDefinition.EnvironmentOverride = []types.ContainerEnvironment{{Name: new("GAME_STALL"), Value: &step}}
			s := servertest.Docker(t)
			client := gamelift.NewFromConfig(configFor(s))
			must(t, client.CreateContainerGroupDefinition, definition)
			copied(t, client, "arena")
			fleet, deadline := startFleet(t, client), "5m"

			var unactivated *types.GameSession
			switch step {
			case "ProcessReady":
				testkit.Eventually(t, "InitSDK to be called", func() bool {
					pods := podsOf(s.Client)
					return len(pods) > 0 && strings.Contains(pods[0].Message, "to call ProcessReady")
				})
			case "ActivateGameSession":
				awaitActive(t, client, fleet)
				unactivated = new(placeSession(t, client, fleet))
			case "exit":
				awaitActive(t, client, fleet)
				session := startMatch(t, client, fleet)
				tell(t, session, "end")
				awaitSession(t, client, session, types.GameSessionStatusTerminated)
				deadline = "30s"
			}
			s.Call(http.MethodPost, "/_sim/clock/advance", `{"by": "`+deadline+`"}`).Want(http.StatusNoContent)
			testkit.Eventually(t, "a second run", func() bool { return podsOf(s.Client)[0].Containers[0].Run > 1 })
			if !hasFleetEvent(t, client, fleet, code) {
				t.Errorf("the fleet has no event %s", code)
			}
			if unactivated != nil {
				awaitSession(t, client, *unactivated, types.GameSessionStatusError)
			}
		})
	}
}

func TestSessionsSurviveAKillOfBunnysim(t *testing.T) {
	t.Parallel()
	image, dir := testimage.GameServer(t), t.TempDir()
	store := testkit.Value(state.Open(dir))(t)
	testkit.Must(t, store.Close())
	t.Cleanup(func() { servertest.CheckAndClear(t, store.Instance()) })
	serve := func() (*servertest.Process, *gamelift.Client) {
		p := servertest.Serve(t, "--runtime=docker", "--warm-pods=0", "--data-dir="+dir)
		return p, gamelift.NewFromConfig(configFor(&servertest.Server{Client: p.Client}))
	}
	p, client := serve()
	fleet := activeFleet(t, client, image)
	session := startMatch(t, client, fleet)
	ada, before := join(t, client, session, "ada"), podsOf(p.Client)[0].Containers[0].RunID

	_ = p.Stop(os.Kill) // Its error is the kill.
	p, client = serve()
	testkit.Eventually(t, "the server to connect again", func() bool {
		return strings.Contains(p.Call(http.MethodGet, "/_sim/gamelift/fleets", "").Body, `"state":"hosting"`) && podsOf(p.Client)[0].Phase == workload.PodReady
	})
	session = awaitSession(t, client, session, types.GameSessionStatusActive)
	wantPlayer(t, client, ada, types.PlayerSessionStatusActive)
	wantPlayer(t, client, join(t, client, session, "bob"), types.PlayerSessionStatusActive)
	if run := podsOf(p.Client)[0].Containers[0].RunID; run != before {
		t.Errorf("the run %s has replaced %s", run, before)
	}

	described := string(testkit.Value(servertest.Command(t, "describe", "arena", "--url", p.BaseURL).CombinedOutput())(t))
	for _, want := range []string{"hosting", "gsess-", "2 of 2 players", "bob"} {
		if !strings.Contains(described, want) {
			t.Errorf("describe lacks %q:\n%s", want, described)
		}
	}
	tell(t, session, "end")
	awaitSession(t, client, session, types.GameSessionStatusTerminated)
	startMatch(t, client, fleet)
}

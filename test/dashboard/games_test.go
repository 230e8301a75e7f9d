package dashboard

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestGameSessionsAndPlayersAreShownAsTextAndFollowed(t *testing.T) {
	const markup = `<img src=x class=injected>`
	s := servertest.Sim(t)
	// accepted repeats a call of GameLift until what it needs is ready.
	accepted := func(operation, format string, args ...any) (answer servertest.Answer) {
		t.Helper()
		testkit.Eventually(t, operation+" to be accepted", func() bool {
			answer = s.Call(http.MethodPost, "/service/GameLift/operation/"+operation, fmt.Sprintf(format, args...))
			return answer.Status == http.StatusOK
		})
		return answer
	}
	accepted("CreateContainerGroupDefinition", `{"Name": "arena", "OperatingSystem": "AMAZON_LINUX_2023", "TotalMemoryLimitMebibytes": 256, "TotalVcpuLimit": 1,
		"GameServerContainerDefinition": {"ContainerName": "game", "ImageUri": "game:1", "ServerSdkVersion": "5.2.0",
		"PortConfiguration": {"ContainerPortRanges": [{"FromPort": 7777, "ToPort": 7777, "Protocol": "UDP"}]}}}`)
	fleet := servertest.JSON[struct{ ContainerFleet struct{ FleetID string } }](accepted("CreateContainerFleet",
		`{"FleetRoleArn": "arn:aws:iam::123456789012:role/fleet", "GameServerContainerGroupDefinitionName": "arena"}`)).ContainerFleet.FleetID
	session := servertest.JSON[struct {
		GameSession struct{ GameSessionID string }
	}](accepted("CreateGameSession",
		`{"FleetId": %q, "MaximumPlayerSessionCount": 2, "Name": "duel"}`, fleet)).GameSession.GameSessionID

	page := open(newBrowser(t), t, s.BaseURL)
	page.press(".bar a", "Games")
	page.see("td", "duel")
	page.see("td", "Hosting")
	accepted("CreatePlayerSession", `{"GameSessionId": %q, "PlayerId": %q}`, session, markup)
	page.see("td", markup)
	page.see("td", "1 of 2")
	if page.is("document.querySelector('.injected')") {
		t.Error("a player's ID has become an element")
	}

	page.press("h2 a", "arena")
	page.press("a", "Sessions")
	page.see("td", "duel")
	s.Call(http.MethodPost, "/_sim/gamelift/server", fmt.Sprintf(`{"action": "ProcessEnding", "gameSessionId": %q}`, session)).Want(http.StatusNoContent)
	page.see("td", "Terminated")
}

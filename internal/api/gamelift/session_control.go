package gamelift

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// shownEndedSessions is how many of a fleet's game sessions that are over a summary has.
const shownEndedSessions = 10

// FleetList is the answer of GET /_sim/gamelift/fleets.
type FleetList struct {
	Items []FleetSummary `json:"items"`
}

// FleetSummary is what is played on a fleet.
type FleetSummary struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Region   string       `json:"region"`
	Anywhere bool         `json:"anywhere"`
	Servers  []GameServer `json:"servers"`
	// Sessions are those that go on, and the latest that are over. The newest is first.
	Sessions []GameSessionSummary `json:"sessions"`
}

// GameServer is a process that has called InitSDK.
type GameServer struct {
	Compute string `json:"compute"`
	// State is "starting", "free", "hosting", "disconnected" or "ending".
	State string `json:"state"`
}

// GameSessionSummary is a game session with its players.
type GameSessionSummary struct {
	ID        string          `json:"id"`
	Name      string          `json:"name,omitzero"`
	Status    string          `json:"status"`
	Protected bool            `json:"protected"`
	Compute   string          `json:"compute"`
	Host      string          `json:"host"`
	Port      int             `json:"port"`
	Created   time.Time       `json:"created"`
	Current   int             `json:"currentPlayers"`
	Maximum   int             `json:"maximumPlayers"`
	Players   []PlayerSummary `json:"players"`
}

// PlayerSummary is a player session.
type PlayerSummary struct {
	ID     string `json:"id"`
	Player string `json:"player"`
	Status string `json:"status"`
}

// ServerCall is a call of the server SDK, which a test makes in the place of a simulated game server.
type ServerCall struct {
	Action          string `json:"action" required:"yes" oneof:"AcceptPlayerSession RemovePlayerSession UpdatePlayerSessionCreationPolicy ProcessEnding"`
	GameSessionID   string `json:"gameSessionId" required:"yes" range:"1..512"`
	PlayerSessionID string `json:"playerSessionId,omitzero"`
	Policy          string `json:"policy,omitzero"`
}

func (h *handlers) controlRoutes() []api.ControlRoute {
	return []api.ControlRoute{{
		Route: "GET /gamelift/fleets", ID: "listFleets", Summary: "List GameLift fleets with their game servers, sessions and players",
		Handler: h.summarizeFleets, Answer: reflect.TypeFor[FleetList](),
		Params: []api.Param{{Name: "fleet", Type: "string", Description: "The ID of the one fleet to list."}},
	}, {
		Route: "POST /gamelift/server", ID: "callAsGameServer", Summary: "Make a call of the server SDK in the place of a simulated game server",
		Handler: h.callAsServer, Body: reflect.TypeFor[ServerCall](),
	}}
}

func (h *handlers) summarizeFleets(c echo.Context) error {
	answer := FleetList{Items: []FleetSummary{}}
	err := h.config.Store.View(api.Account(c), func(tx *state.Tx) error {
		for _, record := range slices.Concat(fleets.IDs(tx, ""), anywhereFleets.IDs(tx, "")) {
			if region, id, _ := strings.Cut(record, "/"); id == cmp.Or(c.QueryParam("fleet"), id) {
				summary, err := h.summarize(scope{tx, region}, id)
				if err != nil {
					return err
				}
				answer.Items = append(answer.Items, summary)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (h *handlers) summarize(s scope, id string) (FleetSummary, error) {
	f, noFleet := s.host(id)
	running, noProcesses := processes.Prefixed(s.tx, s.id(id)+"/")
	sessions, noSessions := s.shownSessions(id, running)
	summary := FleetSummary{ID: id, Name: f.name, Region: s.region, Anywhere: f.anywhere, Servers: []GameServer{}, Sessions: []GameSessionSummary{}}
	if err := errors.Join(noFleet, noProcesses, noSessions); err != nil {
		return summary, err
	}
	links := h.live.links(fleet{ID: id}.key(s.tx.Account()))
	for _, p := range running {
		summary.Servers = append(summary.Servers, GameServer{p.Compute, p.state(links[p.Record])})
	}
	slices.SortStableFunc(summary.Servers, func(a, b GameServer) int { return cmp.Compare(a.Compute, b.Compute) })
	slices.SortStableFunc(sessions, func(a, b gameSession) int { return cmp.Compare(b.CreationTime, a.CreationTime) })
	for _, session := range sessions {
		players, err := playerSessions.Prefixed(s.tx, session.playerRecord(""))
		if err != nil {
			return summary, err
		}
		summary.Sessions = append(summary.Sessions, session.summary(players))
	}
	return summary, nil
}

// shownSessions reads no others, as the dashboard asks each second.
func (s scope) shownSessions(fleetID string, running []process) (sessions []gameSession, err error) {
	var records []string
	for _, p := range running {
		if p.Session != "" {
			records = append(records, p.Session)
		}
	}
	ended := endedSessions.IDs(s.tx, s.id(fleetID)+"/")
	for _, id := range ended[max(0, len(ended)-shownEndedSessions):] {
		record, err := endedSessions.Get(s.tx, id)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	for _, record := range records {
		session, err := gameSessions.Get(s.tx, record)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, session)
	}
	return sessions, nil
}

func (p process) state(l *link) string {
	switch {
	case p.isLeaving():
		return "ending"
	case !p.StandIn && !l.isOpenTo(p):
		return "disconnected"
	case p.Session != "":
		return "hosting"
	case p.isFree():
		return "free"
	}
	return "starting"
}

func (s gameSession) summary(players []playerSession) GameSessionSummary {
	summary := GameSessionSummary{
		ID: s.ID, Name: or(s.Name, ""), Status: s.Status, Protected: s.Protection == fullProtection, Compute: s.ComputeName,
		Host: cmp.Or(s.IPAddress, s.DNSName), Port: s.Port, Created: s.CreationTime.time(), Current: s.Players, Maximum: s.Maximum, Players: []PlayerSummary{},
	}
	for _, p := range players {
		summary.Players = append(summary.Players, PlayerSummary{p.ID, p.PlayerID, p.Status})
	}
	return summary
}

func (h *handlers) callAsServer(c echo.Context) error {
	var call ServerCall
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	report, err := api.UnmarshalStrictly(body, &call)
	if err != nil {
		return err
	}
	if err := cmp.Or(report.Err(), checkMembers(call).Err()); err != nil {
		return err
	}
	if call.Action == "ProcessEnding" {
		call.Action = "TerminateServerProcess"
	}
	region, _, _ := strings.Cut(strings.TrimPrefix(call.GameSessionID, "arn:aws:gamelift:"), ":")
	err = h.changeHost(caller{store: h.config.Store, account: api.Account(c), region: region}, fleetOfSession(call.GameSessionID), func(t *hostTx) error {
		return t.playServer(call)
	})
	if isNotFound(err) {
		return api.Errorf(http.StatusNotFound, "%s", err)
	}
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (t *hostTx) playServer(call ServerCall) error {
	session, err := t.gameSession(call.GameSessionID)
	if err != nil {
		return err
	}
	if session.Status != sessionActive {
		return api.Errorf(http.StatusConflict, "The game session is %s, not ACTIVE.", session.Status)
	}
	p, err := processes.Get(t.tx, session.Process)
	if err != nil {
		return err
	}
	if !p.StandIn {
		return api.Errorf(http.StatusConflict, "The game session has a real game server. This route is for container fleets under --runtime sim.")
	}
	_, err = t.carryOut(p, sdkRequest{Action: call.Action, GameSessionID: session.ID, PlayerSessionID: call.PlayerSessionID, PlayerSessionPolicy: call.Policy})
	return err
}

package gamelift

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
)

// sdkRequest is a message from a process, with the members of every Action.
type sdkRequest struct {
	Action    string
	RequestID string `json:"RequestId"`

	Port                      int
	HealthStatus              bool
	GameSessionID             string `json:"GameSessionId"`
	PlayerSessionID           string `json:"PlayerSessionId"`
	PlayerSessionPolicy       string
	PlayerID                  string `json:"PlayerId"`
	PlayerSessionStatusFilter string
	Limit                     int
	NextToken                 string
}

type sdkAnswer struct {
	Action    string
	RequestID string `json:"RequestId"`
	// StatusCode must be 200 for an SDK to see a success.
	StatusCode   int
	ErrorMessage string `json:",omitzero"`

	PlayerSessions  []sdkPlayer `json:",omitzero"`
	NextToken       string      `json:",omitzero"`
	CertificatePath *string     `json:",omitzero"`
	ComputeName     string      `json:",omitzero"`
}

// sdkPlayer has its times in milliseconds.
type sdkPlayer struct {
	playerFacts
	CreationTime, TerminationTime int64
}

// parseFrame returns as much of a request as could be read, so that a refusal can name it.
func parseFrame(frame []byte) (request sdkRequest, err error) {
	switch err := json.Unmarshal(frame, &request); {
	case err != nil:
		return request, refuse(invalidRequest, "The message cannot be read: %.200s.", describeDecoding(err))
	case request.Action == "" || request.RequestID == "":
		return request, refuse(invalidRequest, "A message must have an Action and a RequestId.")
	}
	return request, nil
}

// finish makes it the answer to a request, which failed if err is not nil.
func (a *sdkAnswer) finish(request sdkRequest, err error) {
	a.StatusCode = http.StatusOK
	if err != nil {
		*a = sdkAnswer{StatusCode: http.StatusInternalServerError, ErrorMessage: err.Error()}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		if a.StatusCode = refusal.Status; refusal.Code == notFound {
			a.StatusCode = http.StatusNotFound
		}
	}
	a.Action, a.RequestID = request.Action, request.RequestID
}

// answerSDK carries out a message that came over a link.
func (h *handlers) answerSDK(l *link, request sdkRequest) (answer sdkAnswer, err error) {
	switch request.Action {
	case "HeartbeatServerProcess":
		l.update(func(s *linkState) {
			if s.heard, s.unhealthy = time.Now(), s.unhealthy+1; request.HealthStatus {
				s.unhealthy = 0
			}
		})
		defer h.live.notify(l.key())
	case "TerminateServerProcess":
		l.update(func(s *linkState) { s.dismissed = true })
	}
	var misconfigured error
	err = h.changeHost(l.caller, l.fleetID, func(t *hostTx) error {
		p, found, err := lookUp(t.tx, processes, l.process.Record)
		switch known := found && l.leadsTo(p); {
		case err != nil, !known && request.Action == "TerminateServerProcess":
			return err
		case !known:
			return refuse(invalidRequest, "The process has ended, or its compute is gone. It should exit; a new one calls InitSDK again.")
		case request.Action != "ActivateServerProcess":
			answer, err = t.carryOut(p, request)
			return err
		}
		if misconfigured = t.fleet.computes[p.Compute].checkPort(request.Port); misconfigured != nil {
			return t.warn(p, "SERVER_PROCESS_MISCONFIGURED_CONTAINER_PORT", "the game server "+misconfigured.Error())
		}
		t.afterwards = append(t.afterwards, func() { l.activated = true })
		return t.activateProcess(p, request.Port, l.activated)
	})
	if err == nil && misconfigured != nil {
		err = refuse(invalidRequest, "The process %v.", misconfigured)
	}
	return answer, err
}

// checkPort returns an error that goes on from the name of a process.
func (c hostCompute) checkPort(number int) error {
	if number < 1 || number > 60000 {
		return fmt.Errorf("gave ProcessReady the port %d, which is not from 1 to 60000", number)
	}
	if _, mapped := c.port(number); c.group != nil && !mapped {
		return fmt.Errorf("gave ProcessReady the port %d, which is not in its container's PortConfiguration", number)
	}
	return nil
}

// port finds a port of the game server's container. Of two with one number it takes that for UDP.
func (c hostCompute) port(number int) (found port, ok bool) {
	if c.group == nil {
		return found, false
	}
	for _, p := range c.group.ports() {
		if p.number == number && p.container == c.group.version.GameServer.ContainerName && (!ok || p.protocol == "UDP") {
			found, ok = p, true
		}
	}
	return found, ok
}

// activateProcess is ProcessReady. again says that its connection has sent one before.
func (t *hostTx) activateProcess(p process, port int, again bool) error {
	if p.Stage != stageConnected && !again && t.fleet.anywhere {
		// It is a new process that was given the ID of an old one.
		if err := t.forget(p); err != nil {
			return err
		}
		p = process{Record: p.Record, ID: p.ID, Compute: p.Compute, Stage: stageConnected}
	}
	switch {
	case p.isLeaving():
		return refuse(invalidRequest, "The process is ending. It should exit; a new one calls InitSDK again.")
	case p.Stage != stageConnected:
		return nil
	}
	p.Stage, p.Port, p.Due = stageReady, port, deadline{}
	return t.saveProcess(p)
}

// carryOut does what a process asks, other than ProcessReady.
func (t *hostTx) carryOut(p process, request sdkRequest) (answer sdkAnswer, err error) {
	switch request.Action {
	case "HeartbeatServerProcess":
		return answer, t.heartbeat(p)
	case "TerminateServerProcess":
		return answer, t.endProcess(p)
	case "DescribePlayerSessions":
		return t.describePlayersTo(request)
	case "GetComputeCertificate":
		return sdkAnswer{CertificatePath: new(or(t.fleet.computes[p.Compute].registered.CertificatePath, "")), ComputeName: p.Compute}, nil
	case "GetFleetRoleCredentials":
		return answer, refuse(invalidRequest, "bunnysim does not emulate GetFleetRoleCredentials: it has no credentials that AWS would accept.")
	case "StartMatchBackfill", "StopMatchBackfill":
		return answer, refuse(invalidRequest, "bunnysim does not emulate %s: it has no queues or matchmaking.", request.Action)
	}
	act, known := map[string]func(*gameSession) error{
		"ActivateGameSession":               func(s *gameSession) error { return t.activateSession(p, s) },
		"AcceptPlayerSession":               func(s *gameSession) error { return t.acceptPlayer(p, s, request.PlayerSessionID) },
		"RemovePlayerSession":               func(s *gameSession) error { return t.removePlayer(p, s, request.PlayerSessionID) },
		"UpdatePlayerSessionCreationPolicy": func(s *gameSession) error { return s.setPolicy(request.PlayerSessionPolicy) },
	}[request.Action]
	switch {
	case !known:
		return answer, refuse(invalidRequest, "There is no Action %.64q.", request.Action)
	case p.Session == "" || p.Session != t.sessionRecord(request.GameSessionID):
		return answer, refuse(notFound, "The process does not host the game session %.256q.", request.GameSessionID)
	}
	return answer, t.changeSession(p, act)
}

func (t *hostTx) heartbeat(p process) error {
	switch p.Stage {
	case stageConnected:
		return refuse(invalidRequest, "The process has yet to call ProcessReady.")
	case stageReady:
		p.Stage = stageActive
		t.tell(p, "the game server is ready for a game session on port %d", p.Port)
		return t.saveProcess(p)
	}
	return nil
}

// endProcess is ProcessEnding.
func (t *hostTx) endProcess(p process) error {
	if p.Stage == stageEnding || p.Stage == stageKilled {
		return nil
	}
	p.Stage, p.Due = stageEnding, t.h.time.in(exitTimeout)
	if t.fleet.anywhere {
		return t.forget(p)
	}
	if err := t.endSession(&p); err != nil {
		return err
	}
	return t.saveProcess(p)
}

// describePlayersTo tells a process of its own fleet's players.
func (t *hostTx) describePlayersTo(request sdkRequest) (sdkAnswer, error) {
	given := func(member string) *string {
		if member == "" {
			return nil
		}
		return &member
	}
	in := describePlayersInput{
		GameSessionID: given(request.GameSessionID), PlayerID: given(request.PlayerID), PlayerSessionID: given(request.PlayerSessionID),
		Status: request.PlayerSessionStatusFilter, paging: paging{NextToken: given(request.NextToken)},
	}
	if request.Limit != 0 {
		in.Limit = &request.Limit
	}
	if err := checkMembers(in).err(); err != nil {
		return sdkAnswer{}, err
	}
	found, err := t.findPlayers(in)
	if err != nil {
		return sdkAnswer{}, err
	}
	found, next, err := pageOfPlayers(slices.DeleteFunc(found, func(p playerSession) bool { return p.FleetID != t.key.ID }), in.paging)
	answer := sdkAnswer{PlayerSessions: []sdkPlayer{}, NextToken: next}
	for _, p := range found {
		answer.PlayerSessions = append(answer.PlayerSessions, sdkPlayer{p.playerFacts, p.CreationTime.time().UnixMilli(), p.TerminationTime.time().UnixMilli()})
	}
	return answer, err
}

// createSessionMessage gives a process its game session.
type createSessionMessage struct {
	Action                                           string
	GameSessionID                                    string `json:"GameSessionId"`
	GameSessionName, GameSessionData, MatchmakerData string
	MaximumPlayerSessionCount                        int
	IPAddress                                        string `json:"IpAddress"`
	DNSName                                          string `json:"DnsName"`
	Port                                             int
	GameProperties                                   map[string]string
}

func (s gameSession) message() createSessionMessage {
	m := createSessionMessage{
		Action: "CreateGameSession", GameSessionID: s.ID, GameSessionName: or(s.Name, ""), GameSessionData: or(s.Data, ""),
		MaximumPlayerSessionCount: s.Maximum, IPAddress: s.IPAddress, DNSName: s.DNSName, Port: s.Port, GameProperties: map[string]string{},
	}
	for _, property := range s.Properties {
		m.GameProperties[*property.Key] = *property.Value
	}
	return m
}

// terminateMessage asks a process to end by a time, in milliseconds.
type terminateMessage struct {
	Action          string
	TerminationTime int64
}

package gamelift_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	desk   = `"Location": "custom-desk"`
	twoMax = `"MaximumPlayerSessionCount": 2`
)

// laptop is a registered compute.
type laptop struct {
	rig
	// fleet is a member; the others are plain.
	fleet, fleetID, name, endpoint, token string
}

func (r rig) anywhere(members ...string) laptop {
	r.t.Helper()
	r.try("CreateLocation", `{"LocationName": "custom-desk"}`)
	created := r.call("CreateFleet", append([]string{`"Name": "dev", "ComputeType": "ANYWHERE", "Locations": [{` + desk + `}]`}, members...)...)
	id := created.at("FleetAttributes.FleetId").String()
	return laptop{rig: r, fleetID: id, fleet: `"FleetId": ` + text(id)}.register("laptop")
}

func (l laptop) register(name string) laptop {
	l.t.Helper()
	l.name = name
	l.endpoint = l.call("RegisterCompute", l.fleet, l.compute(), desk, `"IpAddress": "127.0.0.1", "CertificatePath": "/certs"`).at("Compute.GameLiftServiceSdkEndpoint").String()
	l.token = l.call("GetComputeAuthToken", l.fleet, l.compute()).at("AuthToken").String()
	return l
}

func (l laptop) compute() string { return `"ComputeName": ` + text(l.name) }

// sdkProcess is a game server's side of the WebSocket.
type sdkProcess struct {
	rig
	conn *websocket.Conn
	// pushed are the messages that came unasked, and have yet to be looked at.
	pushed []doc
}

func (l laptop) dial(processID string) (p *sdkProcess, status int) {
	l.t.Helper()
	query := url.Values{"pID": {processID}, "FleetId": {l.fleetID}, "ComputeId": {l.name}, "Authorization": {l.token}}
	conn, response, err := websocket.Dial(l.t.Context(), l.endpoint+"?"+query.Encode(), nil) //nolint:bodyclose // Dial closes it.
	if response == nil {
		l.t.Fatal(err)
	}
	if err == nil {
		l.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return &sdkProcess{rig: l.rig, conn: conn}, response.StatusCode
}

func (l laptop) connect(processID string) *sdkProcess {
	l.t.Helper()
	p, status := l.dial(processID)
	if status != http.StatusSwitchingProtocols {
		l.t.Fatalf("the upgrade got %d", status)
	}
	return p
}

// start returns a process that is free for a game session.
func (l laptop) start(processID string) *sdkProcess {
	l.t.Helper()
	p := l.connect(processID)
	p.ok("ActivateServerProcess", `"Port": 7777`)
	p.ok("HeartbeatServerProcess", `"HealthStatus": true`)
	return p
}

func (p *sdkProcess) read() (doc, error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), testkit.Timeout)
	defer cancel()
	_, frame, err := p.conn.Read(ctx)
	if err != nil {
		return doc{}, err
	}
	return parse(p.t, string(frame)), nil
}

func (p *sdkProcess) exchange(kind websocket.MessageType, frame string) doc {
	p.t.Helper()
	testkit.Must(p.t, p.conn.Write(p.t.Context(), kind, []byte(frame)))
	for {
		message := testkit.Value(p.read())(p.t)
		if message.at("StatusCode").value != nil {
			return message
		}
		p.pushed = append(p.pushed, message)
	}
}

func (p *sdkProcess) ask(action string, members ...string) doc {
	p.t.Helper()
	return p.exchange(websocket.MessageText, object(append(members, `"RequestId": "r1", "Action": `+text(action))...))
}

// gets wants a status, and a cause in the error.
func (p *sdkProcess) gets(status int, cause, action string, members ...string) doc {
	p.t.Helper()
	answer := p.ask(action, members...)
	p.want(answer, "StatusCode", fmt.Sprint(status), "RequestId", "r1", "Action", action)
	if !strings.Contains(answer.at("ErrorMessage").String(), cause) {
		p.t.Errorf("%s got %s, want %q", action, answer, cause)
	}
	return answer
}

func (p *sdkProcess) ok(action string, members ...string) doc {
	p.t.Helper()
	return p.gets(http.StatusOK, "", action, members...)
}

func (p *sdkProcess) receive(action string) (message doc) {
	p.t.Helper()
	if len(p.pushed) == 0 {
		p.pushed = append(p.pushed, testkit.Value(p.read())(p.t))
	}
	message, p.pushed = p.pushed[0], p.pushed[1:]
	p.want(message, "Action", action, "RequestId", "null")
	return message
}

// host places a session on a free process, and returns its GameSessionId as a member.
func (l laptop) host(p *sdkProcess) string {
	l.t.Helper()
	l.call("CreateGameSession", l.fleet, desk, twoMax)
	session := `"GameSessionId": ` + text(p.receive("CreateGameSession").at("GameSessionId").value)
	p.ok("ActivateGameSession", session)
	return session
}

func (r rig) sessionIs(session, status string) doc {
	r.t.Helper()
	return r.until("GameSessions.0.Status", status, "DescribeGameSessions", session).at("GameSessions.0")
}

// reserve returns a new PlayerSessionId as a member.
func (r rig) reserve(session, player string) string {
	r.t.Helper()
	return `"PlayerSessionId": ` + text(r.call("CreatePlayerSession", session, `"PlayerId": `+text(player)).at("PlayerSession.PlayerSessionId").value)
}

func (r rig) advance(by string) {
	r.t.Helper()
	r.Call(http.MethodPost, "/_sim/clock/advance", `{"by": `+text(by)+`}`).Want(http.StatusNoContent)
}

func TestAProcessOfAnAnywhereFleetGoesThroughItsWholeLife(t *testing.T) {
	l := newRig(t).anywhere()
	p := l.connect("p1")
	p.gets(400, "yet to call ProcessReady", "HeartbeatServerProcess")
	p.gets(400, "not from 1 to 60000", "ActivateServerProcess", `"Port": 60001`)
	p.ok("ActivateServerProcess", `"Port": 7777, "LogPaths": null, "SdkVersion": "5.6.0"`)
	l.refused("FleetCapacityExceeded", "of the 1 that have called InitSDK", "CreateGameSession", l.fleet, desk, twoMax)
	p.ok("HeartbeatServerProcess", `"HealthStatus": true`)
	l.refused("InvalidRequest", "Location is required", "CreateGameSession", l.fleet, twoMax)

	created := l.call("CreateGameSession", l.fleet, desk, twoMax, `"Name": "duel", "IdempotencyToken": "t1", "GameSessionData": "d", "GameProperties": [{"Key": "map", "Value": "dust"}]`)
	id := "arn:aws:gamelift:us-west-2::gamesession/" + l.fleetID + "/custom-desk/t1"
	session := `"GameSessionId": ` + text(id)
	l.want(created.at("GameSession"), "GameSessionId", id, "Status", "ACTIVATING", "IpAddress", "127.0.0.1", "Port", "7777", "ComputeName", "laptop")
	l.want(p.receive("CreateGameSession"), "GameSessionId", id, "GameSessionName", "duel", "GameSessionData", "d", "GameProperties.map", "dust", "MaximumPlayerSessionCount", "2", "Port", "7777")
	l.refused("InvalidGameSessionStatus", "is ACTIVATING", "CreatePlayerSession", session, `"PlayerId": "ada"`)
	l.advance("1h") // It is at a breakpoint.
	p.ok("ActivateGameSession", session)
	l.sessionIs(session, "ACTIVE")

	ada, bob := l.reserve(session, "ada"), l.reserve(session, "bob")
	p.ok("AcceptPlayerSession", session, ada)
	p.gets(400, "is ACTIVE", "AcceptPlayerSession", session, ada)
	p.gets(404, "no player session", "AcceptPlayerSession", session, `"PlayerSessionId": "psess-made-up"`)
	first := p.ok("DescribePlayerSessions", session, `"Limit": 1`)
	l.want(first, "PlayerSessions.0.PlayerId", "ada", "PlayerSessions.0.Status", "ACTIVE", "PlayerSessions.0.TerminationTime", "0", "PlayerSessions.1", "null")
	l.want(p.ok("DescribePlayerSessions", session, `"NextToken": `+text(first.at("NextToken").value)), "PlayerSessions.0.PlayerId", "bob")
	l.advance("61s")
	l.until("PlayerSessions.0.Status", "TIMEDOUT", "DescribePlayerSessions", bob)
	p.gets(400, "is TIMEDOUT", "AcceptPlayerSession", session, bob)
	l.want(l.sessionIs(session, "ACTIVE"), "CurrentPlayerSessionCount", "1")
	p.ok("RemovePlayerSession", session, ada)
	p.ok("RemovePlayerSession", session, ada)
	l.want(l.sessionIs(session, "ACTIVE"), "CurrentPlayerSessionCount", "0")

	p.gets(400, "must be ACCEPT_ALL or DENY_ALL", "UpdatePlayerSessionCreationPolicy", session)
	p.ok("UpdatePlayerSessionCreationPolicy", session, `"PlayerSessionPolicy": "DENY_ALL"`)
	l.refused("InvalidGameSessionStatus", "DENY_ALL", "CreatePlayerSession", session, `"PlayerId": "cy"`)
	l.want(p.ok("GetComputeCertificate"), "CertificatePath", "/certs", "ComputeName", "laptop")
	p.gets(400, "no queues or matchmaking", "StartMatchBackfill")
	p.gets(400, "does not emulate", "GetFleetRoleCredentials")

	p.ok("TerminateServerProcess")
	l.want(l.call("DescribeGameSessions", session), "GameSessions.0.Status", "TERMINATED")
	p.gets(400, "has ended", "ActivateServerProcess", `"Port": 7777`)
	l.host(l.start("p1"))
}

func TestATokenOpensOnlyItsOwnComputeAndAProcessOnlyItsOwnSession(t *testing.T) {
	r := newRig(t)
	l := r.anywhere()
	other, otherFleet := l.register("other"), r.anywhere()
	expires, signature, _ := strings.Cut(l.token, "-")
	for name, spoil := range map[string]func(*laptop){
		"another compute's token": func(l *laptop) { l.token = other.token },
		"another fleet's token":   func(l *laptop) { l.token = otherFleet.token },
		"no token":                func(l *laptop) { l.token = "" },
		"a longer life":           func(l *laptop) { l.token = expires + "0-" + signature },
		"another account":         func(l *laptop) { l.endpoint += "x" },
		"no account":              func(l *laptop) { l.endpoint = strings.TrimSuffix(l.endpoint, "default") },
		"an unknown compute":      func(l *laptop) { l.name = "nobody" },
	} {
		spoilt := l
		spoil(&spoilt)
		if _, status := spoilt.dial("p"); status != http.StatusForbidden {
			t.Errorf("%s got %d", name, status)
		}
	}
	if _, status := l.dial(""); status != http.StatusBadRequest {
		t.Errorf("a process with no ID got %d", status)
	}

	p := l.start("p")
	session := l.host(p)
	ada := l.reserve(session, "ada")
	other.start("p").gets(404, "does not host", "AcceptPlayerSession", session, ada)
	l.want(otherFleet.start("p").ok("DescribePlayerSessions", ada), "PlayerSessions", "[]")
	if kept := r.Log() + r.sim("/requests").String(); strings.Contains(kept, signature) {
		t.Error("a token is in the log or the journal")
	}

	l.call("DeregisterCompute", l.fleet, l.compute())
	p.receive("TerminateProcess")
	l.sessionIs(session, "TERMINATED")
	l.register("laptop")
	if _, status := l.dial("p"); status != http.StatusForbidden {
		t.Errorf("the token of an earlier compute of the name got %d", status)
	}
}

func TestMalformedFramesAreRefusedWithoutHarm(t *testing.T) {
	l := newRig(t).anywhere()
	p := l.start("p")
	session := l.host(p)
	for frame, cause := range map[string]string{
		"": "cannot be read", "{": "cannot be read", "[]": "cannot be a JSON array", "null": "must have an Action", strings.Repeat("[", 100_000): "cannot be read",
		`{"Action": "TerminateServerProcess"}`:                                   "and a RequestId",
		`{"Action": "TerminateServerProcess", "RequestId": "r", "Port": "7777"}`: "Port cannot be a JSON string",
		`{"Action": "CreateGameSession", "RequestId": "r"}`:                      "There is no Action",
		`{"Action": "DescribePlayerSessions", "RequestId": "r", "Limit": -1}`:    "Limit must be at least 1",
	} {
		if answer := p.exchange(websocket.MessageText, frame); answer.at("StatusCode").String() != "400" || !strings.Contains(answer.at("ErrorMessage").String(), cause) {
			t.Errorf("%.80q got %s, want %q", frame, answer, cause)
		}
	}
	l.want(p.exchange(websocket.MessageBinary, `{"Action": "TerminateServerProcess", "RequestId": "r"}`), "StatusCode", "400")

	_ = p.conn.Write(t.Context(), websocket.MessageText, make([]byte, 300<<10)) // The close may come first.
	if _, err := p.read(); err == nil {
		t.Error("a frame past the limit was answered")
	}
	l.connect("p").ok("AcceptPlayerSession", session, l.reserve(session, "ada"))
}

func FuzzEveryFrameGetsOneAnswerAndNoneBreaksTheServer(f *testing.F) {
	for _, action := range []string{
		"ActivateServerProcess", "HeartbeatServerProcess", "ActivateGameSession", "AcceptPlayerSession", "RemovePlayerSession",
		"UpdatePlayerSessionCreationPolicy", "DescribePlayerSessions", "TerminateServerProcess", "GetComputeCertificate",
	} {
		f.Add(`{"Action": "` + action + `", "RequestId": "r", "Port": 1, "GameSessionId": "$game", "PlayerSessionId": "$player", "Limit": 1, "PlayerSessionPolicy": "DENY_ALL"}`)
	}
	s := servertest.Sim(f)
	f.Fuzz(func(t *testing.T, frame string) {
		r := rig{s, t, "us-west-2"}
		l := r.anywhere()
		defer l.call("DeleteFleet", l.fleet)
		p := l.start("p")
		session := l.host(p)
		idIn := func(member string) string { return strings.Split(member, `"`)[3] }
		frame = strings.NewReplacer("$game", idIn(session), "$player", idIn(l.reserve(session, "ada"))).Replace(frame)
		answer := p.exchange(websocket.MessageText, frame[:min(len(frame), 256<<10)])
		if status := answer.at("StatusCode").String(); status != "200" && status != "400" && status != "404" {
			t.Errorf("got %s", answer)
		}
		p.ok("TerminateServerProcess")
		l.want(l.sessionIs(session, "TERMINATED"), "CurrentPlayerSessionCount", "0")
	})
}

func TestAProcessKeepsItsSessionOverARestartOfBunnysimButNotOverItsOwn(t *testing.T) {
	l := newRig(t).anywhere()
	p := l.start("p")
	session := l.host(p)
	ada := l.reserve(session, "ada")
	l.Stop()
	if _, err := p.read(); websocket.CloseStatus(err) != -1 {
		t.Errorf("the connection ended with %v, after which an SDK does not connect again", err)
	}
	l.Start()
	p = l.connect("p")
	p.ok("AcceptPlayerSession", session, ada)
	if len(p.pushed) > 0 {
		t.Errorf("it was sent %s again", p.pushed)
	}

	p = l.start("p") // ProcessReady shows that this is a new process of the same ID.
	l.sessionIs(session, "TERMINATED")
	session = l.host(p)
	testkit.Must(t, p.conn.CloseNow())
	l.sessionIs(session, "TERMINATED")
	l.WaitLog("has gone without calling ProcessEnding")
}

func TestAProcessIsAskedToEnd(t *testing.T) {
	for name, cause := range map[string]func(l laptop, p *sdkProcess, session string){
		"by TerminateGameSession": func(l laptop, _ *sdkProcess, session string) {
			l.want(l.call("TerminateGameSession", session, `"TerminationMode": "TRIGGER_ON_PROCESS_TERMINATE"`).at("GameSession"),
				"Status", "TERMINATING", "StatusReason", "TRIGGERED_ON_PROCESS_TERMINATE")
		},
		"after three bad heartbeats in a row": func(l laptop, p *sdkProcess, session string) {
			for _, healthy := range []bool{false, false, true, false, false} {
				p.ok("HeartbeatServerProcess", `"HealthStatus": `+text(healthy))
			}
			l.reserve(session, "ada")
			p.ok("HeartbeatServerProcess", `"HealthStatus": false`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newRig(t).anywhere()
			p := l.start("p")
			session := l.host(p)
			cause(l, p, session)
			p.receive("TerminateProcess")
			l.sessionIs(session, "TERMINATING")
			l.advance("5m1s") // It pays no heed.
			l.sessionIs(session, "TERMINATED")
		})
	}
}

func TestAResetEndsProcessesAndDropsSessions(t *testing.T) {
	l := newRig(t).anywhere()
	p := l.start("p")
	session := l.host(p)
	ada := l.reserve(session, "ada")
	saved := l.Call(http.MethodGet, "/_sim/snapshot", "").Want(http.StatusOK).Body
	l.Call(http.MethodPost, "/_sim/reset", "").Want(http.StatusNoContent)
	p.receive("TerminateProcess")
	p.ok("TerminateServerProcess")

	l.Call(http.MethodPut, "/_sim/snapshot", saved).Want(http.StatusOK)
	l.refused("NotFound", "no game session", "DescribeGameSessions", session)
	l.refused("NotFound", "no player session", "DescribePlayerSessions", ada)
	l.host(l.start("p"))
}

func TestAResetLeavesNoRecordOfAFleet(t *testing.T) {
	r := newRig(t)
	fleet := r.simulatedFleet(2, `"GameSessionCreationLimitPolicy": {"NewGameSessionsPerCreator": 2, "PolicyPeriodInMinutes": 5}`)
	r.reserve(r.play(fleet, `"CreatorId": "ada"`), "ada")
	r.asServer(http.StatusNoContent, "ProcessEnding", r.play(fleet, `"CreatorId": "ada"`))
	r.Call(http.MethodPost, "/_sim/reset", "").Want(http.StatusNoContent)
	testkit.Must(t, r.Store.View(state.DefaultAccount, func(tx *state.Tx) error {
		for _, table := range tx.Tables() {
			if strings.Contains(table, "gamelift") {
				t.Errorf("%s still has records", table)
			}
		}
		return nil
	}))
}

func TestOnlyAFaultThatNamesTheSDKHitsItsMessages(t *testing.T) {
	l := newRig(t).anywhere()
	p := l.start("p")
	session := l.host(p)
	ada := l.reserve(session, "ada")
	fault := func(members string) {
		l.Call(http.MethodPost, "/_sim/faults", `{"count": 1, `+members+`}`).Want(http.StatusCreated)
	}
	fault(`"status": 500`)
	fault(`"path": "/gamelift-sdk/Accept*", "status": 503, "message": "busy"`)
	p.ok("HeartbeatServerProcess", `"HealthStatus": true`)
	p.gets(503, "busy", "AcceptPlayerSession", session, ada)
	if status, _ := l.try("DescribePlayerSessions", object(ada)); status != http.StatusInternalServerError {
		t.Errorf("the fault for any request was used up: got %d", status)
	}

	fault(`"path": "/gamelift-sdk/AcceptPlayerSession", "drop": true, "after": true`)
	testkit.Must(t, p.conn.Write(t.Context(), websocket.MessageText, []byte(object(session, ada, `"Action": "AcceptPlayerSession", "RequestId": "r"`))))
	if answer, err := p.read(); err == nil {
		t.Errorf("got %s in the place of a lost connection", answer)
	}
	l.connect("p").gets(400, "is ACTIVE", "AcceptPlayerSession", session, ada)
}

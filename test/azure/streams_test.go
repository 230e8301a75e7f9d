package azure

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func (c cloud) streamToken(path string) string {
	c.t.Helper()
	return c.post(path + "/getAuthToken").want(http.StatusOK).text("properties.token")
}

// firstContainer returns a member of the first container of a revision's first replica, once that runs.
func (c cloud) firstContainer(revision, member string) string {
	c.t.Helper()
	var replicas answer
	testkit.Eventually(c.t, "a replica of "+revision+" to run", func() bool {
		replicas = c.get(appPath + "/revisions/" + revision + "/replicas")
		return replicas.text("value.0.properties.runningState") == "Running"
	})
	return replicas.text("value.0.properties.containers.0." + member)
}

func (c cloud) stream(url, token string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, url, "", "Authorization", "Bearer "+token)
}

// followed is a stream that is still open.
type followed struct {
	t *testing.T
	*bufio.Reader
}

func (c cloud) follow(url, token string) followed {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), testkit.Timeout)
	c.t.Cleanup(cancel)
	request := testkit.Value(http.NewRequestWithContext(ctx, http.MethodGet, url+"?follow=true&tailLines=0", nil))(c.t)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := c.HTTP.Transport.RoundTrip(request) //nolint:bodyclose // The context closes it.
	testkit.Must(c.t, err)
	return followed{c.t, bufio.NewReader(response.Body)}
}

// until returns the lines up to the first that has this text.
func (f followed) until(text string) (lines string) {
	f.t.Helper()
	for !strings.Contains(lines, text) {
		line, err := f.ReadString('\n')
		if lines += line; err != nil {
			f.t.Fatalf("%v before %q, after:\n%s", err, text, lines)
		}
	}
	return lines
}

// terminal is a session of exec.
type terminal struct {
	t    *testing.T
	conn *websocket.Conn
}

func (c cloud) exec(endpoint, token, command string) terminal {
	c.t.Helper()
	options := &websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: http.Header{"Authorization": {"Bearer " + token}, "Origin": {c.origin()}}}
	conn, _, err := websocket.Dial(c.t.Context(), endpoint+"?command="+url.QueryEscape(command), options) //nolint:bodyclose // The connection owns it.
	testkit.Must(c.t, err)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return terminal{c.t, conn}
}

func (s terminal) send(frame string) {
	s.t.Helper()
	testkit.Must(s.t, s.conn.Write(s.t.Context(), websocket.MessageText, []byte(frame)))
}

// until returns what az would print, up to this text. The empty frame that ends a session prints as "END".
func (s terminal) until(text string) (printed string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testkit.Timeout)
	defer cancel()
	for !strings.Contains(printed, text) {
		switch _, frame, err := s.conn.Read(ctx); {
		case err != nil:
			s.t.Fatalf("%v before %q, after:\n%s", err, text, printed)
		case len(frame) == 0:
			printed += "END"
		case frame[0] == 0:
			printed += string(frame[2:])
		default:
			printed += map[byte]string{1: "INFO: ", 2: "ERROR: "}[frame[0]] + string(frame[1:]) + "\n"
		}
	}
	return printed
}

func TestTheCallsOfAzReadLogsRunACommandAndSwitchByLabels(t *testing.T) {
	c := onDocker(t)
	host := c.deploy(multiple+ingress, c.version("blue"))
	token, logs, exec := c.streamToken(appPath), c.firstContainer("shop--blue", "logStreamEndpoint"), c.firstContainer("shop--blue", "execEndpoint")
	// az makes the URLs from the start of this one.
	base, _, _ := strings.Cut(c.get(appPath).text("properties.eventStreamEndpoint"), "/subscriptions/")
	if !strings.HasPrefix(logs, base+groupPath+"/containerApps/shop/revisions/shop--blue/replicas/") {
		t.Errorf("the log is at %s, and the events at %s", logs, base)
	}

	testkit.Eventually(t, "the first line", func() bool { return strings.Contains(c.stream(logs, token).body, `"Log":"listening"`) })
	live := c.follow(logs, token)
	c.send(http.MethodPost, c.urlOf(host)+"/control?log-stderr=caf%C3%A9+%FF", "").want(http.StatusNoContent)
	if got := live.until(`"Log":"café`); strings.Contains(got, "listening") || strings.Count(got, "\n") != 3 {
		t.Errorf("want two greetings and the new line, got:\n%s", got)
	}
	if got := c.stream(logs+"?output=text&tailLines=1", token).want(http.StatusOK, "Z stderr F café \uFFFD\n"); strings.Contains(got.body, "listening") {
		t.Errorf("one line was asked for:\n%s", got.body)
	}

	if got := c.exec(exec, token, "/testapp -log héllo -exit 0").until("END"); !strings.Contains(got, "héllo\r\n") || strings.Contains(got, "ERROR") {
		t.Errorf("a command that succeeds gave:\n%s", got)
	}
	c.exec(exec, token, "/testapp -exit 3").until(`exit code 3"}}` + "\nEND")
	c.exec(exec, token, "/missing").until("ClusterExecFailure")
	reader := c.exec(exec, token, "/testapp -read - -exit 0")
	reader.send("\x00\x00typed\n\x04")
	reader.until("typed\r\ntyped\r\n") // the echo, and the command's copy
	lasting := c.exec(exec, token, "/testapp -http 0 -window")
	lasting.send("\x00\x04" + `{"Width": 123, "Height": 45}`)
	lasting.until("45 rows of 123")
	lasting.send("\x07")
	lasting.until("a frame must begin with")

	traffic := func(entries string) {
		c.call(http.MethodPatch, appPath, `{"properties": {"configuration": {"ingress": {"traffic": [`+entries+`]}}}}`)
	}
	served := func() (versions string) {
		for _, name := range []string{"shop", "shop---live", "shop---next"} {
			versions += c.visit(revisionHost(host, name), "/").text("version") + " "
		}
		return versions
	}
	traffic(`{"revisionName": "shop--blue", "weight": 100, "label": "live"}`)
	c.provision(http.MethodPatch, appPath, `{"properties": {"template": {`+c.version("green")+`}}}`)
	traffic(`{"revisionName": "shop--blue", "weight": 100, "label": "live"}, {"revisionName": "shop--green", "weight": 0, "label": "next"}`)
	testkit.Eventually(t, "green to be staged", func() bool { return served() == "blue blue green " })
	traffic(`{"revisionName": "shop--blue", "weight": 0, "label": "next"}, {"revisionName": "shop--green", "weight": 100, "label": "live"}`)
	testkit.Eventually(t, "green to be live", func() bool { return served() == "green green blue " })

	open := c.exec(c.firstContainer("shop--green", "execEndpoint"), token, "/testapp -http 0")
	open.until("listening")
	traffic(`{"revisionName": "shop--green", "weight": 100}`)
	c.post(appPath + "/revisions/shop--blue/deactivate").want(http.StatusOK)
	if rest, err := io.ReadAll(live); err != nil || !strings.Contains(string(rest), "got SIGTERM") {
		t.Errorf("the log should end with its replica: %v\n%s", err, rest)
	}
	if strings.Contains(c.own(http.MethodGet, "/requests?secrets=true", "").body+c.Log(), token) {
		t.Error("the token is in the journal or the log")
	}
	c.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	for err := error(nil); err == nil; _, _, err = open.conn.Read(ctx) { //nolint:revive // It reads to the end.
	}
	if ctx.Err() != nil {
		t.Error("a session outlasted the server")
	}
}

func TestSystemLogsTellOfAnAppAndOfItsEnvironmentAlone(t *testing.T) {
	c := simulated(t)
	ofEnvironment := c.follow(c.get(environmentPath).text("properties.eventStreamEndpoint"), c.streamToken(environmentPath))
	c.provision(http.MethodPut, environmentPath+"2", `{"location": "westeurope"}`)
	c.provision(http.MethodPut, appsPath+"/other", strings.Replace(appJSON(ingress, c.version("v1")), environmentPath, environmentPath+"2", 1))
	c.deploy(ingress, c.version("v1"))
	if got := ofEnvironment.until(`"ContainerAppName":"shop"`); strings.Contains(got, "other") {
		t.Errorf("another environment's app is in:\n%s", got)
	}

	c.firstContainer("shop--v1", "name")
	events, token := c.get(appPath).text("properties.eventStreamEndpoint"), c.streamToken(appPath)
	c.stream(events, token).want(http.StatusOK, `"ContainerAppName":null`, `"RevisionName":"shop--v1","ReplicaName":"shop--v1-`, `"Reason":"ContainerStarted"`)
	if got := c.stream(events+"?tailLines=1", token).body; strings.Count(got, "\n") != 3 {
		t.Errorf("want two greetings and an event, got:\n%s", got)
	}
	ofApp := c.follow(events, token)
	c.script(sim.Script{Crash: &sim.Crash{ExitCode: 3}})
	ofApp.until(`"Reason":"ContainerTerminated"`)
	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	testkit.Value(io.ReadAll(ofApp))(t)

	c.Stop()
	if _, err := io.ReadAll(ofEnvironment); os.IsTimeout(err) {
		t.Error("a stream outlasted the server")
	}
}

func TestStreamTokenOpensOnlyItsOwnResource(t *testing.T) {
	c := simulated(t, guarded)
	c.deploy(ingress, c.version("v1"))
	c.provision(http.MethodPut, appsPath+"/other", appJSON(ingress, c.version("v1")))
	token, logs := c.streamToken(appPath), c.firstContainer("shop--v1", "logStreamEndpoint")
	events, exec := c.get(appPath).text("properties.eventStreamEndpoint"), strings.Replace(logs, "/logstream", "/exec", 1)

	for _, url := range []string{logs, events, exec} {
		c.stream(url, "").want(http.StatusUnauthorized)
		c.stream(url, c.token).want(http.StatusUnauthorized, "getAuthToken")
		c.stream(url, token+"x").want(http.StatusUnauthorized)
		c.stream(url, c.streamToken(appsPath+"/other")).want(http.StatusForbidden)
		c.stream(url, c.streamToken(environmentPath)).want(http.StatusForbidden)
	}
	c.stream(c.get(environmentPath).text("properties.eventStreamEndpoint"), token).want(http.StatusForbidden)
	c.stream(c.origin()+appPath+"?api-version=2025-07-01", token).want(http.StatusUnauthorized)

	c.stream(logs, token).want(http.StatusOK)
	c.stream(logs+"?tailLines=301&follow=maybe&output=xml", token).want(http.StatusBadRequest, "tailLines", "follow", "output")
	c.stream(strings.Replace(logs, "/web/", "/none/", 1), token).want(http.StatusNotFound, "no container")
	c.stream(strings.Replace(logs, "/replicas/", "/replicas/x", 1), token).want(http.StatusNotFound, "no replica")
	c.stream(exec, token).want(http.StatusUpgradeRequired)
	c.exec(c.firstContainer("shop--v1", "execEndpoint"), token, "sh").until(`--runtime docker."}}` + "\nEND")

	c.call(http.MethodDelete, appPath, "").want(http.StatusOK)
	c.deploy(ingress, c.version("v1"))
	c.stream(events, token).want(http.StatusForbidden)
}

// Over HTTP/2, a write deadline that is set after its handler has returned crashes the process.
func TestReadersOfStreamsMayLeaveOverHTTP2(t *testing.T) {
	c := simulated(t)
	c.deploy(ingress, c.version("v1"))
	transport := c.HTTP.Transport.(*http.Transport).Clone()
	transport.ForceAttemptHTTP2 = true
	defer transport.CloseIdleConnections()
	for _, url := range []string{c.get(appPath).text("properties.eventStreamEndpoint"), c.origin() + "/_sim/events"} {
		for range 200 {
			request := testkit.Value(http.NewRequestWithContext(t.Context(), http.MethodGet, url+"?follow=true", nil))(t)
			request.Header.Set("AccessKey", c.Key)
			response, err := transport.RoundTrip(request)
			testkit.Must(t, err)
			if _ = response.Body.Close(); response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
				t.Fatalf("%s: got %s %s", url, response.Proto, response.Status)
			}
		}
	}
}

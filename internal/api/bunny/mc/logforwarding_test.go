package mc_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/telemetry/syslogtest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const forwardingPath = "/mc/log/forwarding"

type logConfig struct {
	ID, App, Type, Endpoint, CreatedAt, Token, Format string
	Port                                              int
	Enabled                                           bool
}

// forwardingJSON returns a configuration. A member in more beats the one of its name.
func forwardingJSON(app string, port int, more ...string) string {
	members := fmt.Sprintf(`"app": %q, "type": "SyslogTcp", "format": "SyslogRfc5424", "endpoint": "127.0.0.1", "port": %d, "token": "s3cret", "enabled": true`, app, port)
	return "{" + strings.Join(append([]string{members}, more...), ",") + "}"
}

// storedSinks returns the sinks of all workloads, and the values of all secrets.
func storedSinks(t *testing.T, s *servertest.Server) (sinks []workload.LogSink, secrets string) {
	t.Helper()
	err := s.Store.View("default", func(tx *state.Tx) error {
		specs, err := state.Workloads.All(tx)
		if err != nil {
			return err
		}
		for _, spec := range specs {
			if spec.LogSink != nil {
				sinks = append(sinks, *spec.LogSink)
			}
		}
		all, err := state.Secrets.All(tx)
		for _, secret := range all {
			secrets += secret.Value
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sinks, secrets
}

func TestListOfLogForwardingReadsNoOtherApp(t *testing.T) {
	s := servertest.Sim(t)
	s.Call(http.MethodPost, forwardingPath, forwardingJSON(s.Create(simulatedApp(`"name": "web"`)).ID, 514, `"enabled": false`)).Want(http.StatusCreated)
	err := s.Store.Update("default", func(tx *state.Tx) error { return state.Table[string]("bunny.apps").Put(tx, "other", "unreadable") })
	if err != nil {
		t.Fatal(err)
	}
	if listed := servertest.JSON[[]logConfig](s.Call(http.MethodGet, forwardingPath, "").Want(http.StatusOK)); len(listed) != 1 {
		t.Errorf("got %+v, want one configuration", listed)
	}
}

func TestLogForwardingReadsBackAndLeavesNothingBehind(t *testing.T) {
	s, sink := servertest.Sim(t), syslogtest.Start(t, "tcp", "127.0.0.1:0")
	app := s.Create(simulatedApp(`"name": "web"`))
	path := forwardingPath + "/" + app.ID
	wantStored := func(step string, sinks int, secrets string, configs ...logConfig) {
		t.Helper()
		listed := servertest.JSON[[]logConfig](s.Call(http.MethodGet, forwardingPath, "").Want(http.StatusOK))
		if diff := cmp.Diff(append([]logConfig{}, configs...), listed); diff != "" {
			t.Errorf("%s: %s", step, diff)
		}
		if len(configs) == 0 {
			s.Call(http.MethodGet, path, "").Want(http.StatusNotFound)
			s.Call(http.MethodPut, path, forwardingJSON(app.ID, sink.Port)).Want(http.StatusNotFound)
			s.Call(http.MethodDelete, path, "").Want(http.StatusNotFound)
		} else if got := servertest.JSON[logConfig](s.Call(http.MethodGet, path, "").Want(http.StatusOK)); got != configs[0] {
			t.Errorf("%s: read %+v", step, got)
		}
		if gotSinks, gotSecrets := storedSinks(t, s); len(gotSinks) != sinks || gotSecrets != secrets {
			t.Errorf("%s: stored the sinks %v and the secrets %q", step, gotSinks, gotSecrets)
		}
	}
	wantStored("at first", 0, "")

	got := servertest.JSON[logConfig](s.Call(http.MethodPost, forwardingPath, forwardingJSON(app.ID, sink.Port, `"type": "syslogtcp"`, `"tokn": 1`)).Want(http.StatusCreated))
	want := logConfig{got.ID, app.ID, "SyslogTcp", "127.0.0.1", got.CreatedAt, "s3cret", "SyslogRfc5424", sink.Port, true}
	if got != want || got.ID == "" || got.CreatedAt == "" {
		t.Errorf("created %+v", got)
	}
	s.WaitLog("tokn")
	app.Call(http.MethodPut, "", simulatedApp(`"name": "renamed"`)).Want(http.StatusOK)
	wantStored("after a PUT of the app", 1, "s3cret", want)

	s.Call(http.MethodPut, path, forwardingJSON(app.ID, sink.Port, `"token": "other"`, `"enabled": false`, `"id": "mine"`)).Want(http.StatusOK)
	want.Token, want.Enabled = "other", false
	wantStored("disabled", 0, "other", want)

	s.Call(http.MethodDelete, path, "").Want(http.StatusNoContent)
	wantStored("deleted", 0, "")

	s.Call(http.MethodPost, forwardingPath, forwardingJSON(app.ID, sink.Port)).Want(http.StatusCreated)
	app.Call(http.MethodDelete, "", "").Want(http.StatusOK)
	wantStored("with its app gone", 0, "")
	if strings.Contains(s.Log(), "s3cret") {
		t.Error("the token is in the log")
	}
}

func TestBadLogForwardingIsRefusedByField(t *testing.T) {
	s, sink := servertest.Sim(t), syslogtest.Start(t, "tcp", "127.0.0.1:0")
	app := s.Create(simulatedApp(`"name": "web"`))
	for body, want := range map[string]string{
		`{}`:                                "app enabled endpoint format port type",
		forwardingJSON("nobody", sink.Port): "app",
		forwardingJSON(app.ID, 65536, `"type": "Kafka"`, `"enabled": "yes"`):      "enabled port type",
		forwardingJSON(app.ID, sink.Port, `"endpoint": "tcp://localhost"`):        "endpoint",
		forwardingJSON(app.ID, sink.Port, `"endpoint": "localhost:514"`):          "endpoint",
		forwardingJSON(app.ID, sink.Port, `"token": "a\nb"`, `"format": "plain"`): "format token",
	} {
		if got := badFields(s.Call(http.MethodPost, forwardingPath, body)); got != want {
			t.Errorf("%s: refused %q, want %q", body, got, want)
		}
	}
	s.Call(http.MethodPost, forwardingPath, forwardingJSON(app.ID, sink.Port)).Want(http.StatusCreated)
	second := s.Call(http.MethodPost, forwardingPath, forwardingJSON(app.ID, sink.Port, `"token": "second"`))
	moved := s.Call(http.MethodPut, forwardingPath+"/"+app.ID, forwardingJSON("another", sink.Port, `"token": "moved"`))
	if _, secrets := storedSinks(t, s); badFields(second) != "app" || badFields(moved) != "app" || secrets != "s3cret" {
		t.Errorf("got %s and %s, and the secrets %q", second.Body, moved.Body, secrets)
	}
}

func TestARealContainersLinesReachARealSyslogParser(t *testing.T) {
	s := servertest.Docker(t, servertest.TimeScale(10))
	web := servertest.ContainerJSON("web", testimage.App(t), servertest.CDN, `"probes": {"readiness": {"tcpSocket": {"request": {"portNumber": 8080}}}}`)
	app := s.Create(servertest.AppJSON([]string{web}))
	pod := app.WaitStatus("active").Pods()[0].Name

	method, path, status := http.MethodPost, forwardingPath, http.StatusCreated
	for _, network := range []string{"tcp", "udp"} {
		for _, format := range []string{"rfc5424", "rfc3164"} {
			sink, token := syslogtest.Start(t, network, "127.0.0.1:0"), network+` "]\ `+format
			s.Call(method, path, forwardingJSON(app.ID, sink.Port, fmt.Sprintf(`"type": "Syslog%s", "format": "Syslog%s", "token": %q`, network, format, token))).Want(status)
			method, path, status = http.MethodPut, forwardingPath+"/"+app.ID, http.StatusOK

			for _, stream := range []string{"log", "log-stderr"} {
				line := "<0>1 \"héllo\" \x1b[31m on " + stream
				app.Visit(http.MethodPost, "/control?"+stream+"="+url.QueryEscape(line)).Want(http.StatusNoContent)
				got := sink.Next(t, format)
				for got.Log == "listening" || got.Log == "Pod deployment finished" {
					got = sink.Next(t, format)
				}
				if got.Log != line || got.Token != token || got.Host != pod || got.App != "test" || got.Process != "web" || got.Time.IsZero() {
					t.Errorf("%s over %s: got %+v, want the line %q from the pod %s", format, network, got, line, pod)
				}
			}
		}
	}
}

func TestThePlatformsEventsGoToSyslogAndOursDoNot(t *testing.T) {
	s, sink := servertest.Sim(t), syslogtest.Start(t, "tcp", "127.0.0.1:0")
	app := s.Create(simulatedApp(`"name": "web"`))
	app.WaitStatus("active")
	s.Call(http.MethodPost, forwardingPath, forwardingJSON(app.ID, sink.Port, `"tokn": 1`)).Want(http.StatusCreated)
	app.Call(http.MethodPost, "/restart", "").Want(http.StatusOK)
	for got := sink.Next(t, "rfc5424"); got.Log != "Pod deployment finished"; got = sink.Next(t, "rfc5424") {
		if strings.Contains(got.Log, "tokn") {
			t.Errorf("got %+v", got)
		}
	}
}

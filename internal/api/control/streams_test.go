package control_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func texts(lines []telemetry.Line) (all []string) {
	for _, line := range lines {
		all = append(all, line.Text)
	}
	return all
}

func TestLogsAreFilteredBeforeTheyAreCountedAndCanBeResumed(t *testing.T) {
	r := onSim(t)
	app := r.deploy(r.web())
	say := func(container, text string) {
		r.Telemetry.Log(workload.LogLine{Workload: app.Spec.Key, Region: "DE", Pod: "p", Container: container, Text: text})
	}
	for i := range 3 {
		say("a", fmt.Sprint("a", i))
		say("b", fmt.Sprint("b", i))
	}
	filter := client.Filter{App: "test", Region: "de", Pod: "p", Container: "a", Last: 2}
	if diff := cmp.Diff([]string{"a1", "a2"}, texts(testkit.Value(r.c.Logs(r.ctx, filter))(t))); diff != "" {
		t.Error(diff)
	}
	read := func(filter client.Filter, then func(), want ...string) (last uint64) {
		t.Helper()
		stream := testkit.Value(r.c.FollowLogs(r.ctx, filter))(t)
		defer stream.Close()
		then()
		for _, text := range want {
			line := testkit.Value(stream.Next())(t)
			if last = line.Seq; line.Text != text || stream.Gaps > 0 {
				t.Fatalf("got %q after %d gaps, want %q", line.Text, stream.Gaps, text)
			}
		}
		return last
	}
	filter.After = read(filter, func() { say("b", "b3"); say("a", "a3") }, "a1", "a2", "a3")
	for _, text := range []string{"a4", "a5", "a6"} {
		say("a", text)
	}
	read(filter, func() {}, "a4", "a5", "a6")
	read(client.Filter{Container: "a", Last: -1}, func() { say("a", "a7") }, "a7")
}

func TestPreviousLogsAreThoseOfTheRunThatEnded(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		r := rigOf(t, s)
		pod := r.deploy(r.web()).Status.Pods[0].ID
		lines := testkit.Value(r.c.FollowLogs(r.ctx, client.Filter{}))(t)
		defer lines.Close()
		if previous := testkit.Value(r.c.Logs(r.ctx, client.Filter{Previous: true}))(t); len(previous) > 0 {
			t.Errorf("before any exit: %v", texts(previous))
		}
		if r.Simulator() != nil {
			r.ok(r.Simulator().Crash(pod, "web", 1))
		} else {
			testkit.Value(r.c.Visit(r.ctx, "test", control.Visit{Method: "POST", Path: "/control?exit=1"}))(t)
		}
		until(t, lines, func(line telemetry.Line) bool { return line.Run == 2 })
		previous := testkit.Value(r.c.Logs(r.ctx, client.Filter{Previous: true}))(t)
		if len(previous) == 0 || previous[0].Run != 1 || previous[len(previous)-1].Run != 1 {
			t.Errorf("got %+v", previous)
		}
	}, servertest.TimeScale(20))
}

func TestJournalStreamSaysWhatItCouldNotKeep(t *testing.T) {
	r := onSim(t)
	for range api.JournalEntries + 2 {
		r.Call(http.MethodGet, "/mc/limits", "")
	}
	if kept := testkit.Value(r.c.Requests(r.ctx, client.RequestFilter{}))(t); len(kept) != api.JournalEntries || kept[0].Seq != 3 {
		t.Errorf("%d are kept, from %d", len(kept), kept[0].Seq)
	}
	stream := testkit.Value(r.c.FollowRequests(r.ctx, client.RequestFilter{After: 1, Method: "POST"}))(t)
	defer stream.Close()
	r.Call(http.MethodPost, "/mc/apps", "{}")
	if next := testkit.Value(stream.Next())(t); next.Status != http.StatusBadRequest || stream.Gaps != 1 {
		t.Errorf("got %+v after %d gaps", next, stream.Gaps)
	}
}

func TestShutdownEndsAllThatWaits(t *testing.T) {
	r := onSim(t)
	r.deploy(r.web())
	events := testkit.Value(r.c.FollowEvents(r.ctx, client.Filter{Last: -1}))(t)
	defer events.Close()
	forward := testkit.Value(r.c.PortForward(r.ctx, "test", "", 7000))(t)
	defer forward.Close()

	testkit.Value(r.c.AddFault(r.ctx, api.Fault{DelayMs: 600_000}))(t)

	// These bypass the HTTP server, which would cut them off after its grace period anyway.
	var handlers sync.WaitGroup
	for _, path := range []string{"/_sim/watch", "/_sim/requests?follow=true", "/_sim/apps/test/wait?status=failing&timeout=1h", "/mc/apps"} {
		request := httptest.NewRequestWithContext(r.ctx, http.MethodGet, r.BaseURL+path, nil)
		request.Header.Set("AccessKey", r.Key)
		handlers.Go(func() {
			defer func() { _ = recover() }() // a delayed request is aborted
			r.API.ServeHTTP(httptest.NewRecorder(), request)
		})
	}
	r.Stop()
	if handlers.Wait(); r.ctx.Err() != nil {
		t.Error("a handler outlived the server")
	}
	if event, err := events.Next(); !errors.Is(err, client.ErrServerLeft) {
		t.Errorf("the stream gave %+v, %v", event, err)
	}
	if _, err := forward.Read(make([]byte, 1)); err == nil {
		t.Error("the forwarded connection is open")
	}
	if _, err := client.New(r.BaseURL, "a").Info(r.ctx); !errors.Is(err, client.ErrNoServer) {
		t.Errorf("with no server: %v", err)
	}
}

func TestPortForwardPassesBytesAndAHalfClose(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		r.deploy(r.web(servertest.Args("-tcp", "7000")))
		conn, sent := testkit.Value(r.c.PortForward(r.ctx, "test", "", 7000))(t), bytes.Repeat([]byte("data"), 1<<18)
		defer conn.Close()
		written := make(chan error, 1)
		go func() { written <- errors.Join(errOf(conn.Write(sent)), conn.CloseWrite()) }()
		if got := testkit.Value(io.ReadAll(conn))(t); !bytes.Equal(got, sent) {
			t.Errorf("%d of %d bytes came back", len(got), len(sent))
		}
		r.ok(<-written)
		if r.Simulator() == nil {
			r.refused(errOf(r.c.PortForward(r.ctx, "test", "", 7001)), http.StatusBadGateway, "Port 7001")
		}
		r.Call(http.MethodPost, "/_sim/apps/test/port-forward", `{"port": 7000}`).Want(http.StatusUpgradeRequired)
	})
}

func TestExecPassesStreamsAndTheExitCode(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		r.deploy(r.web())
		var stdout, stderr bytes.Buffer
		input := strings.Repeat("line\n", 1<<19)
		command := client.Command{Args: []string{testimage.Entrypoint, "-read", "-", "-exit", "7"}, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr}
		code, err := r.c.Exec(r.ctx, "test", command)
		if r.Simulator() != nil {
			r.refused(err, http.StatusConflict, "--runtime docker")
			return
		}
		if code != 7 || err != nil || stdout.String() != input || !strings.Contains(stderr.String(), "code 7") {
			t.Errorf("got %d, %v, %d bytes and %q", code, err, stdout.Len(), &stderr)
		}

		stdout.Reset()
		code, err = r.c.Exec(r.ctx, "test", client.Command{Args: []string{testimage.Entrypoint, "-exit", "3"}, Stdout: &stdout, TTY: true})
		if code != 3 || err != nil || !strings.HasSuffix(stdout.String(), "code 3\r\n") {
			t.Errorf("on a terminal: got %d, %v and %q", code, err, &stdout)
		}
		command.Container = "db"
		r.refused(errOf(r.c.Exec(r.ctx, "test", command)), http.StatusNotFound, "It has: web")
	})
}

func TestExecRefusesAWindowThatNoTerminalHas(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		r.deploy(r.web())
		command := client.Command{Args: []string{testimage.Entrypoint, "-http", "0"}, Window: control.Window{Rows: 24, Columns: 80}}
		r.refused(errOf(r.c.Exec(r.ctx, "test", command)), http.StatusBadRequest, "needs tty")
		command.TTY = true
		for _, command.Window = range []control.Window{{Rows: 24}, {Rows: -1, Columns: 80}, {Rows: 24, Columns: 65536}} {
			r.refused(errOf(r.c.Exec(r.ctx, "test", command)), http.StatusBadRequest, "from 1 to 65535")
		}
		if r.Simulator() != nil {
			return
		}
		resizes := make(chan control.Window, 1)
		resizes <- command.Window
		command.Window, command.Resizes = control.Window{}, resizes
		if _, err := r.c.Exec(r.ctx, "test", command); !strings.Contains(fmt.Sprint(err), "from 1 to 65535") {
			t.Errorf("after a bad resize: %v", err)
		}
	})
}

func TestARepeatLeavesItsEventWhereItWas(t *testing.T) {
	r := onSim(t)
	app := r.deploy(r.web())
	for _, message := range []string{"first", "second", "first"} {
		r.Telemetry.Event(workload.Event{Workload: app.Spec.Key, Reason: "Test", Container: "test", Message: message})
	}
	events := testkit.Value(r.c.Events(r.ctx, client.Filter{Container: "test"}))(t)
	if len(events) != 2 || events[0].Message != "first" || events[0].Count != 2 {
		t.Fatalf("got %+v", events)
	}
	if later := testkit.Value(r.c.Events(r.ctx, client.Filter{Container: "test", After: events[0].ID}))(t); len(later) != 2 || later[1].Seq != events[0].Seq {
		t.Errorf("a reader that goes on from a seq got %+v", later)
	}
}

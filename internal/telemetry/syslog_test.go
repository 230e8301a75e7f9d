package telemetry_test

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/telemetry/syslogtest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	anyPort = "127.0.0.1:0"
	token   = `s3cret "quoted\" ] é`
)

func forward(t *testing.T, sink workload.LogSink) (hub *telemetry.Hub, stop func()) {
	hub, stop = start(t, telemetry.Config{Secret: func(account, id string) (workload.Secret, error) {
		return workload.Secret{Value: map[string]string{"default/token": token}[account+"/"+id]}, nil
	}})
	setSink(hub, "my-shop", &sink)
	return hub, stop
}

func setSink(hub *telemetry.Hub, name string, sink *workload.LogSink) {
	hub.SetWorkloads(map[workload.Key]*workload.Spec{shop: {Key: shop, Name: name, LogSink: sink}})
}

func tcpSink(address string) workload.LogSink {
	return workload.LogSink{Network: "tcp", Address: address, Format: workload.RFC5424}
}

func eachSink(t *testing.T, test func(*testing.T, workload.LogSink, *syslogtest.Server)) {
	for _, network := range []string{"tcp", "udp"} {
		for _, format := range []workload.SyslogFormat{workload.RFC5424, workload.RFC3164} {
			t.Run(network+"/"+string(format), func(t *testing.T) {
				server := syslogtest.Start(t, network, anyPort)
				test(t, workload.LogSink{Network: network, Address: server.Address, Format: format, Token: "token"}, server)
			})
		}
	}
}

// awaitEvent calls meanwhile until the shop has an event that starts with prefix.
func awaitEvent(t *testing.T, hub *telemetry.Hub, prefix string, meanwhile func()) {
	t.Helper()
	follower := hub.FollowEvents(only(shop))
	defer follower.Close()
	for range 600 {
		meanwhile()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		batch, _ := follower.Next(ctx)
		cancel()
		for _, e := range batch.Items {
			if strings.HasPrefix(e.Message, prefix) {
				return
			}
		}
	}
	t.Fatalf("no event starts with %q: %v", prefix, hub.Events(only(shop)))
}

func TestARealParserReadsTheLines(t *testing.T) {
	eachSink(t, func(t *testing.T, sink workload.LogSink, server *syslogtest.Server) {
		hub, _ := forward(t, sink)
		hub.Log(workload.LogLine{Workload: shop, Text: "sent by an earlier server", Replayed: true})
		at := time.Date(2026, 3, 5, 7, 8, 9, 123456789, time.FixedZone("", 3600))
		hub.Log(workload.LogLine{Workload: shop, Time: at, Region: "DE", Pod: "pod1", Container: "web", Text: `said "<hé>"`})

		want := syslogtest.Message{Priority: 134, Host: "pod1", App: "my-shop", Process: "web", Log: `said "<hé>"`, Time: at, Token: token}
		if sink.Format == workload.RFC5424 {
			want.Fields = map[string]string{"app": "shop", "region": "DE", "token": token}
		}
		if diff := cmp.Diff(want, server.Next(t, string(sink.Format))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestUsersTextForgesNoHeaderAndNoFrame(t *testing.T) {
	eachSink(t, func(t *testing.T, sink workload.LogSink, server *syslogtest.Server) {
		hub, _ := forward(t, sink)
		rapid.Check(t, func(t *rapid.T) {
			text := hostileText().Draw(t, "text")
			setSink(hub, hostileText().Draw(t, "name"), &sink)
			hub.Log(workload.LogLine{Workload: shop, Pod: "pod1", Container: hostileText().Draw(t, "container"), Text: text})
			// JSON has no way to carry a byte that is not UTF-8.
			if got, want := server.Next(t, string(sink.Format)), string([]rune(text)); got.Log != want || got.Host != "pod1" || got.Token != token {
				t.Fatalf("got %+v, want the line %q", got, want)
			}
		})
	})
}

func TestALongLineIsCutToFitADatagram(t *testing.T) {
	eachSink(t, func(t *testing.T, sink workload.LogSink, server *syslogtest.Server) {
		hub, _ := forward(t, sink)
		long := strings.Repeat("é\x01", 5000)
		say(hub, shop, long)
		got, cut := strings.CutSuffix(server.Next(t, string(sink.Format)).Log, "…")
		if cut != (sink.Network == "udp") || len(got) < 1500 || !strings.HasPrefix(long, got) {
			t.Errorf("got %d bytes, cut %t", len(got), cut)
		}
	})
}

func TestLinesWaitForASinkThatIsAway(t *testing.T) {
	server := syslogtest.Start(t, "tcp", anyPort)
	hub, _ := forward(t, tcpSink(server.Address))
	say(hub, shop, "before")
	server.Next(t, "rfc5424")
	server.Close()
	awaitEvent(t, hub, "Cannot forward logs to "+server.Address, func() { say(hub, shop, "filler") })

	say(hub, shop, count(100)...)
	server = syslogtest.Start(t, "tcp", server.Address)
	var got []string
	for len(got) < 100 {
		if text := server.Next(t, "rfc5424").Log; text != "filler" {
			got = append(got, text)
		}
	}
	if diff := cmp.Diff(count(100), got); diff != "" {
		t.Error(diff)
	}
	awaitEvent(t, hub, "Forwarding logs", func() {})
}

func TestTheOldestWaitingLinesGoAndTheLossIsTold(t *testing.T) {
	server := syslogtest.Start(t, "tcp", anyPort)
	server.Close()
	hub, _ := forward(t, tcpSink(server.Address))
	say(hub, shop, "first")
	awaitEvent(t, hub, "Cannot forward", func() {})
	say(hub, shop, count(10_500)...)

	server = syslogtest.Start(t, "tcp", server.Address)
	if first, second := server.Next(t, "rfc5424").Log, server.Next(t, "rfc5424").Log; first != "first" || second != "500" {
		t.Errorf("got %q and %q", first, second)
	}
	awaitEvent(t, hub, "Dropped 500 log lines", func() {})
}

func TestASinkThatNeverReadsHoldsUpNeitherWritersNorTheStop(t *testing.T) {
	testkit.Slow(t)
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	hub, stop := forward(t, tcpSink(listener.Addr().String()))
	// Escaped, this is far more than any socket buffers.
	long := strings.Repeat("\x01", 16_000)
	for range 5000 {
		say(hub, shop, long)
	}
	say(hub, shop, "last")
	stop()
	if got := texts(hub.Logs(telemetry.Query{Account: shop.Account, Last: 1})); got[0] != "last" {
		t.Errorf("the last kept line is %.20q", got[0])
	}
}

func TestForwardingFollowsTheSpecAndFinishesAtTheStop(t *testing.T) {
	first, second := syslogtest.Start(t, "tcp", anyPort), syslogtest.Start(t, "tcp", anyPort)
	hub, stop := forward(t, tcpSink(first.Address))
	say(hub, shop, "one")
	if got := first.Next(t, "rfc5424"); got.Log != "one" || got.Token != "" {
		t.Errorf("the first sink got %+v", got)
	}
	setSink(hub, "my-shop", nil)
	say(hub, shop, "for nobody")
	setSink(hub, "renamed", new(tcpSink(second.Address)))
	say(hub, shop, "two")
	stop()
	if got := second.Next(t, "rfc5424"); got.Log != "two" || got.App != "renamed" {
		t.Errorf("the second sink got %+v", got)
	}
}

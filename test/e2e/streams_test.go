package e2e

import (
	"bytes"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const megabyte = 1 << 20

// The server shares this process's heap, so this test does not run beside others.
func TestStreamsPassWithFlatMemory(t *testing.T) {
	for _, way := range []struct {
		name     string
		options  []servertest.Option
		download int64
	}{
		{"by default", nil, 1024 * megabyte},
		{"through the relay", []servertest.Option{throughRelay}, 128 * megabyte},
	} {
		t.Run(way.name, func(t *testing.T) {
			s := servertest.Docker(t, way.options...)
			app := deploy(s, web(t, s, listening(8080)))
			app.WaitStatus("active")
			host := app.Endpoints()[0].PublicHost
			t.Run("download", func(t *testing.T) { download(t, s, host, way.download) })
			t.Run("WebSocket", func(t *testing.T) { echoOverWebSocket(t, s, host, 32*megabyte) })
		})
	}
}

// watchHeap returns a check that the live heap has not grown much since now.
func watchHeap(t *testing.T) (check func()) {
	const allowed = 16 * megabyte
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	return func() {
		t.Helper()
		if grown := live() - before; grown > allowed {
			t.Fatalf("the live heap grew by %d MB", grown/megabyte)
		}
	}
}

func download(t *testing.T, s *servertest.Server, host string, size int64) {
	checkHeap := watchHeap(t)
	client := http.Client{Transport: s.HTTP.Transport, Timeout: 5 * testkit.Timeout}
	response, err := client.Get("http://" + host + "/bytes?n=" + strconv.FormatInt(size, 10))
	noError(t, err)
	defer response.Body.Close()
	const parts = 16
	for range parts {
		checkHeap()
		_, err := io.CopyN(io.Discard, response.Body, size/parts)
		noError(t, err)
	}
	if rest, err := io.ReadAll(response.Body); len(rest) > 0 || err != nil {
		t.Errorf("the download ends with %d more bytes and %v", len(rest), err)
	}
}

func echoOverWebSocket(t *testing.T, s *servertest.Server, host string, size int) {
	config, err := websocket.NewConfig("ws://"+host+"/ws", "http://"+host)
	noError(t, err)
	conn := dialPatiently(t, "tcp", strings.TrimPrefix(s.BaseURL, "http://"))
	defer conn.Close()
	socket, err := websocket.NewClient(config, conn)
	noError(t, err)

	checkHeap := watchHeap(t)
	for i := range size / megabyte {
		noError(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
		sent := bytes.Repeat([]byte{byte(i)}, megabyte)
		noError(t, websocket.Message.Send(socket, sent))
		var echo []byte
		noError(t, websocket.Message.Receive(socket, &echo))
		if !bytes.Equal(echo, sent) {
			t.Fatalf("message %d came back changed, with %d bytes", i, len(echo))
		}
	}
	checkHeap()
}

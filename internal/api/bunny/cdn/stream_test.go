package cdn_test

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/websocket"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func decoded(t *testing.T, a answer) string {
	t.Helper()
	var body io.Reader = strings.NewReader(a.body)
	switch a.header.Get("Content-Encoding") {
	case "gzip":
		body = testkit.Value(gzip.NewReader(body))(t)
	case "br":
		body = brotli.NewReader(body)
	case "zstd":
		body = testkit.Value(zstd.NewReader(body, zstd.WithDecoderConcurrency(1)))(t)
	}
	return string(testkit.Value(io.ReadAll(body))(t))
}

func TestTextIsCompressedAsTheVisitorAccepts(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{strings.Repeat("some text ", 100), strings.Repeat("much text ", 60_000)} {
		r.answers(text, "Content-Type", "text/html; charset=utf-8", "ETag", `"1"`, "Vary", "Origin")
		for accepted, encoding := range map[string]string{"gzip, deflate, br, zstd": "zstd", "gzip, BR;q=0.5": "br", "br;q=0, gzip": "gzip"} {
			z := r.zone()
			for _, verdict := range []string{"MISS", "HIT"} {
				got := z.get("/", "Accept-Encoding", accepted).cache(verdict).has("Content-Encoding", encoding, "ETag", `W/"1"`, "Vary", "Origin | Accept-Encoding")
				if decoded(t, got) != text || len(got.body) > len(text)/2 {
					t.Errorf("%s of %d bytes in %s is wrong, with %d bytes", verdict, len(text), encoding, len(got.body))
				}
			}
			z.get("/").is(http.StatusOK, text).has("Content-Encoding", "", "ETag", `"1"`)
		}
	}
	r.answers(strings.Repeat("pixels", 100), "Content-Type", "image/png")
	r.generated.get("/a.png", "Accept-Encoding", "gzip").has("Content-Encoding", "")
	r.generated.get("/a.svg", "Accept-Encoding", "gzip").has("Content-Encoding", "gzip")
}

func TestWhatTheOriginCompressedReachesEveryVisitor(t *testing.T) {
	r, text := newRig(t), strings.Repeat("some text ", 100)
	// One zone's compressed answer is the app's for the next.
	for _, encoding := range []string{"zstd", "br", "gzip"} {
		r.answers(text)
		compressed := r.generated.get("/", "Accept-Encoding", encoding).has("Content-Encoding", encoding).body
		r.answers(compressed, "Content-Encoding", encoding, "Content-Type", "text/plain")
		for _, z := range []zone{r.generated, r.zone()} {
			for _, accepted := range []string{encoding, "", "gzip"} {
				expect(t, encoding+" to "+accepted, text, decoded(t, z.get("/", "Accept-Encoding", accepted).has("Content-Encoding", accepted)))
			}
		}
	}
}

func TestAStreamArrivesAsItIsSent(t *testing.T) {
	r, left := newRig(t), make(chan struct{})
	r.serves(func(w http.ResponseWriter, in *http.Request) {
		w.Header().Set("Content-Type", in.Header.Get("Accept"))
		fmt.Fprint(w, "data: one\n\n")
		_ = http.NewResponseController(w).Flush()
		<-in.Context().Done()
		left <- struct{}{}
	})
	for _, z := range []zone{r.generated, r.zone()} {
		for _, kind := range []string{"text/event-stream", "text/html"} {
			response, err := z.open(http.MethodGet, "/", nil, "Accept", kind, "Accept-Encoding", "gzip")
			testkit.Must(t, err)
			var body io.Reader = response.Body
			if kind == "text/html" {
				body = testkit.Value(gzip.NewReader(body))(t)
			}
			expect(t, kind, "data: one\n", testkit.Value(bufio.NewReader(body).ReadString('\n'))(t))
			response.Body.Close()
			<-left
		}
	}
}

func TestAnAnswerThatBreaksOffNeitherLooksWholeNorIsKept(t *testing.T) {
	r := newRig(t)
	for _, length := range []string{"", "100"} {
		z := r.zone()
		r.serves(func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Length"] = strings.Fields(length)
			fmt.Fprint(w, "half")
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		})
		response, err := z.open(http.MethodGet, "/", nil)
		testkit.Must(t, err)
		if body, err := io.ReadAll(response.Body); err == nil {
			t.Errorf("%q looks whole", body)
		}
		response.Body.Close()
		r.answers("whole")
		z.get("/").cache("MISS").is(http.StatusOK, "whole")
	}
}

func TestWebSocketsPassUpToTheZonesLimit(t *testing.T) {
	r := newRig(t)
	r.serves(websocket.Handler(func(ws *websocket.Conn) { _, _ = io.Copy(ws, ws) }).ServeHTTP)
	z := r.zone(`"MaxWebSocketConnections": 1`)
	connect := func() (*websocket.Conn, error) {
		conn := testkit.Value(net.Dial("tcp", r.front.Listener.Addr().String()))(t)
		t.Cleanup(func() { conn.Close() })
		return websocket.NewClient(testkit.Value(websocket.NewConfig("ws://"+z.host(), "http://"+z.host()))(t), conn)
	}
	var ws *websocket.Conn
	for range 100 {
		ws = testkit.Value(connect())(t)
	}
	var reply string
	testkit.Must(t, errors.Join(websocket.Message.Send(ws, "hello"), websocket.Message.Receive(ws, &reply)))
	expect(t, "reply", "hello", reply)
	z.get("/", "Upgrade", "websocket", "Connection", "upgrade").is(http.StatusServiceUnavailable, "100 WebSockets")
	ws.Close()
	testkit.Eventually(t, "room for another", func() bool {
		_, err := connect()
		return err == nil
	})

	z.set(`"EnableWebSockets": false`)
	r.answers("plain")
	z.get("/", "Upgrade", "websocket", "Connection", "upgrade").is(http.StatusOK, "plain")
	r.appGot("Upgrade", "")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestAGigabytePassesWithFlatMemoryAndABoundedDisk(t *testing.T) {
	testkit.Slow(t)
	const size = 1 << 30
	r := newRig(t, func(c *cdn.Config) { c.Limits.Body = 32 << 20 })
	z := r.zone()
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "video/mp4")
		_, _ = io.CopyN(w, zeros{}, size)
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	response, err := z.open(http.MethodGet, "/film.mp4", nil)
	testkit.Must(t, err)
	defer response.Body.Close()
	expect(t, "length", size, testkit.Value(io.Copy(io.Discard, response.Body))(t))
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > size/32 {
		t.Errorf("passing %d bytes allocated %d", size, after.TotalAlloc-before.TotalAlloc)
	}
	expect(t, "files", 0, len(testkit.Value(os.ReadDir(r.dir))(t)))
}

// slowly gives a byte every 61 seconds.
type slowly struct{ left int }

func (s *slowly) Read(p []byte) (int, error) {
	if s.left--; s.left < 0 {
		return 0, io.EOF
	}
	time.Sleep(time.Minute + time.Second)
	return copy(p, "."), nil
}

func TestTheZoneGivesUpOnASilentOriginButNotOnASlowVisitor(t *testing.T) {
	origin := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/upload":
			fmt.Fprint(w, string(testkit.Value(io.ReadAll(r.Body))(t)))
			return
		case "/stream":
			w.WriteHeader(http.StatusOK)
			_, _ = io.Copy(w, &slowly{3})
		}
		<-r.Context().Done()
	})
	r := newRig(t, func(c *cdn.Config) { c.Storage = func(string, int64) http.Handler { return origin } })
	z := r.zoneOf(`"OriginType": 2, "StorageZoneId": 1, "CacheControlMaxAgeOverride": 0`)
	for _, c := range []struct {
		path   string
		body   io.Reader
		status int
		text   string
		took   time.Duration
	}{
		{"/silent", nil, http.StatusGatewayTimeout, "waits 1m0s", time.Minute},
		{"/stream", nil, http.StatusOK, "...", 3*61*time.Second + 2*time.Minute},
		{"/upload", &slowly{3}, http.StatusOK, "...", 3 * 61 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			got, began := httptest.NewRecorder(), time.Now()
			defer func() {
				expect(t, c.path+" broke off", c.path == "/stream", recover() != nil)
				answer{t: t, what: c.path, status: got.Code, body: got.Body.String()}.is(c.status, c.text)
				expect(t, c.path+" took", c.took, time.Since(began))
			}()
			r.edge.ServeHTTP(got, httptest.NewRequest(http.MethodPost, "http://"+z.host()+c.path, c.body))
		})
	}
}

package edge_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/websocket"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestThePodSeesTheRequestAsSentButForTheForwardingHeaders(t *testing.T) {
	r := newRig(t)
	r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header().Set("X-Bunnysim-Pod", "the app's own")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintln(w, r.Method, r.Host, r.RequestURI)
		_ = r.Header.Write(w)
	})
	r.ready("DE-1")
	got := r.send(http.MethodDelete, "/a%2Fb//c?x=1;y=%zz", nil,
		"X-Forwarded-For", "192.0.2.1", "X-Real-IP", "192.0.2.1", "X-Forwarded-Proto", "https", "Authorization", "mine", "User-Agent", "test")
	want := "DELETE shop.localhost:28669 /a%2Fb//c?x=1;y=%zz\nAuthorization: mine\r\nUser-Agent: test\r\n" +
		"X-Forwarded-For: 127.0.0.1\r\nX-Forwarded-Host: shop.localhost:28669\r\nX-Forwarded-Proto: http\r\nX-Real-Ip: 127.0.0.1\r\n"
	if got.status != http.StatusTeapot || got.body != want || got.pod != "DE-1" || got.header["Content-Type"] != nil {
		t.Errorf("got %+v, want the body %q", got, want)
	}
}

func TestErrorPagesSayWhichAppAndWhy(t *testing.T) {
	r := newRig(t)
	r.get().want(t, http.StatusServiceUnavailable, `"web" has no ready pod`, "App <shop> is pulling its image.")
	page := r.get("Accept", "text/html,*/*")
	page.want(t, http.StatusServiceUnavailable, "<h1>503 Service Unavailable</h1>", "App &lt;shop&gt; is pulling")
	if kind := page.header.Get("Content-Type"); kind != "text/html; charset=utf-8" {
		t.Errorf("a browser gets %q", kind)
	}

	r.serve("DE-1", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.ready("DE-1")
	r.get().want(t, http.StatusBadGateway, "pod DE-1 (app shop, region DE)", "closed the connection without answering")

	r.route("web", &workload.Route{Name: "zone", Hosts: []string{shopHost}})
	r.get().want(t, http.StatusServiceUnavailable, `"zone" leads to no app`)
}

func TestOriginTLS(t *testing.T) {
	r, route := newRig(t), webRoute("shop", shopHost)
	route.Targets[0].TLS = true
	r.route("web", route)
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "server name ", r.TLS.ServerName)
	}))
	defer secure.Close()
	r.listens("DE-1", secure.Listener.Addr())
	r.ready("DE-1")
	r.get().want(t, http.StatusOK, "server name "+shopHost)

	r.run("DE-2")
	r.get().want(t, http.StatusBadGateway, "does not speak TLS")
}

func TestARefusedRequestGoesToAnotherPodWithItsBody(t *testing.T) {
	r := newRig(t)
	r.serve("NY-1", nil)
	r.ready("DE-1", "DE-2", "NY-1")
	for range 3 {
		r.send(http.MethodPost, "/", strings.NewReader("an order"), "X-Bunnysim-Region", "DE").want(t, http.StatusOK, "an order")
	}
}

func TestARequestWaitsForAReadyPodToListen(t *testing.T) {
	r := newRig(t)
	r.ready("DE-1")
	body := strings.Repeat("an order ", 100_000)
	answered := make(chan answer)
	go func() { answered <- r.send(http.MethodPost, "/", io.MultiReader(strings.NewReader(body))) }()
	r.await("a few refusals", func() bool { return r.refusals >= 3 })
	r.serve("DE-1", nil)
	if got := <-answered; got.status != http.StatusOK || got.body != body {
		t.Errorf("got %d with %d of %d bytes", got.status, len(got.body), len(body))
	}
}

func TestRefusalsEndInA502AfterTwoSeconds(t *testing.T) {
	r := newRig(t)
	synctest.Test(t, func(t *testing.T) {
		e := edge.New(edge.Config{Dial: r.dial, Traffic: r.count, Ports: r.book})
		defer e.Close()
		e.SetRoutes(map[workload.Key]*workload.Route{key("web"): webRoute("shop", shopHost)})
		e.SetBackends(key("shop"), []workload.Backend{{Pod: "one"}})
		w, began := httptest.NewRecorder(), time.Now()
		e.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://"+shopHost, nil))
		answer{status: w.Code, body: w.Body.String()}.want(t, http.StatusBadGateway, "Does the app listen on port 80")
		if took := time.Since(began); took < 2*time.Second || took > 2100*time.Millisecond || r.refusals > 100 || r.requests > 0 {
			t.Errorf("gave up after %s and %d dials, and counted %d requests", took, r.refusals, r.requests)
		}
	})
}

func TestARequestThatWasSentIsNotSentAgain(t *testing.T) {
	r := newRig(t)
	var orders atomic.Int32
	for _, pod := range []string{"DE-1", "DE-2"} {
		r.serve(pod, func(_ http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				orders.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
	}
	r.ready("DE-1", "DE-2")
	r.wantShares(map[string]int{"DE-1": 1, "DE-2": 1})
	r.send(http.MethodPost, "/", nil).want(t, http.StatusBadGateway)
	r.send(http.MethodPost, "/", strings.NewReader("an order")).want(t, http.StatusBadGateway)
	if orders.Load() != 2 {
		t.Errorf("2 orders arrived %d times", orders.Load())
	}
}

func TestConnectionsToAPodAreKeptAndReplacedWhenItClosesThem(t *testing.T) {
	r := newRig(t)
	server := r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) })
	r.ready("DE-1")
	first := r.get().body
	r.ready("DE-1")
	r.get().want(t, http.StatusOK, first)
	server.CloseClientConnections()
	r.get().want(t, http.StatusOK)
}

func TestServerSentEventsArriveAndAreCountedAsTheyAreSent(t *testing.T) {
	testkit.Slow(t)
	r := newRig(t)
	left := make(chan struct{})
	r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: one\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(left)
	})
	r.ready("DE-1")
	response, err := r.open(http.MethodGet, "/", nil)
	if err != nil {
		t.Fatal(err)
	}
	if line := testkit.Value(bufio.NewReader(response.Body).ReadString('\n'))(t); line != "data: one\n" {
		t.Errorf("read %q", line)
	}
	r.await("a report of the open stream", func() bool { return r.requests == 1 && r.total.BytesOut == 11 })
	response.Body.Close()
	<-left
}

func TestWebSocketsPassUntilADrainRunsOutOfTime(t *testing.T) {
	testkit.Slow(t)
	r := newRig(t)
	r.serve("DE-1", websocket.Handler(func(ws *websocket.Conn) { _, _ = io.Copy(ws, ws) }).ServeHTTP)
	r.ready("DE-1")
	conn := testkit.Value(net.Dial("tcp", r.front.Listener.Addr().String()))(t)
	ws := testkit.Value(websocket.NewClient(testkit.Value(websocket.NewConfig("ws://"+shopHost, "http://"+shopHost))(t), conn))(t)
	defer ws.Close()
	wantReply(t, ws, "hello", "hello")

	grace, runOut := context.WithCancel(t.Context())
	drained := r.drain(grace)
	r.await("a report of the open socket", func() bool { return r.total.BytesIn > 5 && r.total.BytesOut > 5 })
	wantReply(t, ws, "still there", "still there")
	runOut()
	<-drained
	if _, err := ws.Read(make([]byte, 1)); err == nil {
		t.Error("the socket outlived the drain")
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestLargeBodiesStreamBothWaysAtOnceWithFlatMemory(t *testing.T) {
	testkit.Slow(t)
	const size = 256 << 20
	r := newRig(t)
	r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	})
	r.ready("DE-1")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	response, err := r.open(http.MethodPut, "/", io.LimitReader(zeros{}, size))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if n, err := io.Copy(io.Discard, response.Body); n != size || err != nil {
		t.Errorf("got %d of %d bytes back: %v", n, size, err)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/16 {
		t.Errorf("passing %d bytes allocated %d", size, allocated)
	}
	r.await("the traffic", func() bool { return r.total.BytesIn == size && r.total.BytesOut == size })
	if got := r.total; r.requests != 1 || got.Workload != key("shop") || got.Pod != "DE-1" || got.Region != "DE" {
		t.Errorf("reported %d requests, with %+v", r.requests, got)
	}
}

func TestAnAnswerThatBreaksOffDoesNotLookWhole(t *testing.T) {
	r := newRig(t)
	r.serve("DE-1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	r.ready("DE-1")
	r.get().want(t, 0, "EOF")
	<-r.drain(t.Context())
}

func TestAPodCanTurnAnUploadDownBeforeItIsSent(t *testing.T) {
	r := newRig(t)
	r.serve("DE-1", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "too large", http.StatusRequestEntityTooLarge)
	})
	r.ready("DE-1")
	conn := testkit.Value(net.Dial("tcp", r.front.Listener.Addr().String()))(t)
	defer conn.Close()
	fmt.Fprintf(conn, "PUT / HTTP/1.1\r\nHost: %s\r\nContent-Length: 1000000000\r\nExpect: 100-continue\r\n\r\n", shopHost)
	if line := testkit.Value(bufio.NewReader(conn).ReadString('\n'))(t); !strings.HasPrefix(line, "HTTP/1.1 413") {
		t.Errorf("read %q", line)
	}
}

package edge_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// BenchmarkHTTP sends small requests on 32 connections: straight to a pod,
// through the edge, and through the standard library's proxy with a pool as large.
func BenchmarkHTTP(b *testing.B) {
	r := newRig(b)
	pod := r.serve("DE-1", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })
	r.ready("DE-1")
	proxy := httputil.NewSingleHostReverseProxy(testkit.Value(url.Parse(pod.URL))(b))
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	plain := httptest.NewServer(proxy)
	defer plain.Close()

	b.Run("direct", func(b *testing.B) { load(b, pod) })
	b.Run("edge", func(b *testing.B) { load(b, r.front) })
	b.Run("plain proxy", func(b *testing.B) { load(b, plain) })
}

func load(b *testing.B, server *httptest.Server) {
	b.ReportAllocs()
	var sent atomic.Int64
	var clients sync.WaitGroup
	for range 32 {
		clients.Go(func() {
			conn := testkit.Value(net.Dial("tcp", server.Listener.Addr().String()))(b)
			defer conn.Close()
			for answers := bufio.NewReader(conn); sent.Add(1) <= int64(b.N); {
				testkit.Value(io.WriteString(conn, "GET / HTTP/1.1\r\nHost: "+shopHost+"\r\n\r\n"))(b)
				response, err := http.ReadResponse(answers, nil)
				if err != nil || response.StatusCode != http.StatusOK {
					b.Errorf("got %v, %v", response, err)
					return
				}
				response.Body.Close()
			}
		})
	}
	clients.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
}

// BenchmarkSetRoutes changes one route among few and among many, all in one group of peers.
func BenchmarkSetRoutes(b *testing.B) {
	for _, others := range []int{200, 20_000} {
		b.Run(fmt.Sprint("among ", others), func(b *testing.B) {
			r, routes := newRig(b), map[workload.Key]*workload.Route{}
			for i := range others {
				id := fmt.Sprint("app", i)
				routes[key(id)] = webRoute(id, id+".localhost")
				routes[key(id)].Peers = workload.Peers{Group: "town", Callers: []string{id}, Names: []string{id}}
			}
			r.SetRoutes(routes)
			for b.Loop() {
				r.route("app0", routes[key("app0")])
				r.PeerPorts()
			}
		})
	}
}

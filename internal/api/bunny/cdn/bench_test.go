package cdn_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// BenchmarkVisits sends small requests on 32 connections: to an empty handler, to the cache, and through the CDN to a pod.
func BenchmarkVisits(b *testing.B) {
	r := newRig(b)
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })
	empty := httptest.NewServer(hello)
	defer empty.Close()
	r.pod.Close()
	r.pod = httptest.NewServer(hello)

	b.Run("empty handler", func(b *testing.B) { load(b, empty, "localhost", "/") })
	b.Run("hit", func(b *testing.B) { load(b, r.front, r.generated.host(), "/a.css") })
	b.Run("pod", func(b *testing.B) { load(b, r.front, r.generated.host(), "/") })
}

// load reads each answer up to its body without parsing it, so that the client costs little.
func load(b *testing.B, server *httptest.Server, host, path string) {
	b.ReportAllocs()
	request := []byte("GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n")
	var sent atomic.Int64
	var clients sync.WaitGroup
	for range 32 {
		conn := testkit.Value(net.Dial("tcp", server.Listener.Addr().String()))(b)
		clients.Go(func() {
			defer conn.Close()
			for buffer := make([]byte, 4096); sent.Add(1) <= int64(b.N); {
				_, err := conn.Write(request)
				n := 0
				if err == nil {
					n, err = conn.Read(buffer)
				}
				if err != nil || !bytes.HasSuffix(buffer[:n], []byte("hello")) {
					b.Errorf("got %q, %v", buffer[:n], err)
					return
				}
			}
		})
	}
	clients.Wait()
}

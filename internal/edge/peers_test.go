package edge_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestPeerNameLeadsEachCallerToItsOwnPeer(t *testing.T) {
	r := newRig(t)
	r.run("DE-1")
	r.change(func(route *workload.Route) {
		route.Internal, route.Peers = true, workload.Peers{Callers: []string{"front"}, Names: []string{"api"}}
	})
	r.route("other", &workload.Route{Name: "other", Hosts: []string{"other.localhost"}, Peers: workload.Peers{Callers: []string{"blog"}, Names: []string{"api"}}})

	for _, call := range []struct {
		caller workload.Key
		host   string
		status int
	}{
		{key("front"), "api", http.StatusOK},
		{key("front"), shopHost, http.StatusOK},
		{key("blog"), "api", http.StatusServiceUnavailable},
		{key("blog"), shopHost, http.StatusNotFound},
		{workload.Key{Account: "another", ID: "front"}, "api", http.StatusNotFound},
	} {
		got := httptest.NewRecorder()
		if r.ServePod(call.caller, got, httptest.NewRequest(http.MethodGet, "http://"+call.host+"/", nil)); got.Code != call.status {
			t.Errorf("%+v got %d %s", call, got.Code, got.Body)
		}
	}
	r.get("Host", "api").want(t, http.StatusNotFound)
}

func TestPeerPortLeadsToNoneOfTwoThatHaveIt(t *testing.T) {
	r := newRig(t)
	r.run("DE-1")
	expose := func(name string) {
		route := webRoute("shop")
		route.Port, route.Networks, route.Internal = 6379, []string{"tcp"}, true
		route.Peers = workload.Peers{Callers: []string{"front"}, Names: []string{name}}
		r.route(name, route)
	}
	call := func() string {
		near, far := net.Pipe()
		defer near.Close()
		go r.ForwardPeer(t.Context(), key("front"), 6379, far)
		fmt.Fprint(near, "GET / HTTP/1.0\r\n\r\n")
		line, _ := bufio.NewReader(near).ReadString('\n')
		return line
	}

	expose("first")
	if r.ForwardPeer(t.Context(), key("blog"), 6379, nil) || r.ForwardPeer(t.Context(), key("front"), 6380, nil) {
		t.Fatal("a stranger or another port was taken")
	}
	if line := call(); !strings.Contains(line, "200") {
		t.Errorf("one peer answered %q", line)
	}
	expose("second")
	if line := call(); line != "" {
		t.Errorf("one of two peers answered %q", line)
	}
}

func TestRoutesOfAGroupShareTheirCallers(t *testing.T) {
	r := newRig(t)
	r.run("DE-1")
	r.change(func(route *workload.Route) {
		route.Internal, route.Peers = true, workload.Peers{Group: "town", Callers: []string{"shop"}, Names: []string{"api"}}
	})
	want := func(caller workload.Key, status int) {
		t.Helper()
		for _, host := range []string{"api", shopHost} {
			got := httptest.NewRecorder()
			if r.ServePod(caller, got, httptest.NewRequest(http.MethodGet, "http://"+host+"/", nil)); got.Code != status {
				t.Errorf("%v got %d from %s, want %d", caller, got.Code, host, status)
			}
		}
		if known := status == http.StatusOK; (len(r.PeerNames(caller)) == 1) != known {
			t.Errorf("%v knows the names %v", caller, r.PeerNames(caller))
		}
	}
	member := &workload.Route{Peers: workload.Peers{Group: "town", Callers: []string{"worker"}}}
	stranger := workload.Key{Account: "another", ID: "worker"}
	r.SetRoutes(map[workload.Key]*workload.Route{key("worker"): member, stranger: member})
	want(key("worker"), http.StatusOK)
	want(stranger, http.StatusNotFound)
	if ports := r.PeerPorts(); len(ports) != 1 || ports[0] != workload.PeerHTTPPort {
		t.Errorf("the peers' ports are %v", ports)
	}
	r.route("worker", nil)
	want(key("worker"), http.StatusNotFound)
}

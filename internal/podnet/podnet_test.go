package podnet_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// endpoints gives every pod the peer "db", at 80 and 5432.
type endpoints struct{}

func (endpoints) Hosts() []string                 { return []string{"shop.localhost", "shop.example"} }
func (endpoints) PeerNames(workload.Key) []string { return []string{"db"} }
func (endpoints) PeerPorts() []int                { return []int{80, 5432} }

func (endpoints) HasPeerGroup(caller workload.Key) bool { return caller.Account == "carol" }

func (endpoints) ForwardPeer(_ context.Context, caller workload.Key, port int, conn net.Conn) bool {
	if port == 5432 {
		defer conn.Close()
		_, _ = conn.Read(make([]byte, 1))
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\npeer for ", caller.Account)
	}
	return port == 5432
}

func (endpoints) ServePod(caller workload.Key, w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "endpoints for ", caller.Account)
}

// service is known to one account, or with "" to all. It claims the paths that start with its name.
func service(name, account string, secure bool) podnet.Service {
	return podnet.Service{
		TLS: secure,
		Names: func(caller workload.Key) []string {
			if account != "" && caller.Account != account {
				return nil
			}
			return []string{name + ".example"}
		},
		Claims: func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/"+name) },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			caller, _ := podnet.CallerOf(r.Context())
			fmt.Fprintf(w, "%s for pod %s of %s, TLS %v", name, caller.Pod, caller.Workload.Account, r.TLS != nil)
		}),
	}
}

func newNetwork(t *testing.T) *podnet.Network {
	return podnet.New(podnet.Config{
		Endpoints: endpoints{}, Port: 28669, TLSPort: 28670, Authority: intercept.NewAuthority(t.TempDir()), Log: slog.Default(),
		Services: []podnet.Service{service("files", "alice", true), service("tokens", "", false)},
	})
}

func TestAPodReachesWhatItsAccountHasAndNoMore(t *testing.T) {
	network, rt := newNetwork(t), sim.New()
	server := http.Server{Handler: network, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(network.Listener()) }()
	defer server.Close()
	rt.SetServices(network)
	for pod, account := range map[string]string{"a": "alice", "b": "bob"} {
		testkit.Value(rt.CreatePod(t.Context(), runtime.PodConfig{ID: pod, Workload: workload.Key{Account: account, ID: "app"}}))(t)
	}
	defer rt.Close(t.Context())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(network.Names(workload.Key{Account: "alice", ID: "app"}).CA)

	for _, c := range []struct{ pod, url, host, want string }{
		{"a", "https://files.example/", "", "files for pod a of alice, TLS true"},
		{"a", "http://files.example/", "FILES.example.:80", "files for pod a of alice, TLS false"},
		{"a", "http://127.0.0.1:28669/files/x", "", "files for pod a of alice, TLS false"},
		{"a", "https://127.0.0.1:28670/files/x", "", "files for pod a of alice, TLS true"},
		{"a", "https://files.example:28670/", "", "files for pod a of alice, TLS true"},
		{"a", "http://127.0.0.1:28669/mc/apps", "", "endpoints for alice"},
		{"a", "http://shop.localhost:28669/files/x", "", "endpoints for alice"},
		{"a", "https://tokens.example/", "", "endpoints for alice"},
		{"b", "http://tokens.example/", "", "tokens for pod b of bob, TLS false"},
		{"b", "https://files.example/", "", "no such host"},
		{"b", "http://tokens.example/", "files.example", "endpoints for bob"},
		{"b", "http://127.0.0.1:28669/files/x", "", "endpoints for bob"},
		{"b", "https://127.0.0.1:28670/", "", "refused"},
		{"b", "http://shop.example:28669/", "", "no such host"},
		{"b", "http://db/", "", "endpoints for bob"},
		{"b", "http://db:5432/", "", "peer for bob"},
	} {
		client := http.Client{Transport: &http.Transport{
			DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots},
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return rt.Call(ctx, c.pod, address) },
		}}
		request := testkit.Value(http.NewRequestWithContext(t.Context(), http.MethodGet, c.url, nil))(t)
		request.Host = c.host
		response, err := client.Do(request)
		got := fmt.Sprint(err)
		if err == nil {
			got = string(testkit.Value(io.ReadAll(response.Body))(t))
			response.Body.Close()
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("pod %s at %s with the host %q got %q, want %q", c.pod, c.url, c.host, got, c.want)
		}
	}
}

func TestOnlyAWorkloadWithAPeerGroupOrAServiceOverTLSGetsTheCA(t *testing.T) {
	network := newNetwork(t)
	for caller, want := range map[workload.Key]string{
		{Account: "alice", ID: "app"}: "[db files.example tokens.example] true 28670",
		{Account: "bob", ID: "app"}:   "[db tokens.example] false 0",
		{Account: "carol", ID: "app"}: "[db tokens.example] true 28670",
		{}:                            "[db] false 0",
	} {
		if names := network.Names(caller); fmt.Sprint(names.Hosts, len(names.CA) > 0, names.TLSPort) != want {
			t.Errorf("%v gets %+v, want %s", caller, names, want)
		}
	}
}

func TestARequestFromElsewhereHasNoCaller(t *testing.T) {
	request, answer := httptest.NewRequest(http.MethodGet, "http://tokens.example/", nil), httptest.NewRecorder()
	newNetwork(t).ServeHTTP(answer, request)
	if caller, ok := podnet.CallerOf(request.Context()); ok || answer.Code != http.StatusForbidden {
		t.Errorf("the caller is %v, and the answer %d", caller, answer.Code)
	}
}

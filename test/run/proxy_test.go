package run_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// usersProxy is the proxy that a user had before. It answers plain requests
// itself, and leads every tunnel to one address.
type usersProxy struct {
	*httptest.Server
	t     *testing.T
	mu    sync.Mutex
	asked []string
}

func newUsersProxy(t *testing.T, tunnelTo string) *usersProxy {
	p := &usersProxy{t: t}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.asked = append(p.asked, strings.TrimSpace(r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization")))
		p.mu.Unlock()
		if r.Method != http.MethodConnect {
			fmt.Fprintln(w, "the user's proxy")
			return
		}
		server, err := net.Dial("tcp", tunnelTo)
		if err != nil {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		var download sync.WaitGroup
		download.Go(func() { _, _ = io.Copy(client, server); client.Close() })
		_, _ = io.Copy(server, client)
		server.Close()
		download.Wait()
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *usersProxy) wantAsked(want ...string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.asked, want) {
		p.t.Errorf("the user's proxy was asked for %q, want %q", p.asked, want)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, r.RequestURI, r.Header["X-Forwarded-For"], r.Header["Accept-Encoding"])
}

func TestOtherHostsGoUntouchedThroughTheUsersProxy(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		// The site's own certificate, for example.com, is among the roots that the user had.
		site := httptest.NewTLSServer(http.HandlerFunc(echo))
		defer site.Close()
		roots := filepath.Join(t.TempDir(), "roots.pem")
		testkit.Must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
		theirs := newUsersProxy(t, site.Listener.Addr().String())
		login := strings.Replace(theirs.URL, "//", "//me:pw@", 1)

		script(t, []string{"HTTPS_PROXY=" + login, "all_proxy=" + theirs.URL, "no_proxy=.corp.example", "SSL_CERT_FILE=" + roots}, `
			curl -sS https://example.com/a
			curl -sS http://notbunny.net/
			curl -sS http://bunny.net.example/
			curl -s https://wiki.corp.example/ || echo unreachable
		`).want(0, "/a [] []", "the user's proxy", "the user's proxy", "unreachable").said("host=wiki.corp.example")
		theirs.wantAsked("CONNECT example.com:443 Basic bWU6cHc=", "GET notbunny.net", "GET bunny.net.example")
	})
}

func TestARefusalByTheUsersProxyIsExplained(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		theirs := newUsersProxy(t, "")
		r := script(t, []string{"https_proxy=" + strings.Replace(theirs.URL, "//", "//me:hush@", 1)}, `curl -s https://files.example || echo failed`)
		r.want(0, "failed").said("through your proxy", "403 Forbidden")
		if strings.Contains(r.stderr, "hush") {
			t.Errorf("the proxy's password is in %s", r.stderr)
		}
	})
}

func TestLoopbackNeedsNoDNSAndSkipsTheUsersProxy(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		site, theirs := httptest.NewServer(http.HandlerFunc(echo)), newUsersProxy(t, "")
		defer site.Close()
		_, port, _ := net.SplitHostPort(site.Listener.Addr().String())
		script(t, []string{"http_proxy=" + theirs.URL, "https_proxy=" + theirs.URL, "PORT=" + port}, `
			curl -sS "http://127.0.0.1:$PORT/a?b;c" -H 'X-Forwarded-For: me'
			curl -sS http://app.localhost:$PORT/b
			curl -sS --proxytunnel http://App.Localhost.:$PORT/c
			curl -s http://localhost:1/ || echo closed
		`).want(0, "/a?b;c [me] []", "/b [] []", "/c [] []", "closed")
		theirs.wantAsked()
	})
}

func TestANameThatCouldFoldIntoBunnysIsRefused(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		theirs := newUsersProxy(t, "")
		script(t, []string{"http_proxy=" + theirs.URL}, statuses("--request-target http://api.ｂunny.net/ http://localhost")).
			want(0, "400").said("not a host name in ASCII")
		theirs.wantAsked()
	})
}

func TestTheUsersProxyMaySpeakSOCKS(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		socks, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(t, err)
		var serving sync.WaitGroup
		defer serving.Wait()
		defer socks.Close()
		// It takes one connection, and answers with the name that it was asked for.
		serving.Go(func() {
			conn, err := socks.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			exchange := func(answer string) []byte {
				said := make([]byte, 1024)
				n, _ := conn.Read(said)
				fmt.Fprint(conn, answer)
				return said[:n]
			}
			exchange("\x05\x00")
			request := exchange("\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
			exchange("HTTP/1.0 200 OK\r\n\r\n" + string(request[5:len(request)-2]))
		})
		script(t, []string{"ALL_PROXY=socks5h://" + socks.Addr().String()}, `curl -sS --proxytunnel http://files.example:81/`).want(0, "files.example")
	})
}

func TestAnAppSeesTheSchemeThatTheProxysClientUsed(t *testing.T) {
	t.Parallel()
	app := servertest.Docker(t).Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", testimage.App(t), servertest.CDN)}))
	var seen servertest.Answer
	testkit.Eventually(t, "the app to answer", func() bool {
		seen = app.Visit(http.MethodGet, "/echo", intercept.SchemeHeader, "https")
		return seen.Status == http.StatusOK
	})
	if !strings.Contains(seen.Body, `"https"`) || strings.Contains(seen.Body, intercept.SchemeHeader) {
		t.Errorf("the app saw %s", seen.Body)
	}
}

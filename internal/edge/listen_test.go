package edge_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestOnePortSpeaksHTTPAndHTTPS(t *testing.T) {
	model := httptest.NewUnstartedServer(nil)
	model.EnableHTTP2 = true
	model.StartTLS()
	defer model.Close()
	socket := testkit.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	server := http.Server{ConnContext: edge.ConnContext, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto, " ", r.TLS != nil, " ", edge.ConnectionOf(r))
	})}
	go func() { _ = server.Serve(edge.ListenBoth(socket, model.TLS)) }()
	silent := testkit.Value(net.Dial("tcp", socket.Addr().String()))(t)
	defer silent.Close()

	for scheme, want := range map[string]string{
		"http":  `^HTTP/1.1 false \{\d+ \}$`,
		"https": `^HTTP/2.0 true \{\d+ t13i\d{4}h2_[0-9a-f]{12}_[0-9a-f]{12}\}$`,
	} {
		response := testkit.Value(model.Client().Get(scheme + "://" + socket.Addr().String()))(t) //nolint:bodyclose // It is closed below.
		body := testkit.Value(io.ReadAll(response.Body))(t)
		if response.Body.Close(); !regexp.MustCompile(want).Match(body) {
			t.Errorf("%s got %q", scheme, body)
		}
	}
	testkit.Must(t, server.Close())
	if _, err := silent.Read(make([]byte, 1)); err == nil {
		t.Error("a silent connection outlived the server")
	}
}

// The hello and its fingerprint are the example of the JA4 specification.
func TestJA4OfAKnownClient(t *testing.T) {
	got := edge.JA4(&tls.ClientHelloInfo{
		ServerName: "example.test", SupportedProtos: []string{"h2", "http/1.1"}, SupportedVersions: []uint16{0x3a3a, 0x0304, 0x0303},
		CipherSuites:     []uint16{0x2a2a, 0x1301, 0x1302, 0x1303, 0xc02b, 0xc02f, 0xc02c, 0xc030, 0xcca9, 0xcca8, 0xc013, 0xc014, 0x9c, 0x9d, 0x2f, 0x35},
		Extensions:       []uint16{0x1b, 0, 0x33, 0x10, 0x4469, 0x17, 0x2d, 0xd, 5, 0x23, 0x12, 0x2b, 0xff01, 0xb, 0xa, 0x15},
		SignatureSchemes: []tls.SignatureScheme{0x403, 0x804, 0x401, 0x503, 0x805, 0x501, 0x806, 0x601},
	})
	if want := "t13d1516h2_8daaf6152771_e5627efa2ab1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoPagePassesOnWhatCouldDriveATerminal(t *testing.T) {
	r := newRig(t, func(c *edge.Config) {
		c.Explain = func(workload.Key) string { return "It said:\n\t\x1b]0;title\a\x1b[2J\r\u009b\u202e\x9b größer" }
	})
	for _, accept := range []string{"*/*", "text/html"} {
		page := r.get("Accept", accept)
		page.want(t, http.StatusServiceUnavailable, "It said:\n\t"+`\x1b]0;title\a\x1b[2J\r\u009b\u202e`, "größer")
		if strings.ContainsAny(page.body, "\x1b\a\r\u009b\u202e") || strings.Contains(page.body, "\x9b") {
			t.Errorf("the page is %q", page.body)
		}
	}
}

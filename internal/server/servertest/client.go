package servertest

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Client calls a server, in this process or another. A copy with another Key is another account.
type Client struct {
	BaseURL string
	Key     string
	// HTTP resolves no name: each *.localhost is this machine, and any other is refused.
	HTTP *http.Client

	t testing.TB
}

// NewClient returns a client of the server at url.
func NewClient(t testing.TB, url string) Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DialContext: dialLoopback}
	t.Cleanup(transport.CloseIdleConnections)
	return Client{BaseURL: url, Key: "made-up-key", HTTP: &http.Client{Transport: transport}, t: t}
}

func dialLoopback(ctx context.Context, network, addr string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	if host != "127.0.0.1" && !strings.HasSuffix("."+host, ".localhost") {
		return nil, &net.AddrError{Err: "tests call only loopback", Addr: addr}
	}
	return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
}

// Answer is a response that has been read.
type Answer struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Call sends a request to the API. An empty body is none.
func (c Client) Call(method, path, body string) Answer {
	c.t.Helper()
	return c.send(method, c.BaseURL+path, "", body, []string{"AccessKey", c.Key, "Content-Type", "application/json"})
}

// Visit sends a request to an endpoint's host, with headers as pairs of name and value.
func (c Client) Visit(method, host, path string, headers ...string) Answer {
	c.t.Helper()
	return c.send(method, c.BaseURL+path, host, "", headers)
}

func (c Client) send(method, url, host, body string, headers []string) Answer {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	testkit.Must(c.t, err)
	request.Host = host
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	testkit.Must(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.Must(c.t, err)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(text), t: c.t, request: method + " " + host + request.URL.RequestURI()}
}

// Want fails the test unless the answer has this status.
func (a Answer) Want(status int) Answer {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("%s: got %d %s, want %d", a.request, a.Status, a.Body, status)
	}
	return a
}

// JSON decodes an answer's body.
func JSON[T any](a Answer) T {
	a.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(a.Body), &value); err != nil {
		a.t.Fatalf("%s: %v in %s", a.request, err, a.Body)
	}
	return value
}

package api_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func plainDialect() api.Dialect {
	return api.Dialect{Key: api.AccessKey, WriteError: func(c echo.Context, e *api.Error) error { return c.String(e.Status, e.Detail) }}
}

func getWithKey(t *testing.T, url string, header http.Header) *http.Response {
	request := testkit.Value(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t)
	request.Header = header
	request.Header.Set("AccessKey", "key")
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	return response
}

func wantLastExchange(t *testing.T, server *api.Server, status int, reason string) {
	t.Helper()
	items := server.Journal.Read(state.DefaultAccount, api.JournalQuery{}).Items
	if len(items) == 0 {
		t.Fatal("the journal is empty")
	}
	if last := items[len(items)-1]; last.Status != status || strings.Join(last.Reasons, "") != reason {
		t.Errorf("the journal ends with %+v, want %d %q", last, status, reason)
	}
}

func TestAVendorsRouteCanStreamAndUpgrade(t *testing.T) {
	server := api.New(api.Config{})
	router := server.Mount(plainDialect()).Streaming()
	router.GET("/endless", func(c echo.Context) error {
		_, err := io.WriteString(c.Response(), "first\n")
		c.Response().Flush()
		<-c.Request().Context().Done()
		return err
	})
	router.GET("/echo", func(c echo.Context) error {
		conn, _, err := c.Response().Hijack()
		if err != nil {
			return err
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, conn)
		return nil
	})
	site := httptest.NewServer(server)
	defer site.Close()

	endless := getWithKey(t, site.URL+"/endless", http.Header{})
	defer endless.Body.Close()
	if line, _ := bufio.NewReader(endless.Body).ReadString('\n'); line != "first\n" {
		t.Errorf("the stream began with %q", line)
	}
	wantLastExchange(t, server, http.StatusOK, "")

	upgraded := getWithKey(t, site.URL+"/echo", http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}})
	defer upgraded.Body.Close()
	testkit.Value(io.WriteString(upgraded.Body.(io.Writer), "hello\n"))(t)
	if line, _ := bufio.NewReader(upgraded.Body).ReadString('\n'); line != "hello\n" {
		t.Errorf("the echo was %q", line)
	}
	wantLastExchange(t, server, http.StatusSwitchingProtocols, "")
}

func TestAServiceIsUnderItsAccountsFaultsAndInItsJournal(t *testing.T) {
	server, served := api.New(api.Config{}), 0
	server.MountService(api.Service{
		Claims:  func(r *http.Request) bool { return r.Host == "files.example" },
		Account: func(*http.Request) string { return state.DefaultAccount },
		Serve: func(http.ResponseWriter, *http.Request) error {
			served++
			return api.Errorf(http.StatusNotFound, "No such file.")
		},
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *api.Error) { http.Error(w, e.Detail, e.Status) },
	})
	if server.ServiceFor(httptest.NewRequest(http.MethodGet, "http://other.example/", nil)) != nil {
		t.Error("a request for another host was claimed")
	}
	want := func(status int, reason string, calls int) {
		t.Helper()
		answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://files.example/a", nil)
		if server.ServiceFor(request).ServeHTTP(answer, request); answer.Code != status || answer.Body.String() != reason+"\n" || served != calls {
			t.Errorf("got %d %q after %d calls, want %d %q after %d", answer.Code, answer.Body, served, status, reason, calls)
		}
		wantLastExchange(t, server, status, reason)
	}
	want(http.StatusNotFound, "No such file.", 1)
	testkit.Value(server.Faults.Add(state.DefaultAccount, api.Fault{Status: 503, Message: "Before.", Count: 1}))(t)
	want(http.StatusServiceUnavailable, "Before.", 1)
	testkit.Value(server.Faults.Add(state.DefaultAccount, api.Fault{Status: 500, Message: "After.", Count: 1, After: true}))(t)
	want(http.StatusInternalServerError, "After.", 2)
}

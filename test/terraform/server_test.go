package terraform_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/intercept"
	bunnysim "github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// server is a whole server that remembers what it answered this test.
type server struct {
	*servertest.Server
	t       *testing.T
	answers strings.Builder
}

func onSim(t *testing.T) *server { return &server{Server: servertest.Sim(t), t: t} }

func onDocker(t *testing.T, pull string) *server {
	return &server{Server: servertest.Docker(t, servertest.TimeScale(10), func(c *bunnysim.Config) { c.Pull = pull }), t: t}
}

func (s *server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) call(method, path, body string, status int) object {
	s.t.Helper()
	answer := s.Call(method, path, body).Want(status)
	s.answers.WriteString(answer.Body)
	return s.parse([]byte(answer.Body))
}

func (s *server) read(path string) object {
	s.t.Helper()
	return s.call(http.MethodGet, path, "", http.StatusOK)
}

// wantSecret checks that text was in no answer so far, and is not in the log.
func (s *server) wantSecret(text string) {
	s.t.Helper()
	if said := s.answers.String() + s.Log(); strings.Contains(said, text) {
		s.t.Errorf("%s is in:\n%s", text, said)
	}
}

func (s *server) appNamed(name string) servertest.App {
	s.t.Helper()
	app := s.read("/mc/apps").find("items", "name", name)
	if app == nil {
		s.t.Fatalf("there is no app %s", name)
	}
	return s.App(app.text("id"))
}

func (s *server) wantNoApps() {
	s.t.Helper()
	s.holds("apps", object{"items": []any{}}, s.read("/mc/apps"))
}

// activeHost waits until the app is active, and returns its first endpoint's host.
func activeHost(app servertest.App) string {
	app.WaitStatus("active")
	return app.Endpoints()[0].PublicHost
}

// wantVersion checks which image answers under a host. An app without a
// readiness probe is active a moment before it listens, so a 502 is waited out.
func (s *server) wantVersion(host, version string) {
	s.t.Helper()
	var answer servertest.Answer
	testkit.Eventually(s.t, host+" to listen", func() bool {
		answer = s.Visit(http.MethodGet, host, "/", intercept.SchemeHeader, "https") // a hostname may force that
		return answer.Status != http.StatusBadGateway
	})
	s.holds(host, object{"version": version}, s.parse([]byte(answer.Want(http.StatusOK).Body)))
}

func (s *server) containersOf(app servertest.App) int {
	return len(servertest.DockerObjects(s.t, s.Store.Instance(), "bunnysim.app="+app.ID).Containers)
}

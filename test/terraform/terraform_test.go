// Package terraform_test runs the examples in fixtures/terraform and
// fixtures/pulumi against a whole server.
package terraform_test

import (
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const fixtures = "../../fixtures"

// client takes a configuration through its life.
type client interface {
	applyFirst()
	applySecond()
	destroyAll()
}

type newClient func(s *server, configuration string) client

// withEachClient runs a test with the recordings, and with the real tools if they are at hand.
func withEachClient(t *testing.T, test func(*testing.T, newClient)) {
	t.Run("replay", func(t *testing.T) { test(t, newReplay) })
	t.Run("tofu", func(t *testing.T) {
		servertest.ToolPath(t, "BUNNYSIM_TOFU")
		servertest.ToolPath(t, "BUNNYSIM_PROVIDER")
		test(t, newTofu)
	})
}

func TestConfigurationsApplyChangeAndDestroy(t *testing.T) {
	withEachClient(t, func(t *testing.T, newClient newClient) {
		for configuration := range recordings() {
			t.Run(configuration, func(t *testing.T) {
				s := onSim(t)
				c := newClient(s, configuration)
				c.applyFirst()
				c.applySecond()
				c.destroyAll()
				s.wantNoApps()
				s.wantSecret("made-up-token")
			})
		}
	})
}

// loadHTTPD puts the test app under the names that the configurations use. Each reports its tag as its version.
func loadHTTPD(t *testing.T) {
	for _, tag := range []string{"2.4", "2.4-alpine"} {
		testimage.Variant(t, "httpd:"+tag, testimage.Config{Env: []string{"TESTAPP_HTTP=80", "TESTAPP_VERSION=" + tag}})
	}
}

func TestMinimalReallyRunsOnDocker(t *testing.T) {
	withEachClient(t, func(t *testing.T, newClient newClient) {
		loadHTTPD(t)
		s := onDocker(t, "never")
		c := newClient(s, "minimal")

		c.applyFirst()
		app := s.appNamed("minimal")
		host := activeHost(app)
		s.wantVersion(host, "2.4")
		if s.containersOf(app) == 0 {
			t.Error("the app has no container")
		}

		c.applySecond()
		activeHost(app)
		s.wantVersion(host, "2.4-alpine")

		c.destroyAll()
		testkit.Eventually(t, "the app's containers to go", func() bool { return s.containersOf(app) == 0 })
		if s.Visit(http.MethodGet, host, "/").Status == http.StatusOK {
			t.Errorf("%s still answers", host)
		}
	})
}

func TestBlueGreenMovesTrafficOnDocker(t *testing.T) {
	withEachClient(t, func(t *testing.T, newClient newClient) {
		loadHTTPD(t)
		s := onDocker(t, "never")
		c := newClient(s, "blue-green")
		front := []string{"shop-front.localhost", "shop-front.b-cdn.net", "shop.example.test"}

		c.applyFirst()
		blue := activeHost(s.appNamed("shop-blue"))
		activeHost(s.appNamed("shop-green"))
		s.wantVersion("preview.example.test", "2.4-alpine")
		for _, host := range front {
			s.wantVersion(host, "2.4")
		}

		c.applySecond()
		for _, host := range front {
			s.wantVersion(host, "2.4-alpine")
		}
		s.wantVersion(blue, "2.4")

		c.destroyAll()
		s.wantNoApps()
	})
}

package vendors

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
	"github.com/bunnysim/bunnysim/test/vendors/toy"
)

// withToy is the one line.
func withToy(c *server.Config) { c.Vendors = append(c.Vendors, toy.Vendor()) }

func TestAVendorOfOnePackageRunsItsAppAndTakesPartInEverything(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		image := workload.Image{Repository: "docker.io/library/any", Tag: "1"}
		if s.Simulator() == nil {
			image = testimage.App(t)
		}
		waitForAnswer := func(status int) {
			t.Helper()
			testkit.Eventually(t, fmt.Sprint("the app to answer ", status), func() bool { return s.Visit("GET", "web.toy.localhost", "/").Status == status })
		}

		s.Call("PUT", "/toy/apps/web", `{}`).Want(http.StatusBadRequest)
		s.Call("PUT", "/toy/apps/web", fmt.Sprintf(`{"repository": %q, "tag": %q}`, image.Repository, image.Tag)).Want(http.StatusOK)
		waitForAnswer(http.StatusOK)
		testkit.Eventually(t, "Reconcile to store the launch", func() bool {
			return servertest.JSON[toy.App](s.Call("GET", "/toy/apps/web", "").Want(http.StatusOK)).Launched
		})
		if journal := s.Call("GET", "/_sim/requests", "").Want(http.StatusOK).Body; !strings.Contains(journal, "repository is required") {
			t.Errorf("the journal lacks the refused request: %s", journal)
		}

		s.Call("POST", "/_sim/regions/moon-1/down", "")
		waitForAnswer(http.StatusServiceUnavailable)

		snapshot := s.Call("GET", "/_sim/snapshot", "").Want(http.StatusOK).Body
		s.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
		s.Call("GET", "/toy/apps/web", "").Want(http.StatusNotFound)
		s.Call("PUT", "/_sim/snapshot", snapshot).Want(http.StatusOK)
		waitForAnswer(http.StatusOK)
	}, withToy)
}

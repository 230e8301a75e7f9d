package dashboard

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestFailedLivenessProbeAndRestartShowWithoutReload(t *testing.T) {
	testimage.Require(t)
	browser := newBrowser(t)
	app, dashboard := startDemo(t)
	page := open(browser, t, dashboard.String())
	page.seeCount(".pod.good", 3)
	page.is("window.neverReloaded = true")

	answer := servertest.NewClient(t, "http://"+dashboard.Host).Visit(http.MethodPost, app.Host, "/unhealthy").Want(http.StatusOK)
	pod := `[aria-label="Pod ` + servertest.JSON[struct{ Pod string }](answer).Pod + `"] `
	liveness := pod + `[data-role="liveness"] `
	page.see(liveness+".cause", "503")
	page.see(liveness+"i.warn + i.warn + i.bad", "")
	page.see(pod+".pill", "1 restart")
	page.see(liveness+".verdict", "passing")
	page.seeCount(".pod.good", 3)
	page.see(".chart b", "iB")

	page.press("[aria-label=App] a", "Events")
	page.see(".events li", "liveness")
	page.press("a", "Logs")
	page.see(".logline", "failing the liveness probe")
	if !page.is("window.neverReloaded") {
		t.Error("the page was reloaded")
	}
}

// startDemo runs `bunnysim demo` until the test ends, and returns the two addresses that it prints.
func startDemo(t *testing.T) (app, dashboard *url.URL) {
	t.Helper()
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	demo := servertest.Command(t, "demo", "--addr=127.0.0.1:0", "--pull=never")
	demo.Stdout, demo.Stderr = input, t.Output()
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	input.Close()
	t.Cleanup(func() {
		_ = demo.Process.Signal(os.Interrupt) // Wait tells if it has ended already.
		_, _ = io.Copy(io.Discard, output)
		output.Close()
		if err := demo.Wait(); err != nil {
			t.Errorf("the demo ended with: %v", err)
		}
	})
	defer time.AfterFunc(2*testkit.Timeout, func() { _ = demo.Process.Signal(os.Interrupt) }).Stop()
	for lines := bufio.NewScanner(output); dashboard == nil && lines.Scan(); {
		switch what, address, _ := strings.Cut(lines.Text(), " is at "); what {
		case "The demo app":
			app, _ = url.Parse(address)
		case "The dashboard":
			dashboard, _ = url.Parse(address)
		}
	}
	if app == nil || dashboard == nil {
		t.Fatal("the demo did not print where the app and the dashboard are")
	}
	return app, dashboard
}

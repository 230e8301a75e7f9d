package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// newBrowser starts a Chromium that can reach nothing but loopback.
func newBrowser(t *testing.T) context.Context {
	t.Helper()
	path := testkit.Program(t, "chromium", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	if err := chromedp.Do(browser); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return browser
}

// tab is a page, used as a person would use it.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open opens a tab. The test fails if that logs a warning or an error that holds none of the expected texts.
func open(browser context.Context, t *testing.T, url string, expected ...string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	// Docker's work for other tests can cause these at any time. The page recovers from them.
	expected = append(expected, "ERR_NETWORK_CHANGED", "Failed to fetch a worker script")
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			harmless := message.Type == chromedp.ConsoleDebug || message.Type == chromedp.ConsoleInfo
			if !harmless && !slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				t.Errorf("the page logged %v (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	p := tab{t, ctx}
	testkit.Eventually(t, "the page to load", func() bool { return p.load(url) == nil })
	return p
}

// load fails if the page does not connect, which a change of network can also cause. A hidden page is about to reload.
func (p tab) load(url string) error {
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Timeout/4)
	defer cancel()
	return chromedp.Do(ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(url), chromedp.WaitReady(chromedp.CSS("html:not([hidden]) main > *")))
}

func run[T any](p tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Timeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// is evaluates a condition in the page.
func (p tab) is(format string, args ...any) bool {
	p.t.Helper()
	return run(p, chromedp.Evaluate[bool]("Boolean("+fmt.Sprintf(format, args...)+")"))
}

func (p tab) wait(format string, args ...any) {
	p.t.Helper()
	pace := time.NewTicker(100 * time.Millisecond)
	defer pace.Stop()
	for deadline := time.Now().Add(testkit.Timeout); !p.is(format, args...); <-pace.C {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited for %s; the page shows:\n%s", fmt.Sprintf(format, args...), p.text())
		}
	}
}

func (p tab) text() string { return run(p, chromedp.Evaluate[string]("document.body.innerText")) }

// find is an expression for the first element that matches a selector and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))", selector, text)
}

func (p tab) see(selector, text string) {
	p.t.Helper()
	p.wait("%s", find(selector, text))
}

func (p tab) seeNo(selector, text string) {
	p.t.Helper()
	p.wait("!%s", find(selector, text))
}

func (p tab) seeCount(selector string, n int) {
	p.t.Helper()
	p.wait("document.querySelectorAll(%q).length === %d", selector, n)
}

// press works a control by keyboard.
func (p tab) press(selector, text string) {
	p.t.Helper()
	p.wait("(e => (e?.focus(), e === document.activeElement))(%s)", find(selector, text))
	run(p, chromedp.KeyEvent("\r"))
}

// fill types over what the field of this name holds.
func (p tab) fill(name, keys string) {
	p.t.Helper()
	p.wait("(e => (e?.focus(), e?.select?.(), e === document.activeElement))(document.querySelector('[name=%s]'))", name)
	run(p, chromedp.KeyEvent(keys))
}

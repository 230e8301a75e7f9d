package bunnysimtest_test

import (
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/bunnysimtest"
)

func TestFindingsCanBeReadWaitedForAndRequired(t *testing.T) {
	s := bunnysimtest.Start(t, bunnysimtest.Lenient("drain", "limits"))
	s.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))
	s.RequireNoErrors()
	s.CreateApp(bunnysimtest.AppJSON("mail", "nginx:1.27", 25))
	found := s.WaitFinding("mail", "blocked-port")
	if found.Severity != "error" || found.Container != "app" || s.Findings("mail")[0] != found || s.Apps()[0].Errors != 1 {
		t.Errorf("got %+v and %+v", found, s.Apps())
	}
	if event := s.WaitEvent("mail", bunnysimtest.ReasonFinding); event.Finding != found {
		t.Errorf("got %+v", event)
	}
	s.RequireNoErrors("blocked-port")
}

func TestRequireNoErrorsFailsWithTheFindingAndOnAMisspeltCode(t *testing.T) {
	for want, ignored := range map[string]string{"mail/app: blocked-port: The endpoint": "slow-start", `no finding has the code "typo"`: "typo"} {
		t.Run(ignored, func(t *testing.T) {
			inner := newT()
			defer inner.end()
			defer func() {
				if got, _ := recover().(failure); !strings.Contains(string(got), want) {
					t.Errorf("the test failed with %q", got)
				}
			}()
			s := bunnysimtest.Start(inner)
			s.CreateApp(bunnysimtest.AppJSON("mail", "nginx:1.27", 25))
			s.RequireNoErrors(ignored)
		})
	}
}

package bunnysimtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Info says what the server is.
func (s *Server) Info() Info {
	s.t.Helper()
	return read[Info](s, s.client.Info)
}

// Apps lists the account's apps, by name.
func (s *Server) Apps() []Summary {
	s.t.Helper()
	return read[[]Summary](s, s.client.Apps)
}

// App returns an app in full, with its variables' values.
func (s *Server) App(app string) App {
	s.t.Helper()
	return read[App](s, func(ctx context.Context) (control.App, error) { return s.client.Describe(ctx, app, true) })
}

// Wait returns an app once it has a phase, with its variables' values masked.
// It fails the test with the cause after Timeout, or as soon as an app that
// should become Active is Failing.
func (s *Server) Wait(app string, phase Phase) App {
	s.t.Helper()
	return read[App](s, func(ctx context.Context) (control.App, error) {
		return s.client.Wait(ctx, app, workload.Phase(phase), s.Timeout)
	})
}

// WaitFor is Wait for any condition. Changes that come within a tenth of a
// second are seen as one, so wait for a state that lasts.
func (s *Server) WaitFor(app string, condition func(App) bool) App {
	s.t.Helper()
	return ask(s, func(ctx context.Context) (last App, err error) {
		stream, err := s.client.Watch(ctx, app)
		if err != nil {
			return last, err
		}
		defer stream.Close()
		for {
			var apps control.List[control.App]
			if apps, err = stream.Next(); err != nil {
				return last, fmt.Errorf("%s did not meet the condition (%w). It was last %s: %s", app, explainEnd(err), last.Phase, last.Message)
			}
			for _, item := range apps.Items {
				if last, err = convert[App](item); err != nil || condition(last) {
					return last, err
				}
			}
		}
	})
}

func explainEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("it was deleted")
	}
	return err
}

// WaitEvent returns an app's first event that has this reason, stored or yet to come.
func (s *Server) WaitEvent(app string, reason Reason) Event {
	s.t.Helper()
	for event := range s.FollowEvents(Filter{App: app}) {
		if event.Reason == reason {
			return event
		}
	}
	s.t.Fatalf("bunnysimtest: %s was deleted before an event %s", app, reason)
	return Event{}
}

// Findings returns the ways in which an app is known by now to misbehave in
// production, the errors first. Those that its configuration shows are known at once.
func (s *Server) Findings(app string) []Finding {
	s.t.Helper()
	return s.App(app).Findings
}

// WaitFinding returns an app's finding with this code, such as "sigterm-ignored", once it has one.
func (s *Server) WaitFinding(app, code string) Finding {
	s.t.Helper()
	hasCode := func(f Finding) bool { return f.Code == code }
	s.checkCodes(code)
	findings := s.WaitFor(app, func(a App) bool { return slices.ContainsFunc(a.Findings, hasCode) }).Findings
	return findings[slices.IndexFunc(findings, hasCode)]
}

// RequireNoErrors fails the test if any of the account's apps has a finding of
// the severity "error" by now, unless its code is among those to ignore.
func (s *Server) RequireNoErrors(ignore ...string) {
	s.t.Helper()
	s.checkCodes(ignore...)
	var report strings.Builder
	for _, f := range ask(s, s.client.Findings) {
		if f.Severity == workload.SeverityError && !slices.Contains(ignore, string(f.Code)) {
			fmt.Fprintf(&report, "\n%s: %s: %s Fix: %s", path.Join(f.Name, f.Container), f.Code, f.Message, f.Fix)
		}
	}
	if report.Len() > 0 {
		s.t.Fatalf("bunnysimtest: this would break in production:%s", &report)
	}
}

// checkCodes keeps a misspelt code from making a test wait in vain, or ignore nothing.
func (s *Server) checkCodes(codes ...string) {
	s.t.Helper()
	for _, code := range codes {
		if !slices.Contains(workload.FindingCodes(), workload.FindingCode(code)) {
			s.t.Fatalf("bunnysimtest: no finding has the code %q; there are %v", code, workload.FindingCodes())
		}
	}
}

// Metrics returns an app's latest samples, oldest first.
func (s *Server) Metrics(app string) []Moment {
	s.t.Helper()
	return read[[]Moment](s, func(ctx context.Context) ([]telemetry.Moment, error) { return s.client.Metrics(ctx, app) })
}

// Events returns stored events, oldest first.
func (s *Server) Events(filter Filter) []Event {
	s.t.Helper()
	return read[[]Event](s, func(ctx context.Context) ([]telemetry.Event, error) {
		return s.client.Events(ctx, client.Filter(filter))
	})
}

// Logs returns stored log lines, oldest first.
func (s *Server) Logs(filter Filter) []LogLine {
	s.t.Helper()
	return read[[]LogLine](s, func(ctx context.Context) ([]telemetry.Line, error) {
		return s.client.Logs(ctx, client.Filter(filter))
	})
}

// Requests returns what the account has sent to the emulated API, oldest first.
func (s *Server) Requests(filter RequestFilter) []Request {
	s.t.Helper()
	return read[[]Request](s, func(ctx context.Context) ([]api.Exchange, error) {
		return s.client.Requests(ctx, client.RequestFilter(filter))
	})
}

// FollowEvents yields what Events would, and then each new event. It ends when
// the filter's app is deleted. A loop that outlasts Timeout fails the test.
func (s *Server) FollowEvents(filter Filter) iter.Seq[Event] {
	return follow[Event](s, client.Filter(filter), s.client.FollowEvents)
}

// FollowLogs is FollowEvents for log lines.
func (s *Server) FollowLogs(filter Filter) iter.Seq[LogLine] {
	return follow[LogLine](s, client.Filter(filter), s.client.FollowLogs)
}

// FollowRequests is FollowEvents for the journal.
func (s *Server) FollowRequests(filter RequestFilter) iter.Seq[Request] {
	return follow[Request](s, client.RequestFilter(filter), s.client.FollowRequests)
}

func follow[T, Internal, F any](s *Server, filter F, open func(context.Context, F) (*client.Stream[Internal], error)) iter.Seq[T] {
	return func(yield func(T) bool) {
		s.t.Helper()
		s.do(func(ctx context.Context) error {
			stream, err := open(ctx, filter)
			if err != nil {
				return err
			}
			defer stream.Close()
			for {
				item, err := stream.Next()
				switch {
				case errors.Is(err, io.EOF):
					return nil
				case err != nil:
					return fmt.Errorf("follow %+v: %w", filter, err)
				case stream.Gaps > 0:
					return fmt.Errorf("follow %+v: items are missing, because the loop fell behind", filter)
				}
				if public, err := convert[T](item); err != nil || !yield(public) {
					return err
				}
			}
		})
	}
}

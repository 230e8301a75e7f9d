package gamelift

import (
	"errors"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// change is a write that may move fleets. Its events are sent once it is stored.
type change struct {
	scope
	config config
	events []workload.Event
}

// changing is writing for a handler that needs a change.
func changing[In, Out any](c config, handler func(*change, In) (Out, error)) func(caller, In) (Out, error) {
	return func(from caller, in In) (Out, error) {
		pending := &change{config: c}
		out, err := writing(func(s scope, in In) (Out, error) {
			pending.scope = s
			return handler(pending, in)
		})(from, in)
		if err == nil {
			for _, event := range pending.events {
				c.Events(event)
			}
		}
		return out, err
	}
}

// applyFleet stores a fleet that a request has changed, with all that is due at once.
func (s *change) applyFleet(f *fleet, notices []notice) error {
	states, err := s.groupStates(s.config.live(s.scope, *f))
	if err != nil {
		return err
	}
	return s.storeFleet(f, append(notices, f.advance(states)...))
}

func (s *change) storeFleet(f *fleet, notices []notice) error {
	err := s.finishRequests(f)
	for _, n := range notices {
		if n.code != "" {
			err = errors.Join(err, s.logEvent(f.ID, n.code, n.message))
		}
		if n.reason != "" {
			s.events = append(s.events, n.event(s.tx.Account(), *f))
		}
	}
	return errors.Join(err, s.saveFleet(*f))
}

// finishRequests ends the Cloud Control requests whose deployments have ended.
func (s scope) finishRequests(f *fleet) (err error) {
	for i := range f.Deployments {
		if d := &f.Deployments[i]; d.Request != "" && !d.running() {
			err, d.Request = errors.Join(err, finishRequest(s.tx, d.Request, d.Failure)), ""
		}
	}
	return err
}

// notice tells of something that happened to a fleet: in its event log if it
// has a code, and among bunnysim's events if it has a reason.
type notice struct {
	code    string
	reason  workload.Reason
	warning bool
	message string
}

// remark is a notice of something that was accepted, and is not as on the service.
func remark(message string) notice {
	return notice{reason: workload.ReasonConfig, warning: true, message: message}
}

func (n notice) event(account string, f fleet) workload.Event {
	return workload.Event{Workload: f.key(account), Name: f.name(), Time: time.Now(), Warning: n.warning, Reason: n.reason, Message: n.message}
}

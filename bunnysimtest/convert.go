package bunnysimtest

import (
	"context"
	"encoding/json"
	"time"
)

// convert copies between a type of this package and its internal counterpart.
// The two share only their JSON, which is the wire format of /_sim, so an
// internal name can change while the public one stays.
func convert[To, From any](from From) (to To, err error) {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &to)
	}
	return to, err
}

// read is ask for an answer that has a public type.
func read[Public, Internal any](s *Server, call func(context.Context) (Internal, error)) Public {
	s.t.Helper()
	return ask(s, func(ctx context.Context) (public Public, err error) {
		answer, err := call(ctx)
		if err != nil {
			return public, err
		}
		return convert[Public](answer)
	})
}

// internal converts an argument, and fails the test if JSON cannot hold it.
func internal[Internal, Public any](s *Server, argument Public) Internal {
	s.t.Helper()
	return ask(s, func(context.Context) (Internal, error) { return convert[Internal](argument) })
}

// eventFields and lineFields keep event.Event.Reason and line.LogLine.Text compiling.
type (
	eventFields struct {
		Workload                                     Key
		Time                                         time.Time
		Warning                                      bool
		Reason                                       Reason
		Name, Message, Region, Pod, Container, Topic string
	}
	lineFields struct {
		Workload                     Key
		Time                         time.Time
		Region, Pod, Container, Text string
		Run                          int
		Stderr, Replayed             bool
	}
)

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(data []byte) error {
	type plain Event
	if err := json.Unmarshal(data, (*plain)(e)); err != nil {
		return err
	}
	return json.Unmarshal(data, &e.Event)
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *LogLine) UnmarshalJSON(data []byte) error {
	type plain LogLine
	if err := json.Unmarshal(data, (*plain)(l)); err != nil {
		return err
	}
	return json.Unmarshal(data, &l.LogLine)
}

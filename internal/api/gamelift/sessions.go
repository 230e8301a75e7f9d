package gamelift

import (
	"cmp"
	"fmt"
	"slices"
)

const invalidSessionStatus = "InvalidGameSessionStatusException"

// sessionRef is the member of a request that says which game session it is about.
type sessionRef struct {
	GameSessionID string `json:"GameSessionId" required:"yes" range:"1..512" form:"session"`
}

type describeSessionsInput struct {
	hostRef
	locationRef
	paging
	GameSessionID *string `json:"GameSessionId" range:"1..512" form:"session"`
	StatusFilter  string  `oneof:"ACTIVATING ACTIVE TERMINATING TERMINATED ERROR"`
}

type sessionsAnswer struct {
	GameSessions []sessionView
	NextToken    string `json:",omitzero"`
}

func viewsOf(sessions []gameSession) []sessionView {
	views := make([]sessionView, len(sessions))
	for i, s := range sessions {
		views[i] = s.sessionView
	}
	return views
}

func describeSessions(s scope, in describeSessionsInput) (sessionsAnswer, error) {
	sessions, next, err := s.pageOfSessions(in)
	return sessionsAnswer{viewsOf(sessions), next}, err
}

type sessionDetail struct {
	GameSession      sessionView
	ProtectionPolicy string
}

type sessionDetailsAnswer struct {
	GameSessionDetails []sessionDetail
	NextToken          string `json:",omitzero"`
}

func describeSessionDetails(s scope, in describeSessionsInput) (sessionDetailsAnswer, error) {
	sessions, next, err := s.pageOfSessions(in)
	answer := sessionDetailsAnswer{[]sessionDetail{}, next}
	for _, session := range sessions {
		answer.GameSessionDetails = append(answer.GameSessionDetails, sessionDetail{session.sessionView, session.Protection})
	}
	return answer, err
}

// pageOfSessions lists the oldest first.
func (s scope) pageOfSessions(in describeSessionsInput) ([]gameSession, string, error) {
	sessions, err := s.findSessions(in)
	if err != nil {
		return nil, "", err
	}
	sessions = slices.DeleteFunc(sessions, func(session gameSession) bool {
		return session.Location != or(in.Location, session.Location) || session.Status != cmp.Or(in.StatusFilter, session.Status)
	})
	return page(sessions, func(session gameSession) string { return byAge(session.CreationTime, session.ID) }, in.Limit, in.NextToken)
}

func byAge(created timestamp, id string) string { return fmt.Sprintf("%016.3f %s", created, id) }

func (s scope) findSessions(in describeSessionsInput) ([]gameSession, error) {
	if in.hostRef == (hostRef{}) {
		if in.GameSessionID == nil {
			return nil, refuse(invalidRequest, "One of FleetId, AliasId and GameSessionId is required.")
		}
		session, err := s.gameSession(*in.GameSessionID)
		return []gameSession{session}, err
	}
	fleet, err := s.resolve(in.hostRef)
	if err = cmp.Or(err, fleet.checkLocation(in.Location)); err != nil {
		return nil, err
	}
	if in.GameSessionID == nil {
		return gameSessions.Prefixed(s.tx, s.id(fleet.FleetID)+"/")
	}
	session, err := s.gameSession(*in.GameSessionID)
	if err == nil && session.FleetID != fleet.FleetID {
		err = refuse(notFound, "The fleet %s has no game session %q.", fleet.FleetID, session.ID)
	}
	return []gameSession{session}, err
}

type updateSessionInput struct {
	sessionRef
	Maximum    *int           `json:"MaximumPlayerSessionCount" range:"0.."`
	Name       *string        `range:"1..1024"`
	Policy     string         `json:"PlayerSessionCreationPolicy" oneof:"ACCEPT_ALL DENY_ALL"`
	Protection string         `json:"ProtectionPolicy" oneof:"NoProtection FullProtection"`
	Properties []gameProperty `json:"GameProperties" range:"0..16"`
}

func (h *handlers) updateSession(from caller, in updateSessionInput) (sessionAnswer, error) {
	session, err := h.writeSession(from, in.GameSessionID, func(t *hostTx, s *gameSession) error {
		if s.Status != sessionActive && s.Status != sessionActivating {
			return refuse(invalidSessionStatus, "The game session is %s, and can no longer be changed.", s.Status)
		}
		s.Maximum, s.Name = or(in.Maximum, s.Maximum), cmp.Or(in.Name, s.Name)
		s.Policy, s.Protection = cmp.Or(in.Policy, s.Policy), cmp.Or(in.Protection, s.Protection)
		if s.Properties = withProperties(s.Properties, in.Properties); len(s.Properties) > maxProperties {
			return refuse(invalidRequest, "The game session would have %d GameProperties, and may have %d.", len(s.Properties), maxProperties)
		}
		p, err := processes.Get(t.tx, s.Process)
		if err != nil {
			return err
		}
		p.Protected = s.Protection == fullProtection
		return t.saveProcess(p)
	})
	return sessionAnswer{session.sessionView}, err
}

type terminateSessionInput struct {
	sessionRef
	TerminationMode string `required:"yes" oneof:"TRIGGER_ON_PROCESS_TERMINATE FORCE_TERMINATE"`
}

func (h *handlers) terminateSession(from caller, in terminateSessionInput) (sessionAnswer, error) {
	session, err := h.writeSession(from, in.GameSessionID, func(t *hostTx, s *gameSession) error {
		switch s.Status {
		case sessionError:
			return refuse(invalidSessionStatus, "The game session is in ERROR, and has no process to end.")
		case sessionTerminated:
			return nil
		}
		p, err := processes.Get(t.tx, s.Process)
		if err != nil {
			return err
		}
		if s.Status = sessionTerminating; in.TerminationMode == "FORCE_TERMINATE" {
			s.StatusReason = "FORCE_TERMINATED"
			return t.kill(p, "game session was terminated by force")
		}
		s.StatusReason = cmp.Or(s.StatusReason, "TRIGGERED_ON_PROCESS_TERMINATE")
		return t.stop(p, stopTimeout)
	})
	return sessionAnswer{session.sessionView}, err
}

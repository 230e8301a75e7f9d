package gamelift

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// gameSessions are kept by "<region>/<fleet>/[<remote location>/]<ID>".
	gameSessions state.Table[gameSession] = "run.gamelift.sessions"
	// endedSessions holds the records of those that are over, by "<region>/<fleet>/<UUID>" in the order of their ends.
	endedSessions state.Table[string] = "run.gamelift.sessions.ended"
)

// keptSessions is how many of a fleet's game sessions that are over are remembered.
const keptSessions = 1000

// The statuses of a game session.
const (
	sessionActivating  = "ACTIVATING"
	sessionActive      = "ACTIVE"
	sessionTerminating = "TERMINATING"
	sessionTerminated  = "TERMINATED"
	sessionError       = "ERROR"
)

const (
	acceptAll      = "ACCEPT_ALL"
	denyAll        = "DENY_ALL"
	fullProtection = "FullProtection"
	maxProperties  = 16
)

// gameSession is a game session as it is stored.
type gameSession struct {
	sessionView
	// Record is its ID in the table, and Process that of its process.
	Record, Process string
	Protection      string
	// Request is a hash of the request that made it.
	Request string
	// Reserved holds when each player session that is RESERVED times out.
	Reserved map[string]deadline `json:",omitempty"`
}

type sessionView struct {
	ID string `json:"GameSessionId"`
	fleetNames
	address
	Name            *string `json:",omitzero"`
	CreationTime    timestamp
	TerminationTime timestamp `json:",omitzero"`
	// Players counts those that are RESERVED or ACTIVE.
	Players      int `json:"CurrentPlayerSessionCount"`
	Maximum      int `json:"MaximumPlayerSessionCount"`
	Status       string
	StatusReason string         `json:",omitzero"`
	Properties   []gameProperty `json:"GameProperties"`
	Policy       string         `json:"PlayerSessionCreationPolicy"`
	CreatorID    *string        `json:"CreatorId,omitzero"`
	Data         *string        `json:"GameSessionData,omitzero"`
	Location     string
	ComputeName  string
}

// address is where players connect.
type address struct {
	IPAddress string `json:"IpAddress,omitzero"`
	DNSName   string `json:"DnsName,omitzero"`
	Port      int
}

type gameProperty struct {
	Key   *string `required:"yes" range:"0..32"`
	Value *string `required:"yes" range:"0..96"`
}

// withProperties adds properties. One whose key is there already takes its place.
func withProperties(properties, more []gameProperty) []gameProperty {
	for _, p := range more {
		if i := slices.IndexFunc(properties, func(other gameProperty) bool { return *other.Key == *p.Key }); i >= 0 {
			properties[i] = p
		} else {
			properties = append(properties, p)
		}
	}
	return properties
}

// shortID is enough to tell a fleet's sessions apart in an event.
func (s sessionView) shortID() string { return path.Base(s.ID) }

func (s *gameSession) setPolicy(policy string) error {
	if policy != acceptAll && policy != denyAll {
		return refuse(invalidRequest, "PlayerSessionPolicy must be %s or %s, not %.64q.", acceptAll, denyAll, policy)
	}
	s.Policy = policy
	return nil
}

// sessionARN is how the IDs of the region's game sessions start. They name no account.
func (s scope) sessionARN() string { return "arn:aws:gamelift:" + s.region + "::gamesession/" }

// sessionRecord returns the record that a game session's ID would have, or "".
func (s scope) sessionRecord(id string) string {
	if name, ok := strings.CutPrefix(id, s.sessionARN()); ok {
		return s.id(name)
	}
	return ""
}

func fleetOfSession(id string) string {
	_, name, _ := strings.Cut(id, "/")
	fleetID, _, _ := strings.Cut(name, "/")
	return fleetID
}

func (s scope) gameSession(id string) (gameSession, error) {
	session, found, err := lookUp(s.tx, gameSessions, s.sessionRecord(id))
	if err != nil {
		return session, err
	}
	if !found || !s.hasFleet(session.FleetID) {
		return session, refuse(notFound, "There is no game session %.512q in %s.", id, s.region)
	}
	return session, nil
}

// hasFleet lets a read pass over what a fleet's watcher has yet to delete.
func (s scope) hasFleet(id string) bool {
	return slices.Contains(fleets.IDs(s.tx, s.id(id)), s.id(id)) || slices.Contains(anywhereFleets.IDs(s.tx, s.id(id)), s.id(id))
}

// writeSession runs change on the game session of an ID, and stores it.
func (h *handlers) writeSession(from caller, id string, change func(*hostTx, *gameSession) error) (session gameSession, err error) {
	err = h.changeHost(from, fleetOfSession(id), func(t *hostTx) error {
		if session, err = t.gameSession(id); err != nil {
			return err
		}
		if err := change(t, &session); err != nil {
			return err
		}
		return gameSessions.Put(t.tx, session.Record, session)
	})
	return session, err
}

// changeSession runs change on a process's game session, if it has one, and stores it.
func (t *hostTx) changeSession(p process, change func(*gameSession) error) error {
	if p.Session == "" {
		return nil
	}
	session, err := gameSessions.Get(t.tx, p.Session)
	if err == nil {
		err = change(&session)
	}
	if err != nil {
		return err
	}
	return gameSessions.Put(t.tx, session.Record, session)
}

func (t *hostTx) activateSession(p process, s *gameSession) error {
	if s.Status != sessionActivating || p.isLeaving() {
		return nil
	}
	s.Status, p.Due, p.Told = sessionActive, deadline{}, true
	t.tell(p, "the game session %s is active on port %d", s.shortID(), s.Port)
	return t.saveProcess(p)
}

// endSession ends a process's game session and its players, and leaves the process for the caller to store.
func (t *hostTx) endSession(p *process) error {
	err := t.changeSession(*p, func(s *gameSession) error {
		if s.Status == sessionActivating {
			s.Status = sessionError
			t.tell(*p, "the game session %s was never activated", s.shortID())
		} else {
			s.Status = sessionTerminated
			t.tell(*p, "the game session %s has ended", s.shortID())
		}
		s.TerminationTime = now()
		players, err := playerSessions.Prefixed(t.tx, s.playerRecord(""))
		for _, player := range players {
			err = errors.Join(err, t.endPlayer(s, player, playerCompleted))
		}
		return errors.Join(err, t.noteEnded(s.Record))
	})
	p.Session, p.Protected = "", false
	return err
}

// noteEnded adds a game session to those that are over, and deletes the one that is then too many.
func (t *hostTx) noteEnded(record string) error {
	if ids := endedSessions.IDs(t.tx, t.prefix()); len(ids) >= keptSessions {
		oldest, err := endedSessions.Get(t.tx, ids[0])
		if err != nil {
			return err
		}
		players := gameSession{Record: oldest}.playerRecord("")
		if err := errors.Join(t.dropPlayers(players), gameSessions.Delete(t.tx, oldest), endedSessions.Delete(t.tx, ids[0])); err != nil {
			return err
		}
	}
	return endedSessions.Put(t.tx, t.prefix()+uuid.Must(uuid.NewV7()).String(), record)
}

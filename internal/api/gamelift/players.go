package gamelift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// playerSessions are kept by "<the game session's record> <ID>".
	playerSessions state.Table[playerSession] = "run.gamelift.players"
	// playerRecords leads from a player session's ID to its record.
	playerRecords state.Table[string] = "run.gamelift.players.byID"
)

// The statuses of a player session.
const (
	playerReserved  = "RESERVED"
	playerActive    = "ACTIVE"
	playerCompleted = "COMPLETED"
	playerTimedOut  = "TIMEDOUT"
)

const (
	reservationTimeout = time.Minute
	maxPlayerData      = 2048
)

type playerSession struct {
	playerFacts
	CreationTime    timestamp
	TerminationTime timestamp `json:",omitzero"`
}

// playerFacts are the members that the API and the server SDK have alike.
type playerFacts struct {
	ID            string `json:"PlayerSessionId"`
	PlayerID      string `json:"PlayerId"`
	GameSessionID string `json:"GameSessionId"`
	fleetNames
	address
	Status     string
	PlayerData string `json:",omitzero"`
}

func (s gameSession) playerRecord(id string) string { return s.Record + " " + id }

type createPlayerInput struct {
	sessionRef
	PlayerID   string  `json:"PlayerId" required:"yes" range:"1..1024"`
	PlayerData *string `range:"1..2048"`
}

type playerAnswer struct{ PlayerSession playerSession }

func (h *handlers) createPlayer(from caller, in createPlayerInput) (playerAnswer, error) {
	players, err := h.reserve(from, in.GameSessionID, []string{in.PlayerID}, map[string]string{in.PlayerID: or(in.PlayerData, "")})
	if err != nil {
		return playerAnswer{}, err
	}
	return playerAnswer{players[0]}, nil
}

type createPlayersInput struct {
	sessionRef
	PlayerIDs     []string `json:"PlayerIds" required:"yes" range:"1..25" each:"1..1024"`
	PlayerDataMap map[string]string
}

type playersAnswer struct {
	PlayerSessions []playerSession
	NextToken      string `json:",omitzero"`
}

func (h *handlers) createPlayers(from caller, in createPlayersInput) (playersAnswer, error) {
	var p checker
	for _, id := range in.PlayerIDs {
		if data, given := in.PlayerDataMap[id]; given && (data == "" || utf8.RuneCountInString(data) > maxPlayerData) {
			p.Add(fmt.Sprintf("PlayerDataMap[%.64q]", id), "must have from 1 to %d characters, not %d", maxPlayerData, utf8.RuneCountInString(data))
		}
	}
	if err := p.err(); err != nil {
		return playersAnswer{}, err
	}
	players, err := h.reserve(from, in.GameSessionID, in.PlayerIDs, in.PlayerDataMap)
	return playersAnswer{PlayerSessions: players}, err
}

// reserve gives a place to all of the players, or to none.
func (h *handlers) reserve(from caller, sessionID string, playerIDs []string, data map[string]string) (players []playerSession, err error) {
	_, err = h.writeSession(from, sessionID, func(t *hostTx, s *gameSession) (err error) {
		switch {
		case s.Status != sessionActive:
			return refuse(invalidSessionStatus, "The game session is %s, and takes players only while it is ACTIVE.", s.Status)
		case s.Policy == denyAll:
			return refuse(invalidSessionStatus, "The game session's PlayerSessionCreationPolicy is %s.", denyAll)
		case len(playerIDs) > s.Maximum-s.Players:
			return refuse("GameSessionFullException", "The game session has %d of at most %d players, and no room for %d more.", s.Players, s.Maximum, len(playerIDs))
		case s.Reserved == nil:
			s.Reserved = map[string]deadline{}
		}
		for _, playerID := range playerIDs {
			player := playerSession{CreationTime: now(), playerFacts: playerFacts{
				ID: "psess-" + uuid.Must(uuid.NewV7()).String(), PlayerID: playerID, PlayerData: data[playerID], Status: playerReserved,
				GameSessionID: s.ID, fleetNames: s.fleetNames, address: s.address,
			}}
			s.Players, s.Reserved[player.ID], players = s.Players+1, h.time.in(reservationTimeout), append(players, player)
			record := s.playerRecord(player.ID)
			err = errors.Join(err, playerSessions.Put(t.tx, record, player), playerRecords.Put(t.tx, player.ID, record))
		}
		return err
	})
	return players, err
}

func (t *hostTx) playerOf(s *gameSession, id string) (playerSession, error) {
	player, found, err := lookUp(t.tx, playerSessions, s.playerRecord(id))
	if err == nil && !found {
		err = refuse(notFound, "The game session has no player session %.128q.", id)
	}
	return player, err
}

func (t *hostTx) acceptPlayer(p process, s *gameSession, id string) error {
	player, err := t.playerOf(s, id)
	if err != nil {
		return err
	}
	if player.Status != playerReserved {
		return refuse(invalidRequest, "The player session %s is %s, and only one that is RESERVED can be accepted.", id, player.Status)
	}
	player.Status = playerActive
	delete(s.Reserved, id)
	t.tell(p, "the player %.64q has joined %s", player.PlayerID, s.shortID())
	return playerSessions.Put(t.tx, s.playerRecord(id), player)
}

func (t *hostTx) removePlayer(p process, s *gameSession, id string) error {
	player, err := t.playerOf(s, id)
	if err != nil {
		return err
	}
	if player.Status == playerActive {
		t.tell(p, "the player %.64q has left %s", player.PlayerID, s.shortID())
	}
	return t.endPlayer(s, player, playerCompleted)
}

// endPlayer frees a player's place, unless that is done.
func (t *hostTx) endPlayer(s *gameSession, player playerSession, status string) error {
	if player.Status != playerReserved && player.Status != playerActive {
		return nil
	}
	player.Status, player.TerminationTime = status, now()
	s.Players--
	delete(s.Reserved, player.ID)
	return playerSessions.Put(t.tx, s.playerRecord(player.ID), player)
}

func (l look) expireReservations(s *gameSession) error {
	for _, id := range slices.Sorted(maps.Keys(s.Reserved)) {
		if !l.passed(s.Reserved[id]) {
			continue
		}
		player, err := l.playerOf(s, id)
		if err != nil {
			return err
		}
		if err := l.endPlayer(s, player, playerTimedOut); err != nil {
			return err
		}
	}
	return nil
}

type describePlayersInput struct {
	paging
	GameSessionID   *string `json:"GameSessionId" range:"1..512" form:"session"`
	PlayerID        *string `json:"PlayerId" range:"1..1024"`
	PlayerSessionID *string `json:"PlayerSessionId" range:"1..128" form:"player"`
	Status          string  `json:"PlayerSessionStatusFilter" oneof:"RESERVED ACTIVE COMPLETED TIMEDOUT"`
}

func describePlayers(s scope, in describePlayersInput) (playersAnswer, error) {
	players, err := s.findPlayers(in)
	if err != nil {
		return playersAnswer{}, err
	}
	players, next, err := pageOfPlayers(players, in.paging)
	return playersAnswer{players, next}, err
}

// pageOfPlayers lists the oldest first, which is the order of their IDs.
func pageOfPlayers(players []playerSession, in paging) ([]playerSession, string, error) {
	return page(players, func(p playerSession) string { return p.ID }, in.Limit, in.NextToken)
}

// findPlayers returns those that match all that the request gives.
func (s scope) findPlayers(in describePlayersInput) ([]playerSession, error) {
	prefix := s.id("")
	switch {
	case in.PlayerSessionID != nil:
		record, found, err := lookUp(s.tx, playerRecords, *in.PlayerSessionID)
		if err != nil {
			return nil, err
		}
		if !found || !strings.HasPrefix(record, prefix) {
			return nil, refuse(notFound, "There is no player session %q in %s.", *in.PlayerSessionID, s.region)
		}
		prefix = record
	case in.GameSessionID != nil:
		session, err := s.gameSession(*in.GameSessionID)
		if err != nil {
			return nil, err
		}
		prefix = session.playerRecord("")
	case in.PlayerID == nil:
		return nil, refuse(invalidRequest, "One of GameSessionId, PlayerId and PlayerSessionId is required.")
	}
	players, err := playerSessions.Prefixed(s.tx, prefix)
	return slices.DeleteFunc(players, func(p playerSession) bool {
		return p.GameSessionID != or(in.GameSessionID, p.GameSessionID) || p.PlayerID != or(in.PlayerID, p.PlayerID) ||
			p.Status != cmp.Or(in.Status, p.Status) || !s.hasFleet(p.FleetID)
	}), err
}

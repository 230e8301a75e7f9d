package gamelift

import (
	"fmt"
	"testing"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAFleetRemembersOnlyItsLatestEndedSessionsAndTheirPlayers(t *testing.T) {
	store := testkit.Value(state.Open(t.TempDir()))(t)
	defer store.Close()
	testkit.Must(t, store.Update(state.DefaultAccount, func(tx *state.Tx) error {
		host := &hostTx{scope: scope{tx, DefaultRegion}, key: workload.Key{ID: "fleet-1"}}
		// The record of the second session starts those of the tenth and others.
		record := func(n int) string { return fmt.Sprint(host.prefix(), n) }
		for n := range keptSessions + 2 {
			session, player := gameSession{Record: record(n)}, playerSession{playerFacts: playerFacts{ID: fmt.Sprint("psess-", n)}}
			testkit.Must(t, gameSessions.Put(tx, session.Record, session))
			testkit.Must(t, playerSessions.Put(tx, session.playerRecord(player.ID), player))
			testkit.Must(t, playerRecords.Put(tx, player.ID, session.playerRecord(player.ID)))
			testkit.Must(t, host.endSession(&process{Session: session.Record}))
		}
		for _, table := range tx.Tables() {
			if count := len(state.Table[string](table).IDs(tx, "")); count != keptSessions {
				t.Errorf("%s has %d records", table, count)
			}
		}
		if _, found, _ := lookUp(tx, gameSessions, record(1)); found {
			t.Error("another than the oldest was deleted")
		}
		shown, err := host.shownSessions("fleet-1", nil)
		if len(shown) != shownEndedSessions || shown[len(shown)-1].Record != record(keptSessions+1) {
			t.Errorf("a summary shows %+v", shown)
		}
		return err
	}))
}

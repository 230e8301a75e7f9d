package database_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// transfer writes two rows that belong together, in two requests. They are large, so that kills also meet checkpoints.
func transfer(conn *sql.DB, id int64) error {
	tx, err := conn.Begin()
	if err != nil {
		return err
	}
	for _, amount := range []int{-1, 1} {
		if _, err := tx.Exec("INSERT INTO ledger VALUES (?, ?, randomblob(100000))", id, amount); err != nil {
			_ = tx.Rollback() // the server has been killed
			return err
		}
	}
	return tx.Commit()
}

func TestKillsLoseNoAnsweredTransactionAndKeepNoHalfOfOne(t *testing.T) {
	testkit.Slow(t)
	const kills, writers = 12, 3
	dir, random := "--data-dir="+t.TempDir(), rand.New(rand.NewPCG(1, 2))
	server := servertest.Serve(t, dir)
	db := create(server.Client)
	path := strings.TrimPrefix(db.URL, server.BaseURL)
	testkit.Value(db.open(t).Exec("CREATE TABLE ledger (id, amount, padding)"))(t)

	var lastID, commits atomic.Int64
	var answered sync.Map
	for range kills {
		conn, enough := db.open(t), commits.Load()+1+random.Int64N(40)
		var writing sync.WaitGroup
		for range writers {
			writing.Go(func() {
				for id := lastID.Add(1); transfer(conn, id) == nil; id = lastID.Add(1) {
					answered.Store(id, true)
					commits.Add(1)
				}
			})
		}
		testkit.Eventually(t, "some commits", func() bool { return commits.Load() >= enough })
		_ = server.Stop(os.Kill) // its error says that it was killed
		writing.Wait()
		server = servertest.Serve(t, dir)
		db.URL = server.BaseURL + path
	}

	conn := db.open(t)
	if got := scan[string](t, conn, "PRAGMA integrity_check"); got != "ok" {
		t.Error(got)
	}
	if halves := scan[int](t, conn, "SELECT count(*) FROM (SELECT 1 FROM ledger GROUP BY id HAVING count(*) != 2)"); halves != 0 {
		t.Errorf("%d transactions are there in part", halves)
	}
	stored := scan[string](t, conn, "SELECT ',' || group_concat(id) || ',' FROM ledger")
	for id := range answered.Range {
		if !strings.Contains(stored, fmt.Sprintf(",%d,", id)) {
			t.Errorf("transaction %d was answered, and is lost", id)
		}
	}
}

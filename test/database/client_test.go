package database_test

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tursodatabase/libsql-client-go/libsql"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

type database struct{ ID, URL, Token string }

func create(c servertest.Client) database {
	const databases = "/database/v2/databases/"
	made := c.Call("POST", databases, `{"name": "orders", "storage_region": "eu-west-1", "primary_regions": ["DE"]}`).Want(http.StatusOK)
	path := databases + servertest.JSON[map[string]string](made)["db_id"]
	db := servertest.JSON[struct{ DB database }](c.Call("GET", path, "")).DB
	db.Token = servertest.JSON[database](c.Call("PUT", path+"/auth/generate", `{"authorization": "full-access"}`)).Token
	return db
}

func (db database) productionURL() string {
	return "libsql://" + strings.ToLower(strings.TrimPrefix(db.ID, "db_")) + "-orders.lite.bunnydb.net/"
}

func (db database) open(t *testing.T) *sql.DB {
	conn := sql.OpenDB(testkit.Value(libsql.NewConnector(db.URL, libsql.WithAuthToken(db.Token)))(t))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func scan[T any](t *testing.T, conn *sql.DB, query string) (value T) {
	t.Helper()
	testkit.Must(t, conn.QueryRow(query).Scan(&value))
	return value
}

func TestClientReadsWhatItWrote(t *testing.T) {
	db := create(servertest.Sim(t).Client)
	conn := db.open(t)
	testkit.Value(conn.Exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT UNIQUE, price REAL, photo BLOB, at DATETIME, note TEXT);
		INSERT INTO orders (id) VALUES (9007199254740992)`))(t)
	type order struct {
		ID    int64
		Item  string
		Price float64
		Photo []byte
		At    time.Time
		Note  *string
	}
	want := order{9007199254740993, "café 🐇", 2, []byte{0, 255, 1, 2}, time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), nil}
	result := testkit.Value(conn.Exec("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?)", want.Item, want.Price, want.Photo, want.At, nil))(t)
	if id, n := testkit.Value(result.LastInsertId())(t), testkit.Value(result.RowsAffected())(t); id != want.ID || n != 1 {
		t.Errorf("the insert wrote %d rows, and the last is %d", n, id)
	}
	var got order
	prepared := testkit.Value(conn.Prepare("SELECT * FROM orders WHERE item = :item"))(t)
	testkit.Must(t, prepared.QueryRow(sql.Named("item", want.Item)).Scan(&got.ID, &got.Item, &got.Price, &got.Photo, &got.At, &got.Note))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	if _, err := conn.Exec("INSERT INTO orders (item) VALUES (?)", want.Item); err == nil || !strings.Contains(err.Error(), "UNIQUE constraint failed") {
		t.Errorf("a second %s gives %v", want.Item, err)
	}
	db.Token += "x"
	if _, err := db.open(t).Exec("SELECT 1"); err == nil || !strings.Contains(err.Error(), "401: The token has been revoked") {
		t.Errorf("a wrong token gives %v", err)
	}
}

func TestClientsTransactionsCommitAndRollBack(t *testing.T) {
	conn := create(servertest.Sim(t).Client).open(t)
	testkit.Value(conn.Exec("CREATE TABLE t (n)"))(t)
	for n, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx := testkit.Value(conn.Begin())(t)
		testkit.Value(tx.Exec("INSERT INTO t VALUES (?)", n))(t)
		if seen := scan[int](t, conn, "SELECT count(*) FROM t"); seen != 0 {
			t.Errorf("another connection sees %d rows", seen)
		}
		testkit.Must(t, end(tx))
	}
	if got := scan[string](t, conn, "SELECT group_concat(n) FROM t"); got != "1" {
		t.Errorf("the table holds %s", got)
	}
}

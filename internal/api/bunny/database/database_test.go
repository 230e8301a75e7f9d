package database_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	databases = "/database/v2/databases"
	orders    = `{"name": "Shop orders!", "storage_region": "eu-west-1", "primary_regions": ["DE"]}`
)

type database struct {
	ID, Name, URL string
	Primaries     []string `json:"primary_regions"`
	Replicas      []string `json:"replicas_regions"`
	Size          string   `json:"current_size"`
}

func create(c servertest.Client) database {
	return read(c, servertest.JSON[map[string]string](c.Call("POST", databases, orders).Want(http.StatusOK))["db_id"])
}

func read(c servertest.Client, id string) database {
	return servertest.JSON[struct{ DB database }](c.Call("GET", databases+"/"+id, "").Want(http.StatusOK)).DB
}

func (db database) token(c servertest.Client, members ...string) string {
	body := "{" + strings.Join(append([]string{`"authorization": "full-access"`}, members...), ",") + "}"
	return servertest.JSON[struct{ Token string }](c.Call("PUT", databases+"/"+db.ID+"/auth/generate", body).Want(http.StatusOK)).Token
}

func (db database) host() string { return strings.ToLower(db.ID[3:]) + "-shop-orders.lite.bunnydb.net" }

// sql is a way to a database.
type sql struct {
	t                *testing.T
	client           *http.Client
	url, host, token string
}

func (db database) open(t *testing.T, c servertest.Client) sql {
	return sql{t: t, client: c.HTTP, url: db.URL, token: db.token(c)}
}

// want runs statements, and looks for a text in the status and the body of the answer.
func (s sql) want(text string, statements ...string) {
	s.t.Helper()
	var requests string
	for _, statement := range statements {
		requests += fmt.Sprintf(`{"type": "execute", "stmt": {"sql": %q}},`, statement)
	}
	request := testkit.Value(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/v2/pipeline",
		strings.NewReader(`{"requests": [`+requests+`{"type": "close"}]}`)))(s.t)
	request.Host = s.host
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.client.Do(request)
	testkit.Must(s.t, err)
	defer response.Body.Close()
	if got := response.Status + string(testkit.Value(io.ReadAll(response.Body))(s.t)); !strings.Contains(got, text) {
		s.t.Errorf("%q: got %s, want %q", statements, got, text)
	}
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, a servertest.Answer, status int, reasons ...string) {
	t.Helper()
	for _, reason := range reasons {
		if got := servertest.JSON[struct{ Error string }](a.Want(status)).Error; !strings.Contains(got, reason) {
			t.Errorf("the error %q lacks %q", got, reason)
		}
	}
}

// withFiles starts a server, and returns a function that lists the files of its databases.
func withFiles(t *testing.T) (*servertest.Server, func() []string) {
	s := servertest.Sim(t)
	pattern := filepath.Join(filepath.Dir(s.Store.Path()), "databases", "*", "*", "*")
	return s, func() []string { return testkit.Value(filepath.Glob(pattern))(t) }
}

func TestManagementAnswersUnderAllThreePrefixes(t *testing.T) {
	s, files := withFiles(t)
	db := create(s.Client)
	want := database{db.ID, "Shop orders!", s.BaseURL + "/libsql/" + db.ID + "/", []string{"DE"}, []string{}, "0 B"}
	expect(t, "new database", want, db)
	s.Call("PATCH", "/edgedb/v2/databases/"+db.ID, `{"replicas_regions": ["ny"], "name": "ignored"}`).Want(http.StatusOK)
	want.Replicas = []string{"NY"}
	create(s.Client)
	type page struct {
		Databases []database
		Info      map[string]any `json:"page_info"`
	}
	expect(t, "search", []database{want}, servertest.JSON[page](s.Call("GET", "/v2/databases?search="+db.ID, "")).Databases)
	expect(t, "page", map[string]any{"current_page": 1.0, "total_items": 2.0, "has_more_items": true},
		servertest.JSON[page](s.Call("GET", "/v2/databases?per_page=1", "")).Info)
	expect(t, "live", `{"live_metrics":{"`+db.ID+`":{"state":"Live","metadata":{"main":"DE","replicas":["NY"]}}}}`+"\n",
		s.Call("POST", "/database/v1/live/live_db", `{"db_ids": ["`+db.ID+`", "db_other"]}`).Body)
	expect(t, "limits", `{"current_databases":2,"max_databases":50}`+"\n", s.Call("GET", "/v1/config/limits", "").Body)
	type regions struct {
		Primaries []struct{ ID, Name string } `json:"primary_regions"`
	}
	expect(t, "regions", 42, len(servertest.JSON[regions](s.Call("GET", "/database/v1/config", "")).Primaries))
	expect(t, "optimal", "Frankfurt", servertest.JSON[regions](s.Call("GET", "/database/v1/config/optimal", "")).Primaries[0].Name)
	expect(t, "files before any SQL", nil, files())
}

func TestBadRequestsAreRefusedInTheAPIsShape(t *testing.T) {
	s := servertest.Sim(t)
	db := create(s.Client)
	refused(t, s.Call("POST", databases, `{"storage_region": "DE", "replicas_regions": ["XX", "NY", "NY"]}`), http.StatusBadRequest,
		"name is required", "storage_region must be", "primary_regions must name", "replicas_regions[0] must be one of", "NY a second time")
	refused(t, s.Call("PATCH", databases+"/"+db.ID, `{"primary_regions": []}`), http.StatusBadRequest, "primary_regions")
	refused(t, s.Call("GET", databases+"?page=0", ""), http.StatusBadRequest, "page must be")
	refused(t, s.Call("PUT", databases+"/"+db.ID+"/auth/generate", `{"expires_at": "soon"}`), http.StatusBadRequest, "authorization is required", "expires_at must be")
	refused(t, s.Call("PUT", databases+"/"+db.ID+"/auth/generate", `{"authorization": "read-only", "expires_at": "2030-01-01T00:00:00+24:00"}`),
		http.StatusBadRequest, "expires_at must be")
	refused(t, s.Call("DELETE", databases+"/db_other", ""), http.StatusNotFound, "no database")
	refused(t, s.Call("GET", "/database/v1/groups", ""), http.StatusNotImplemented, "does not emulate")
	expect(t, "database", db, read(s.Client, db.ID))
	for range 49 {
		s.Call("POST", databases, orders).Want(http.StatusOK)
	}
	refused(t, s.Call("POST", databases, orders), http.StatusBadRequest, "has 50 databases")
}

func TestExchangedTokenOpensOnlyItsAccountsManagement(t *testing.T) {
	s := servertest.Sim(t)
	s.Key = "test-one"
	db := create(s.Client)
	login := servertest.JSON[struct{ Token string }](s.Call("POST", "/apikey/exchange", `{"AccessKey": "test-one"}`).Want(http.StatusOK)).Token
	get := func(token string) servertest.Answer {
		return s.Visit("GET", "", "/edgedb/v2/databases/"+db.ID, "Authorization", token)
	}
	get(login).Want(http.StatusOK)
	get(login + "x").Want(http.StatusUnauthorized)
	get(db.token(s.Client)).Want(http.StatusUnauthorized)
	get("test-two").Want(http.StatusNotFound)
	sql{t: t, client: s.HTTP, url: db.URL, token: login}.want("not one of bunnysim's")
}

func TestTokenAllowsOnlyWhatItSays(t *testing.T) {
	s := servertest.Sim(t)
	db, other := create(s.Client), create(s.Client)
	conn := db.open(t, s.Client)
	conn.want(`"last_insert_rowid":"1"`, "CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')")
	with := func(token string) sql { return sql{t: t, client: s.HTTP, url: db.URL, token: token} }

	reader := with(db.token(s.Client, `"authorization": "read-only"`, `"expires_at": "2999-01-01T00:00:00Z"`))
	reader.want("SQLITE_READONLY", "DELETE FROM t")
	reader.want("kept", "SELECT a FROM t")
	with(conn.token[:strings.LastIndex(conn.token, ".")] + reader.token[strings.LastIndex(reader.token, "."):]).want("revoked or changed")
	with(db.token(s.Client, `"expires_at": "1970-01-01T00:00:00Z"`)).want("has expired")
	with(other.token(s.Client)).want("the URL is not that database's")
	with(s.Key).want("401 Unauthorized")

	s.Call("POST", databases+"/"+db.ID+"/auth/revoke", "").Want(http.StatusNoContent)
	conn.want("revoked")
	db.open(t, s.Client).want("kept", "SELECT a FROM t")
	for _, text := range []string{s.Log(), s.Call("GET", "/_sim/requests", "").Want(http.StatusOK).Body, s.Call("GET", "/_sim/snapshot", "").Body} {
		if strings.Contains(text, conn.token) {
			t.Errorf("a token was kept in %.200s", text)
		}
	}
}

func TestProductionNamesLeadToTheDatabase(t *testing.T) {
	s := servertest.Sim(t)
	db := create(s.Client)
	conn := db.open(t, s.Client)
	conn.url = s.BaseURL
	for _, conn.host = range []string{db.host(), db.ID + ".lite.bunnydb.net:443"} {
		conn.want(`"value":"42"`, "SELECT 42")
	}
	conn.host = "other.lite.bunnydb.net"
	conn.want("401 Unauthorized")
	s.Visit("GET", db.host(), "/v3").Want(http.StatusOK)
	s.Visit("GET", db.host(), "/v3-protobuf").Want(http.StatusNotFound)
	s.Visit("GET", db.host(), databases, "AccessKey", s.Key).Want(http.StatusNotFound)
	s.Visit("OPTIONS", db.host(), "/v2/pipeline", "Origin", "https://app.test").Want(http.StatusNoContent)
}

func TestPodKnowsOnlyItsAccountsDatabases(t *testing.T) {
	s := servertest.Sim(t)
	db := create(s.Client)
	from := func(c servertest.Client) func(context.Context, string, string) (net.Conn, error) {
		app := c.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "acme/web", Tag: "1"})}))
		pod := app.WaitStatus("active").Pods()[0].Name
		return func(ctx context.Context, _, addr string) (net.Conn, error) { return s.Simulator().Call(ctx, pod, addr) }
	}
	conn := db.open(t, s.Client)
	conn.client = &http.Client{Transport: &http.Transport{DialContext: from(s.Client), DisableKeepAlives: true}}
	for _, conn.url = range []string{db.URL, "http://" + db.host()} {
		conn.want(`"value":"42"`, "SELECT 42")
	}
	stranger := s.Client
	stranger.Key = "test-stranger"
	if reached, err := from(stranger)(t.Context(), "tcp", db.host()+":443"); err == nil {
		_ = reached.Close()
		t.Error("another account's pod knows the database's name")
	}
}

func TestRowsOutlastARestartAndGoWithTheirDatabase(t *testing.T) {
	s, files := withFiles(t)
	tester := s.Client
	tester.Key = "test-one"
	kept, deleted, reset := create(s.Client), create(s.Client), create(tester)
	conns := []sql{kept.open(t, s.Client), deleted.open(t, s.Client), reset.open(t, tester)}
	for _, conn := range conns {
		conn.want("200 OK", "CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')")
	}
	expect(t, "size", "8.2 KB", read(s.Client, kept.ID).Size)
	s.Call("DELETE", databases+"/"+deleted.ID, "").Want(http.StatusOK)
	tester.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
	conns[1].want("has been deleted")
	conns[2].want("has been deleted")
	s.Stop()
	left := files()
	if len(left) != 1 || !strings.Contains(left[0], kept.ID) {
		t.Fatalf("the files are %v", left)
	}

	// As if a kill had come between the deletion of a record and that of its file.
	testkit.Must(t, os.WriteFile(strings.Replace(left[0], kept.ID, deleted.ID, 1), nil, 0o600))
	s.Start()
	expect(t, "files", left, files())
	expect(t, "size", "8.2 KB", read(s.Client, kept.ID).Size)
	conns[0].want("kept", "SELECT a FROM t")
}

func TestSnapshotHoldsConfigurationAndNoRows(t *testing.T) {
	s, files := withFiles(t)
	db := create(s.Client)
	conn := db.open(t, s.Client)
	conn.want("200 OK", "CREATE TABLE t (a)", "INSERT INTO t VALUES ('a row')")
	snapshot := s.Call("GET", "/_sim/snapshot", "").Want(http.StatusOK).Body
	later := create(s.Client)
	later.open(t, s.Client).want("200 OK", "SELECT 1")

	s.Call("PUT", "/_sim/snapshot", snapshot).Want(http.StatusOK)
	conn.want("a row", "SELECT a FROM t")
	testkit.Eventually(t, "the other database's files to go", func() bool { return !strings.Contains(fmt.Sprint(files()), later.ID) })

	copied := s.Client
	copied.Key = "test-copy"
	copied.Call("PUT", "/_sim/snapshot", snapshot).Want(http.StatusOK)
	read(copied, db.ID).open(t, copied).want("no such table", "SELECT a FROM t")
	copied.Call("PUT", "/_sim/snapshot", strings.ReplaceAll(snapshot, db.ID, "../../x")).Want(http.StatusBadRequest)
}

func TestFaultsHitSQL(t *testing.T) {
	s := servertest.Sim(t)
	conn := create(s.Client).open(t, s.Client)
	s.Call("POST", "/_sim/faults", `{"path": "*/v2/pipeline", "status": 503, "count": 1, "after": true}`).Want(http.StatusCreated)
	conn.want(`503 Service Unavailable{"error":"This request was failed on purpose`, "CREATE TABLE t (a)")
	conn.want("already exists", "CREATE TABLE t (a)")
}

func TestUsageAndTablesCanBeRead(t *testing.T) {
	s := servertest.Sim(t)
	db := create(s.Client)
	db.open(t, s.Client).want("200 OK", `CREATE TABLE "a ""b" (n, v)`,
		`INSERT INTO "a ""b" VALUES (1, NULL), (2.5, x'0102'), (3, printf('%.300c', 'é'))`, `SELECT * FROM "a ""b" LIMIT 2`)
	const always = "?from=2000-01-01T00:00:00Z&to=2999-01-01T00:00:00Z"
	usage := servertest.JSON[map[string]float64](s.Call("GET", databases+"/"+db.ID+"/usage"+always, ""))
	expect(t, "rows", []float64{2, 3}, []float64{usage["rows_read"], usage["rows_written"]})
	charts := servertest.JSON[struct {
		Queries struct{ Data [][2]any } `json:"query_count"`
	}](s.Call("GET", databases+"/"+db.ID+"/statistics"+always, ""))
	expect[any](t, "queries", 3.0, charts.Queries.Data[0][1])
	refused(t, s.Call("GET", databases+"/"+db.ID+"/usage", ""), http.StatusBadRequest, "from must be a time")

	own := "/_sim/databases/" + db.ID
	expect(t, "tables", `{"items":[{"name":"a \"b","sql":"CREATE TABLE \"a \"\"b\" (n, v)"}]}`+"\n", s.Call("GET", own+"/tables", "").Body)
	expect(t, "first page", `{"columns":["n","v"],"rows":[["1",null],["2.5","(blob of 2 bytes)"]],"more":true}`+"\n",
		s.Call("GET", own+"/rows?table=a+%22b&limit=2", "").Body)
	expect(t, "last page", `{"columns":["n","v"],"rows":[["3","`+strings.Repeat("é", 200)+`…"]],"more":false}`+"\n",
		s.Call("GET", own+"/rows?table=a+%22b&offset=2", "").Body)
	s.Call("GET", own+"/rows?table=missing", "").Want(http.StatusBadRequest)
}

func TestAnAppsOwnPathIsNotTakenForADatabases(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "docker.io/library/any", Tag: "1"}, servertest.CDN)}))
	app.WaitStatus("active")
	if answer := app.Visit("GET", "/libsql/"+create(s.Client).ID+"/v2"); answer.Header.Get("X-Bunnysim-Pod") == "" {
		t.Errorf("no pod gave the answer %d %s", answer.Status, answer.Body)
	}
}

package database

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/hrana"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// localPrefix and an ID are the path of a database at the server's own address.
const localPrefix = "/libsql/"

func (s *service) sqlService(isOwnHost func(string) bool) api.Service {
	return api.Service{
		Claims: func(r *http.Request) bool {
			return strings.HasPrefix(r.URL.Path, localPrefix+idPrefix) && isOwnHost(r.Host) || strings.HasSuffix(edge.HostName(r.Host), "."+Domain)
		},
		PodNames:   s.podNames,
		PodTLS:     true,
		Account:    s.accountOf,
		Serve:      s.serveSQL,
		WriteError: hrana.WriteError,
	}
}

// podNames has only the account's own databases, so that any other name still leads to bunny.net.
func (s *service) podNames(caller workload.Key) (names []string) {
	all, _ := s.all(caller.Account) // a damaged record is reported where it is asked for
	for _, db := range all {
		names = append(names, db.hosts()...)
	}
	return names
}

// accountOf is for faults and the journal, which only the holder of a valid token can reach.
func (s *service) accountOf(r *http.Request) string {
	granted, _ := s.authorize(r)
	return granted.Account
}

// split returns the ID in a request's path, if it has one, and the protocol's part of the path.
func split(r *http.Request) (id, route string) {
	route = path.Clean("/" + r.URL.Path) // some clients add /v2/pipeline to a URL that ends in a slash
	if rest, ok := strings.CutPrefix(route, localPrefix); ok {
		id, rest, _ = strings.Cut(rest, "/")
		return id, "/" + rest
	}
	return "", route
}

// authorize returns the claims of a valid token for the database that the request names.
func (s *service) authorize(r *http.Request) (claims, error) {
	if bearer(r) == "" {
		return claims{}, errToken("The request has no token. Send one of the database's as Authorization: Bearer.")
	}
	t, ok := parseToken(bearer(r))
	if !ok || t.Database == "" {
		return claims{}, errToken("The token is not one of bunnysim's. Make one with PUT /database/v2/databases/{id}/auth/generate.")
	}
	// A snapshot copies databases and tokens to other accounts, and a copied app must use its own copy.
	if caller, ok := podnet.CallerOf(r.Context()); ok {
		t.Account = caller.Workload.Account
	}
	var db database
	var secret workload.Secret
	err := s.store.View(t.Account, func(tx *state.Tx) (err error) {
		if db, err = databases.Get(tx, t.Database); err == nil {
			secret, err = state.Secrets.Get(tx, secretID(db.ID))
		}
		return err
	})
	switch id, _ := split(r); {
	case errors.Is(err, state.ErrNotFound):
		return claims{}, errToken("The token's database has been deleted, or is another account's.")
	case err != nil:
		return claims{}, err
	case !t.signedWith([]byte(secret.Value)):
		return claims{}, errToken("The token has been revoked or changed.")
	case t.Expires != nil && time.Now().Unix() >= *t.Expires:
		return claims{}, errToken("The token has expired.")
	case id != db.ID && !slices.Contains(db.hosts(), edge.HostName(r.Host)):
		return claims{}, errToken("The token is for " + db.ID + ", and the URL is not that database's.")
	}
	return t.claims, nil
}

func errToken(detail string) *api.Error {
	return &api.Error{Status: http.StatusUnauthorized, Code: "UNAUTHORIZED", Detail: detail}
}

func (s *service) serveSQL(w http.ResponseWriter, r *http.Request) error {
	// Pages may call a database: a token is its only credential, and no browser sends one by itself.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	serve := s.streams.Pipeline
	switch _, route := split(r); r.Method + " " + route {
	case "POST /v2/pipeline", "POST /v3/pipeline":
	case "POST /v3/cursor":
		serve = s.streams.Cursor
	case "OPTIONS /v2/pipeline", "OPTIONS /v3/pipeline", "OPTIONS /v3/cursor", "OPTIONS /v2", "OPTIONS /v3":
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		w.WriteHeader(http.StatusNoContent)
		return nil
	case "GET /v2", "GET /v3", "GET /health":
		return nil
	default:
		// A client that asks for /v3-protobuf takes a 404 to mean that it should speak JSON.
		return api.Errorf(http.StatusNotFound,
			"bunnysim does not emulate %s %.100s for a database. Send SQL to POST /v2/pipeline, /v3/pipeline or /v3/cursor.", r.Method, route)
	}
	granted, err := s.authorize(r)
	if err != nil {
		return err
	}
	file, err := s.files.get(granted.Account, granted.Database)
	if err != nil {
		return err
	}
	usage, err := serve(w, r, hrana.Access{File: file.File, ReadOnly: granted.Access != fullAccess})
	if usage.Statements > 0 {
		file.meter.add(time.Now(), usage, file.Size())
	}
	return err
}

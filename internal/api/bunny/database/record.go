package database

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

const databases state.Table[database] = "bunny.databases"

const (
	idPrefix = "db_"
	// A ULID is 48 bits of time and 80 of chance, in 26 of these digits.
	ulidDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	ulidLength = 26
	maxName    = 63
	maxLabel   = 63
)

// database is the configuration of one, as it is stored and as it starts an answer.
type database struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	StorageRegion string `json:"storage_region"`
	placement
}

// placement is what an update can change.
type placement struct {
	Primaries []regionCode `json:"primary_regions"`
	Replicas  []regionCode `json:"replicas_regions"`
}

func newID() string {
	random := make([]byte, 10)
	rand.Read(random)
	n := big.NewInt(time.Now().UnixMilli())
	n.Lsh(n, 80).Or(n, new(big.Int).SetBytes(random))
	digits := make([]byte, ulidLength)
	for i := ulidLength - 1; i >= 0; i-- {
		digits[i] = ulidDigits[n.Uint64()%32]
		n.Rsh(n, 5)
	}
	return idPrefix + string(digits)
}

// isID also makes an ID safe as a file's name.
func isID(id string) bool {
	ulid, ok := strings.CutPrefix(id, idPrefix)
	return ok && len(ulid) == ulidLength && strings.Trim(ulid, ulidDigits) == ""
}

// hosts returns the production names: the one that users have seen in answers, and the one of the documentation.
func (db database) hosts() []string {
	words := strings.FieldsFunc(strings.ToLower(db.ID[len(idPrefix):]+" "+db.Name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	label := strings.Join(words, "-")
	label = strings.TrimSuffix(label[:min(len(label), maxLabel)], "-")
	return []string{label + "." + Domain, strings.ToLower(db.ID) + "." + Domain}
}

func (db database) check(report *api.Report) {
	report.Text("name", db.Name, maxName)
	if !slices.ContainsFunc(storageRegions(), func(r storageRegion) bool { return r.ID == db.StorageRegion }) {
		report.Add("storage_region", "must be eu-west-1 or us-east-1, not %.50q", db.StorageRegion)
	}
	if len(db.Primaries) == 0 {
		report.Add("primary_regions", "must name a region")
	}
	checkRegions("primary_regions", db.Primaries, report)
	checkRegions("replicas_regions", db.Replicas, report)
}

func checkRegions(at api.Path, codes []regionCode, report *api.Report) {
	known := regionCode("").Values()
	for i, code := range codes {
		if !slices.Contains(known, string(code)) {
			report.Add(string(at.Index(i)), "must be a region of GET /v1/config, not %.50q", code)
		} else if slices.Index(codes, code) < i {
			report.Add(string(at.Index(i)), "names %s a second time", code)
		}
	}
}

func find(tx *state.Tx, id string) (database, error) {
	db, err := databases.Get(tx, id)
	if errors.Is(err, state.ErrNotFound) {
		return db, api.Errorf(http.StatusNotFound, "There is no database %.50q.", id)
	}
	return db, err
}

// SnapshotRules load this package's table. A snapshot holds no rows.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{snapshot.Source(databases, func(tx *state.Tx, id string, db database) error {
		switch {
		case db.ID != id:
			return snapshot.ErrWrongID
		case !isID(id):
			return fmt.Errorf("its ID must be %s and a ULID", idPrefix)
		case db.Replicas == nil:
			return errors.New("it must have a list of replicas_regions")
		}
		var report api.Report
		db.check(&report)
		if secret, _ := state.Secrets.Get(tx, secretID(id)); secret.Value == "" {
			return errors.Join(report.Err(), newSecret(tx, id))
		}
		return report.Err()
	})}
}

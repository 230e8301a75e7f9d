// Package snapshot turns an account's configuration into JSON, and back.
//
// A snapshot is a file that people keep and edit, so nothing in it is trusted.
// Each API checks its own records as it would a request, and makes again the
// workloads, routes and indexes that follow from them.
package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/bunnysim/bunnysim/internal/problems"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Format is the version of a snapshot's layout. Every earlier one must keep opening.
// Format 1 had no migrations.
const Format = 2

// Snapshot is an account's configuration.
type Snapshot struct {
	Format int `json:"format"`
	// Migrations names those that the records have had. The others run when it is loaded.
	Migrations []string `json:"migrations,omitempty"`
	Tables     Tables   `json:"tables"`
	// SecretsLeftOut are the IDs of the secrets that were there, and are not in Tables.
	SecretsLeftOut []string `json:"secretsLeftOut,omitempty"`
}

// Tables holds records by table and ID.
type Tables = map[string]map[string]json.RawMessage

// refusal is the error about a snapshot with one problem.
func refusal(field, format string, args ...any) (found problems.List) {
	found.Add(field, format, args...)
	return found
}

// Take returns the configuration of the transaction's account.
func Take(tx *state.Tx, secrets bool) (Snapshot, error) {
	s := Snapshot{Format: Format, Migrations: tx.Migrations(), Tables: Tables{}}
	for _, table := range tables(tx) {
		ids := table.IDs(tx, "")
		if string(table) == string(state.Secrets) && !secrets {
			s.SecretsLeftOut = ids
			continue
		}
		records := map[string]json.RawMessage{}
		for _, id := range ids {
			var err error
			if records[id], err = table.Get(tx, id); err != nil {
				return Snapshot{}, err
			}
		}
		s.Tables[string(table)] = records
	}
	return s, nil
}

// IsEmpty reports whether the transaction's account has no configuration.
func IsEmpty(tx *state.Tx) bool { return len(tables(tx)) == 0 }

// Clear deletes the configuration of the transaction's account.
func Clear(tx *state.Tx) error {
	for _, table := range tables(tx) {
		if err := table.DeletePrefixed(tx, ""); err != nil {
			return err
		}
	}
	return nil
}

// tables lists those that hold configuration.
func tables(tx *state.Tx) (all []state.Table[json.RawMessage]) {
	for _, name := range tx.Tables() {
		if isConfiguration(name) {
			all = append(all, state.Table[json.RawMessage](name))
		}
	}
	return all
}

func isConfiguration(table string) bool { return !strings.HasPrefix(table, "run.") }

// Parse reads a snapshot's JSON. Its error is a problems.List.
func Parse(data []byte) (Snapshot, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// The format comes first: a newer one may differ in anything else.
	var head struct{ Format int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return Snapshot{}, refusal("the snapshot", "is damaged: %v", plain(err))
	case head.Format > Format:
		return Snapshot{}, refusal("format", "is %d, and this bunnysim reads up to %d: upgrade bunnysim", head.Format, Format)
	case head.Format < 1:
		return Snapshot{}, refusal("format", "is required: a snapshot is what GET /_sim/snapshot gives")
	}
	s, err := strictly[Snapshot](data)
	if err != nil {
		return Snapshot{}, refusal("the snapshot", "is damaged: %v", err)
	}
	if s.Tables == nil {
		return Snapshot{}, refusal("tables", "is required")
	}
	return s, nil
}

// strictly decodes one JSON value. It refuses unknown members, which would be lost.
func strictly[T any](data []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, plain(err)
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return value, errors.New("text follows the JSON value")
	}
	return value, nil
}

// plain rids an error of Go's names.
func plain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(strings.TrimSpace(wrong.Field + " cannot be a JSON " + wrong.Value))
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

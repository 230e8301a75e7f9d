package core

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Call is a request whose body has been read, in a transaction on its account.
type Call struct {
	echo.Context
	Tx   *state.Tx
	Body []byte
}

// None is an answer without a body: a 204.
type None struct{}

// Handle makes a handler of a route that does all its work in one transaction,
// which for a GET only reads. If fn fails, nothing is stored.
func Handle[T any](store *state.Store, status int, fn func(Call) (T, error)) echo.HandlerFunc {
	return HandleUpTo(store, api.MaxBodyBytes, status, fn)
}

// HandleUpTo is Handle for a route with its own limit on the body.
func HandleUpTo[T any](store *state.Store, limit int64, status int, fn func(Call) (T, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		body, err := api.BodyUpTo(c, limit)
		if err != nil {
			return err
		}
		transact := store.Update
		if c.Request().Method == http.MethodGet {
			transact = store.View
		}
		var answer T
		err = transact(api.Account(c), func(tx *state.Tx) error {
			answer, err = fn(Call{c, tx, body})
			return err
		})
		if err != nil {
			return err
		}
		if _, none := any(answer).(None); none {
			return c.NoContent(http.StatusNoContent)
		}
		return c.JSON(status, answer)
	}
}

// Decode reads the body into target as api.Decode does, lets check add its problems, and returns them all.
func (c Call) Decode(target any, check ...func(*api.Report)) error {
	report, err := api.Unmarshal(c.Body, target)
	if err != nil {
		return err
	}
	for _, add := range check {
		add(report)
	}
	return report.Err()
}

// Find returns the record whose ID is in a parameter of the path, or a 404 that calls it by a noun.
func Find[T any](c Call, table state.Table[T], param, noun string) (record T, err error) {
	id, err := PathID(c, param)
	if err != nil {
		return record, err
	}
	return Get(c.Tx, table, id, noun)
}

// Get is Find for an ID from elsewhere.
func Get[T any](tx *state.Tx, table state.Table[T], id int64, noun string) (T, error) {
	record, err := table.Get(tx, Key(id))
	if errors.Is(err, state.ErrNotFound) {
		err = api.Errorf(http.StatusNotFound, "There is no %s %d.", noun, id)
	}
	return record, err
}

// Has reports whether a table has a record of this key.
func Has[T any](tx *state.Tx, table state.Table[T], key string) bool {
	_, err := table.Get(tx, key)
	return !errors.Is(err, state.ErrNotFound)
}

// NewIDIn returns an ID that no record of a table has.
func NewIDIn[T any](tx *state.Tx, table state.Table[T]) (int64, error) {
	return NewID(tx, func(id int64) bool { return Has(tx, table, Key(id)) })
}

// PartKey is what a part of a record is stored under. A record's parts sort by ID, after PartsOf.
func PartKey(owner, id int64) string { return fmt.Sprintf("%d/%019d", owner, id) }

// PartsOf is the prefix of the keys of a record's parts.
func PartsOf(owner int64) string { return Key(owner) + "/" }

// OwnerOf returns the ID of the record that a part's key belongs to.
func OwnerOf(partKey string) int64 {
	key, _, _ := strings.Cut(partKey, "/")
	owner, _ := strconv.ParseInt(key, 10, 64) // no record has the ID 0
	return owner
}

// Now is the time as the core API tells it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// StoreClone stores a record that another server gave its ID, and has restore check
// it and write what follows from it, as for a snapshot.
func StoreClone[T any](tx *state.Tx, table state.Table[T], key string, record T, restore func(*state.Tx, string, T) error) error {
	if key == "" || key == "0" {
		return api.Errorf(http.StatusBadRequest, "It has no ID.")
	}
	if Has(tx, table, key) {
		return api.Errorf(http.StatusConflict, "The account has one of that ID already.")
	}
	if err := table.Put(tx, key, record); err != nil {
		return err
	}
	if err := restore(tx, key, record); err != nil {
		return api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return nil
}

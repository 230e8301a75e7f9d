// Package core holds the conventions of bunny.net's core API, which pull zones
// and DNS belong to: numeric IDs, numbered pages and domain names.
package core

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// firstID makes IDs seven digits long, as the platform's are.
	firstID     = 5_000_000
	maxPageSize = 1000
	maxDomain   = 253
)

var labelPattern = api.Pattern(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$`)

// NewID returns an ID that is not taken. One can be, although this state file
// never gave it out, if it came with a snapshot of another.
func NewID(tx *state.Tx, taken func(int64) bool) (int64, error) {
	for {
		n, err := tx.NextNumber()
		if id := firstID + int64(n); err != nil || !taken(id) {
			return id, err
		}
	}
}

// Key is what a record of this ID is stored under.
func Key(id int64) string { return strconv.FormatInt(id, 10) }

// PathID returns the ID in a parameter of the path. A word in its place is
// another route, such as /pullzone/count.
func PathID(c echo.Context, param string) (int64, error) {
	id, err := strconv.ParseInt(c.Param(param), 10, 64)
	if err != nil {
		return 0, api.Errorf(http.StatusNotImplemented,
			"bunnysim does not emulate %s %s. If %.50q is meant as an ID, it must be a number.",
			c.Request().Method, c.Request().URL.Path, c.Param(param))
	}
	return id, nil
}

// Page is a page of a list.
type Page[T any] struct {
	Items        []T
	CurrentPage  int
	TotalItems   int
	HasMoreItems bool
}

// Paginate returns the page that the request asks for, and loads only its items.
func Paginate[K, T any](c echo.Context, keys []K, load func(K) (T, error)) (Page[T], error) {
	var report api.Report
	page := max(QueryNumber(c, &report, "page", 1, 0, 1_000_000), 1)
	size := QueryNumber(c, &report, "perPage", maxPageSize, 1, maxPageSize)
	if err := report.Err(); err != nil {
		return Page[T]{}, err
	}
	start, end := min((page-1)*size, len(keys)), min(page*size, len(keys))
	items, err := Load(keys[start:end], load)
	return Page[T]{Items: items, CurrentPage: page, TotalItems: len(keys), HasMoreItems: end < len(keys)}, err
}

// QueryNumber returns a parameter of the query, or fallback if there is none. It must be from low to high.
func QueryNumber(c echo.Context, report *api.Report, param string, fallback, low, high int) int {
	if c.QueryParam(param) == "" {
		return fallback
	}
	n, err := strconv.Atoi(c.QueryParam(param))
	if err != nil {
		report.Add(param, "must be a whole number")
	}
	report.Range(param, n, low, high)
	return n
}

// Load returns the item of each key.
func Load[K, T any](keys []K, load func(K) (T, error)) (items []T, err error) {
	items = make([]T, len(keys))
	for i, key := range keys {
		if items[i], err = load(key); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Searched reports whether the request's search term, if it has one, is in name.
func Searched(c echo.Context, name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(c.QueryParam("search")))
}

// IsLabel reports whether name can stand between the dots of a domain name.
func IsLabel(name string) bool { return labelPattern().MatchString(name) }

// IsDomain reports whether name has two labels or more, and is no spelling of an IP address.
func IsDomain(name string) bool {
	labels := strings.Split(name, ".")
	for _, label := range labels {
		if !IsLabel(label) {
			return false
		}
	}
	return len(name) <= maxDomain && len(labels) > 1 && labels[len(labels)-1][0] > '9'
}
